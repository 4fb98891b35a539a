"""A binary array of vectors that has been opened and validated, but is read only when and as it is needed."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from knn_cli.core.arrays import Array, as_matrix, first_unusable
from knn_cli.core.buffer import Buffer
from knn_cli.core.errors import FileError
from knn_cli.core.limits import MAX_DIMENSIONS, MAX_ROWS
from knn_cli.core.points import Points

CACHED_VALUES = 1 << 17  # a block of so many values stays in the processor's cache while it is widened


class StoredVectors(ABC):
    """`count` vectors of `dims` numbers each, in the file that messages call `name`.

    The header is sound, and the size agrees with it wherever the size can be known beforehand. `dtype` is the
    file's own type, in this machine's byte order. Unless `is_rereadable`, as for a pipe or a compressed file,
    `blocks` may be called only once. The file stays open for as long as this object lives.
    """

    def __init__(
        self, name: str, shape: tuple[int, ...], dtype: np.dtype[Any], *, is_rereadable: bool
    ) -> None:
        if dtype.kind not in "biuf":
            raise FileError(name, f"the array must hold real numbers, not {dtype.name}")
        if len(shape) not in (1, 2):
            raise FileError(
                name, f"the array must have two dimensions, rows and columns, but its shape is {shape}"
            )
        self.count, self.dims = (1, *shape)[-2:]
        if not (0 <= self.count <= MAX_ROWS and 1 <= self.dims <= MAX_DIMENSIONS + 1):  # one may be a label
            limits = f"{MAX_ROWS} rows and 1 to {MAX_DIMENSIONS} features"
            raise FileError(name, f"its shape is {shape}; the limits are {limits}")
        self.name = name
        self.dtype = dtype.newbyteorder("=")
        self.is_vector = len(shape) == 1  # the array has one dimension, and is taken as one row
        self.is_rereadable = is_rereadable
        self._was_read = False

    @abstractmethod
    def raw_blocks(self, rows: int) -> Iterator[Array]:
        """Yield the vectors as the file has them, `rows` at a time, or raise FileError if it is damaged."""

    def blocks(self, rows: int, *, allows_missing: bool = False) -> Iterator[Array]:
        """Yield consecutive blocks of `rows` vectors, the last perhaps of fewer, as new C-order arrays.

        Raise FileError at a value that cannot be a coordinate. NaN is one, unless `allows_missing`.
        """
        if self._was_read and not self.is_rereadable:
            raise RuntimeError(f"{self.name} can be read only once")
        self._was_read, first = True, 0
        for stored in self.raw_blocks(rows):
            block = np.ascontiguousarray(stored, self.dtype)
            fault = first_unusable(block)
            if not (fault or allows_missing) and self.dtype.kind == "f" and np.isnan(block.min()):
                row, column = np.argwhere(np.isnan(block))[0]
                fault = row, column, "is a missing value, which needs --missing"
            if fault:
                row, column, cause = fault
                place = f"row {first + row + 1}, column {column + 1}"
                raise FileError(self.name, f"{place}: {block[row, column]} {cause}")
            first += len(block)
            yield block

    def to_points(self) -> Points:
        """Read every vector into float64 points, without ever holding it twice. NaN counts as missing."""
        points = Points(Buffer(b"d", self.count * self.dims), self.dims)
        matrix, first = as_matrix(points), 0
        for block in self.blocks(CACHED_VALUES // self.dims + 1, allows_missing=True):
            matrix[first : first + len(block)] = block
            first += len(block)
        return points


class HeldVectors(StoredVectors):
    """A matrix in memory, for code that goes through any base in blocks."""

    def __init__(self, name: str, matrix: Array) -> None:
        super().__init__(name, matrix.shape, matrix.dtype, is_rereadable=True)
        self._matrix = matrix

    def raw_blocks(self, rows: int) -> Iterator[Array]:
        """Yield copies of the matrix's rows."""
        return (self._matrix[first : first + rows].copy() for first in range(0, self.count, rows))
