"""An array whose values follow a header, with nothing between them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from knn_cli.core.arrays import Array
from knn_cli.core.errors import FileError
from knn_cli.core.stored_vectors import StoredVectors
from knn_cli.formats.vectors.byte_source import ByteSource


class FlatArray(StoredVectors):
    """The values from byte `offset` on, by row or `by_column`. If it `ends_file`, nothing may follow."""

    def __init__(
        self,
        source: ByteSource,
        offset: int,
        shape: tuple[int, ...],
        dtype: np.dtype[Any],
        *,
        by_column: bool = False,
        ends_file: bool = True,
    ) -> None:
        super().__init__(source.name, shape, dtype, is_rereadable=source.size is not None)
        self._source = source
        self._offset = offset
        self._stored_type = dtype
        self._by_column = by_column
        self._ends_file = ends_file
        self._end = offset + self.count * self.dims * dtype.itemsize
        if source.size is not None:
            if source.size < self._end:
                raise self._cut_short()
            self._require_end()

    def raw_blocks(self, rows: int) -> Iterator[Array]:
        """Yield the rows. A stream that is stored by column has to be held whole, in its own type."""
        count, dims = self.count, self.dims
        is_held = self._by_column and not self.is_rereadable
        columns = self._values(0, count * dims).reshape(dims, count) if is_held else None
        for first in range(0, count, rows):
            size = min(rows, count - first)
            if columns is not None:
                yield columns[:, first : first + size].T
            elif self._by_column:
                yield np.array([self._values(axis * count + first, size) for axis in range(dims)]).T
            else:
                yield self._values(first * dims, size * dims).reshape(size, dims)
        self._require_end()

    def _values(self, first: int, count: int) -> Array:
        values = self._source.read(self._offset + first * self.dtype.itemsize, count, self._stored_type)
        if len(values) < count:
            raise self._cut_short()
        return values

    def _cut_short(self) -> FileError:
        cause = f"the file ends before the {self.count} rows of its array do"
        sizes = "" if self._source.size is None else f": it has {self._source.size} bytes of {self._end}"
        return FileError(self.name, cause + sizes)

    def _require_end(self) -> None:
        if self._ends_file and self._source.read_bytes(self._end, 1):
            shape = f"{self.count} by {self.dims} {self.dtype.name}"
            raise FileError(self.name, f"more follows the array, of {shape}; save one array to a file")
