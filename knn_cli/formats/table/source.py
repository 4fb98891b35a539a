"""Reads a table's file: as an array, as UTF-8 text, or not at all, naming what it is instead."""

import os
import re
from collections.abc import Callable
from importlib import import_module
from io import BytesIO
from typing import BinaryIO, NamedTuple

from knn_cli.core.errors import InputError, KnnError
from knn_cli.core.points import Points
from knn_cli.formats.scan.stream import BYTE_ORDER_MARK

GZIP_START = b"\x1f\x8b"
MAGIC_BYTES = 8  # at the start of a file, by which its format is recognised
SNIFFED_BYTES = 1 << 16  # at the start of a file, which are searched for signs of its kind
NO_BREAK_SPACES = ["\u00a0", "\u202f"]
# Files that are often mistaken for tables: a pattern that recognises each, and what to say about it.
OTHER_FILES = {
    rb"\APK\x03\x04": "a workbook, an .npz or another zip; save the sheet as CSV, or the array as .npy",
    rb"\A\xd0\xcf\x11\xe0": "an Excel workbook; save the sheet as CSV",
    rb"\APAR1": "a Parquet file; write it as CSV, as with pandas' to_csv",
}
# The same for text, which is matched once it has been decoded.
OTHER_TEXTS = {
    rb"(?im)^@relation\s[\s\S]*^@attribute\s": "an ARFF file; export it as CSV, or keep the rows below @data",
    rb"\A[-+]?[0-9.]+(?: +qid:[0-9]+)?(?: +[1-9][0-9]*:[-+0-9.eE]+){2,} *\r?\n": (
        "a sparse LIBSVM file; write it as CSV, with a column for each feature"
    ),
}


class ArrayFormat(NamedTuple):
    """A binary format of points. Its `module`, in this package, is imported only for a file in that format.

    The module's `read_array(start, file)` gets the first MAGIC_BYTES and the file behind them, and returns
    Points.
    """

    module: str
    recognises: Callable[[str, bytes], bool]  # from the file's name and its first bytes


ARRAY_FORMATS = [ArrayFormat("npy", lambda name, start: start.startswith(b"\x93NUMPY"))]


class Source(NamedTuple):
    """A file's name for messages, with its bytes in `data` or, if it is binary, its points in `array`."""

    name: str
    data: bytes
    array: Points | None = None


def read_source(name: str, file: BinaryIO) -> Source:
    """Read a file, which may be unbuffered or compressed. An array goes straight into its points."""
    position = file.tell() if file.seekable() else None
    start = b""
    while len(start) < MAGIC_BYTES and (more := file.read(MAGIC_BYTES - len(start))):
        start += more
    for array_format in ARRAY_FORMATS:
        if array_format.recognises(name, start):
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's idle threads would spin beside ours
            reader = import_module(f"knn_cli.formats.table.{array_format.module}")
            return Source(name, b"", reader.read_array(start, file))
    if position is not None:  # joining would copy the whole file
        file.seek(position)
        start = b""
    data = start + file.read()
    if not data.startswith(GZIP_START):
        return Source(name, data)
    data = _gunzipped(data)
    is_array = any(array_format.recognises(name, data[:MAGIC_BYTES]) for array_format in ARRAY_FORMATS)
    return read_source(name, BytesIO(data)) if is_array else Source(name, data)


def _refuse(kinds: dict[bytes, str], data: bytes) -> None:
    """Raise KnnError if the start of the data matches the pattern of one of those kinds of file."""
    for pattern, kind in kinds.items():
        if re.search(pattern, data[:SNIFFED_BYTES]):
            raise KnnError(f"this is {kind}")


def _gunzipped(data: bytes) -> bytes:
    import gzip
    import zlib

    try:
        return gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        raise KnnError(f"the gzip data is damaged: {error}") from None


def table_text(data: bytes, encoding: str) -> bytes:
    """Return the data as UTF-8, or raise KnnError if it is not a table in that encoding.

    The result has no byte-order mark and no NUL. Its lines end in LF or CRLF, and no-break spaces have
    become plain ones.
    """
    _refuse(OTHER_FILES, data)
    if encoding != "utf-8" or not data.isascii():
        try:
            text = data.decode(encoding)
        except UnicodeError as error:
            line = len(data[: getattr(error, "start", 0) + 1].splitlines())
            likely = "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "gbk or --encoding cp1252"
            cause = f"the text is not {encoding.upper()}; name its encoding, as in --encoding {likely}"
            raise InputError(line, cause) from None
        for space in NO_BREAK_SPACES:
            text = text.replace(space, " ")
        data = text.encode(errors="replace").removeprefix(BYTE_ORDER_MARK)
    if b"\0" in data:
        line = data.count(b"\n", 0, data.find(b"\0")) + 1
        raise InputError(line, "this is not plain text; if it is UTF-16, say --encoding utf-16-le")
    _refuse(OTHER_TEXTS, data)
    data = data.removesuffix(b"\x1a")
    if re.search(rb"\r[^\r\n]", data[:SNIFFED_BYTES]):
        return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data
