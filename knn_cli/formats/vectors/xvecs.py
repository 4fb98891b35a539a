"""Opens .fvecs, .bvecs and .ivecs, in which each vector follows its length, a little-endian int32."""

from collections.abc import Iterator

import numpy as np

from knn_cli.core.arrays import Array
from knn_cli.core.errors import FileError, KnnError, counted
from knn_cli.core.limits import MAX_DIMENSIONS
from knn_cli.core.stored_vectors import StoredVectors
from knn_cli.formats.vectors.byte_source import ByteSource
from knn_cli.formats.vectors.registry import Request

LENGTH = np.dtype("<i4")


class PrefixedVectors(StoredVectors):
    """The vectors of a file whose size is known, which must all be as long as the first."""

    def __init__(self, source: ByteSource, item_type: str) -> None:
        assert source.size is not None
        lengths = source.read(0, 1, LENGTH)
        if not len(lengths):
            raise KnnError("the file ends before its first vector")
        if not 1 <= (dims := int(lengths[0])) <= MAX_DIMENSIONS:
            cause = f"a vector has 1 to {MAX_DIMENSIONS} numbers, but the first claims {dims}"
            raise KnnError(f"{cause}; is the file what its name says?")
        self._source = source
        self._record = np.dtype([("length", LENGTH), ("values", item_type, (dims,))])
        count, rest = divmod(source.size, self._record.itemsize)
        if rest:
            vectors = f"{counted(count, 'vector')} of {counted(dims, 'number')}"
            raise KnnError(f"the file ends within a vector, after {vectors}; is it cut short?")
        super().__init__(source.name, (count, dims), np.dtype(item_type), is_rereadable=True)
        self._values(count - 1, 1)  # under the wrong type the size may fit by chance, but hardly this too

    def raw_blocks(self, rows: int) -> Iterator[Array]:
        """Yield the vectors without their lengths."""
        for first in range(0, self.count, rows):
            yield self._values(first, min(rows, self.count - first))

    def _values(self, first: int, count: int) -> Array:
        records = self._source.read(first * self._record.itemsize, count, self._record)
        if len(records) < count:
            raise FileError(self.name, "the file shrank while it was read")
        if len(odd := np.flatnonzero(records["length"] != self.dims)):
            cause = f"it claims {records['length'][odd[0]]} numbers, but the first vector has {self.dims}"
            raise FileError(self.name, f"row {first + odd[0] + 1}: {cause}; is the file what its name says?")
        return records["values"]


def open_array(source: ByteSource, request: Request) -> StoredVectors:
    """Open the file. Only its size tells how many vectors it has, so a stream is copied first."""
    return PrefixedVectors(source.with_size(), request.item_type)
