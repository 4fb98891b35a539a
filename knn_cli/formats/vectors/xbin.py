"""Opens big-ann-benchmarks' .fbin, .u8bin, .i8bin and .ibin: two little-endian uint32, then the rows.

The two are the numbers of rows and of columns. In a ground truth, as many float32 distances follow the rows.
"""

import numpy as np

from knn_cli.core.errors import KnnError
from knn_cli.core.stored_vectors import StoredVectors
from knn_cli.formats.vectors.byte_source import ByteSource
from knn_cli.formats.vectors.flat_array import FlatArray
from knn_cli.formats.vectors.registry import NEIGHBOUR_LISTS, Request

COUNT, DISTANCE = np.dtype("<u4"), np.dtype("<f4")
HEADER_BYTES = 2 * COUNT.itemsize


def open_array(source: ByteSource, request: Request) -> StoredVectors:
    """Open the rows. The distances that follow a list of neighbours are passed over."""
    source = source.with_size() if request.part == NEIGHBOUR_LISTS else source
    header, dtype = source.read(0, 2, COUNT).tolist(), np.dtype(request.item_type)
    if len(header) < 2:
        raise KnnError("the file ends within its header")
    rows, columns = header
    size_with_distances = HEADER_BYTES + rows * columns * (dtype.itemsize + DISTANCE.itemsize)
    has_distances = request.part == NEIGHBOUR_LISTS and source.size == size_with_distances
    size = HEADER_BYTES + rows * columns * dtype.itemsize
    if request.part == NEIGHBOUR_LISTS and size < (source.size or 0) < size_with_distances:
        raise KnnError(
            f"the file ends within its distances: it has {source.size} bytes of {size_with_distances}"
        )
    return FlatArray(source, HEADER_BYTES, (rows, columns), dtype, ends_file=not has_distances)
