"""Reads a stored array into one reused block of memory, in its own type, as often as need be."""

import weakref
from collections.abc import Iterator
from itertools import chain, islice
from typing import BinaryIO

import numpy as np

from knn_cli.core.arrays import Array, as_array, as_matrix
from knn_cli.core.buffer import Buffer
from knn_cli.core.errors import FileError
from knn_cli.core.narrow_points import NarrowPoints
from knn_cli.core.points import Points
from knn_cli.core.stored_vectors import CACHED_VALUES, StoredVectors

# Larger blocks would save little of what each costs, which is to choose a screen and encode every query.
# Smaller ones, and their screens, would get no large pages.
BLOCK_BYTES, MAX_BLOCK_ROWS = 64 << 20, 1 << 20
# Where the byte screen rules too little out, the float screens for a block and for its ties take 8 bytes a
# value. So a block of bytes is smaller than others, and a little less so if it can then be the only one.
MAX_BLOCK_VALUES, MAX_ONLY_BLOCK_VALUES = 32 << 20, 46 << 20


class BlockReader:
    """The blocks of a stored array, of about `max_rows` rows each. Making one reads the first block.

    `block` is the one in hand, as a matrix, and `points` is the same memory. The next overwrites both.
    """

    def __init__(self, stored: StoredVectors, max_rows: int | None = None) -> None:
        self.stored = stored
        self.count, self.dims = stored.count, stored.dims
        # The narrowest of the kernels' types that holds every value.
        code = next((code for code in "Bbf" if np.can_cast(stored.dtype, code)), "d")
        if max_rows is None:
            is_only_block = self.count * self.dims <= MAX_ONLY_BLOCK_VALUES
            max_values = MAX_ONLY_BLOCK_VALUES if is_only_block else MAX_BLOCK_VALUES
            max_values = min(max_values, BLOCK_BYTES // np.dtype(code).itemsize)
            max_rows = min(max_values // self.dims + 1, MAX_BLOCK_ROWS)
        max_rows = min(max_rows, self.count)
        # A block is read in pieces, which are checked while they are in the cache.
        self._pieces_per_block = -(-max_rows * self.dims // (2 * CACHED_VALUES))
        self._piece_rows = -(-max_rows // self._pieces_per_block)
        self._pieces_per_block = -(-max_rows // self._piece_rows)
        self.block_rows = min(self._piece_rows * self._pieces_per_block, self.count)
        self._values = Buffer(code.encode(), self.block_rows * self.dims)
        self._copy: BinaryIO | None = None
        self._pieces = stored.blocks(self._piece_rows)
        self._load(0)

    def prepare_to_reread(self) -> None:
        """Allow more than one pass, which for a stream takes a temporary copy. Call it in the first block."""
        if not (self.stored.is_rereadable or self._copy or self.block_rows == self.count):
            from tempfile import TemporaryFile

            self._copy = copy = TemporaryFile(buffering=0)  # noqa: SIM115 (it lives as long as the reader)
            weakref.finalize(self, copy.close)
            self._pieces = self._copying(self._pieces, copy)
            self._write(self.block, copy)

    def first_rows(self) -> Iterator[int]:
        """Make a pass: bring each block to hand in turn, and yield the number of its first row.

        Any earlier pass must have reached its end, or have stayed in the first block.
        """
        if self.first_row:
            self._pieces = self._copied(self._copy) if self._copy else self.stored.blocks(self._piece_rows)
            self._load(0)
        yield 0
        for first_row in range(self.block_rows, self.count, self.block_rows):
            self._load(first_row)
            yield first_row

    def to_points(self) -> Points:
        """Return all the rows in float64. No pass can follow."""
        points = Points(Buffer(b"d", self.count * self.dims), self.dims)
        matrix, first_row = as_matrix(points), next(self.first_rows())
        for rows in chain([self.block], self._pieces):  # the rest need not pass through the block
            matrix[first_row : first_row + len(rows)] = rows
            first_row += len(rows)
        return points

    def close(self) -> None:
        """Free the block's memory. Nothing more can be read."""
        del self._values, self.block, self.points, self._pieces

    def _load(self, first_row: int) -> None:
        rows = min(self.block_rows, self.count - first_row)
        self._values.resize(rows * self.dims)
        self.first_row = first_row
        self.block: Array = as_array(self._values).reshape(rows, self.dims)
        self.points = NarrowPoints(self._values, self.dims)
        # The last block also runs the pieces to their end, where a stream is checked for what follows.
        count = None if first_row + rows == self.count else self._pieces_per_block
        for at, piece in enumerate(islice(self._pieces, count)):
            self.block[at * self._piece_rows :][: len(piece)] = piece

    def _copying(self, pieces: Iterator[Array], copy: BinaryIO) -> Iterator[Array]:
        for piece in pieces:
            self._write(piece, copy)
            yield piece

    def _write(self, rows: Array, copy: BinaryIO) -> None:
        data = rows.astype(self.block.dtype, copy=False).reshape(-1).view(np.uint8)
        try:
            while len(data):
                data = data[copy.write(data.data) :]
        except OSError as error:
            cause = f"cannot keep a temporary copy ({error.strerror}); name a plain file, or set TMPDIR"
            raise FileError(self.stored.name, cause) from None

    def _copied(self, copy: BinaryIO) -> Iterator[Array]:
        copy.seek(0)
        for _ in range(0, self.count, self._piece_rows):
            yield np.fromfile(copy, self.block.dtype, self._piece_rows * self.dims).reshape(-1, self.dims)
