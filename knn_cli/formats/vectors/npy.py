"""Opens NumPy's .npy files."""

from io import BytesIO

from numpy.lib import format as npy

from knn_cli.core.errors import KnnError
from knn_cli.core.stored_vectors import StoredVectors
from knn_cli.formats.vectors.byte_source import ByteSource
from knn_cli.formats.vectors.flat_array import FlatArray
from knn_cli.formats.vectors.registry import Request

MAX_HEADER_BYTES = 1 << 16


def open_array(source: ByteSource, request: Request) -> StoredVectors:
    """Read the header, which is the magic string, a version, a length and so many bytes of text."""
    is_first_version = source.read_bytes(len(npy.MAGIC_PREFIX), 1) == b"\1"
    header = source.read_bytes(npy.MAGIC_LEN, 2 if is_first_version else 4)
    header += source.read_bytes(
        npy.MAGIC_LEN + len(header), min(int.from_bytes(header, "little"), MAX_HEADER_BYTES)
    )
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    try:
        shape, by_column, dtype = read_header(BytesIO(header))
    except Exception:  # NumPy lets its tokenizer's errors through
        raise KnnError("the header of this .npy file is damaged") from None
    return FlatArray(source, npy.MAGIC_LEN + len(header), shape, dtype, by_column=by_column)
