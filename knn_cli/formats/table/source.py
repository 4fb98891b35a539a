"""Reads a table's file: as an array, as UTF-8 text, or not at all, naming what it is instead."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from knn_cli.core.errors import InputError, KnnError
from knn_cli.formats.scan.binary import BINARY, BLOCK_BYTES, read_block, read_text, wide_encoding
from knn_cli.formats.scan.stream import BYTE_ORDER_MARK

if TYPE_CHECKING:
    from knn_cli.core.stored_vectors import StoredVectors

MAGIC_BYTES = 8  # at the start of a file, by which its format is recognised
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
    """A binary format of points. Its `module`, in `vectors`, is imported only for a file in that format.

    The module's `open_array` takes a ByteSource, and returns StoredVectors.
    """

    module: str
    recognises: Callable[[str, bytes], bool]  # from the file's name and its first bytes


ARRAY_FORMATS = [ArrayFormat("npy", lambda name, start: start.startswith(b"\x93NUMPY"))]


class Source(NamedTuple):
    """A file's name for messages, with its bytes in `data` or, if it is binary, its unread `array`."""

    name: str
    data: bytes
    array: StoredVectors | None = None


def read_source(name: str, file: BinaryIO) -> Source:
    """Read a file, which may be unbuffered. An array is only opened, and then owns the file."""
    start = read_block(file, MAGIC_BYTES)
    for array_format in ARRAY_FORMATS:
        if array_format.recognises(name, start):
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's idle threads would spin beside ours
            from knn_cli.formats.vectors.byte_source import ByteSource

            reader = import_module(f"knn_cli.formats.vectors.{array_format.module}")
            return Source(name, b"", reader.open_array(ByteSource(name, start, file)))
    start += read_block(file, BLOCK_BYTES - MAGIC_BYTES)
    _refuse(OTHER_FILES, start)
    return Source(name, read_text(start, file))


def _refuse(kinds: dict[bytes, str], data: bytes) -> None:
    """Raise KnnError if the start of the data matches the pattern of one of those kinds of file."""
    for pattern, kind in kinds.items():
        if re.search(pattern, data[:BLOCK_BYTES]):
            raise KnnError(f"this is {kind}")


def table_text(data: bytes, encoding: str) -> bytes:
    """Return the data as UTF-8, or raise KnnError if it is not a table in that encoding.

    The result has no byte-order mark and no NUL. Its lines end in LF or CRLF, and no-break spaces have
    become plain ones.
    """
    if encoding != "utf-8" or not data.isascii():
        try:
            text = data.decode(encoding)
        except UnicodeError as error:
            line = len(data[: getattr(error, "start", 0) + 1].splitlines())
            likely = wide_encoding(data) or "gbk or --encoding cp1252"
            cause = f"the text is not {encoding.upper()}; name its encoding, as in --encoding {likely}"
            raise InputError(line, cause) from None
        for space in NO_BREAK_SPACES:
            text = text.replace(space, " ")
        data = text.encode(errors="replace").removeprefix(BYTE_ORDER_MARK)
    if b"\0" in data:
        line = data.count(b"\n", 0, data.find(b"\0")) + 1
        wide = wide_encoding(data)
        raise InputError(line, f"the text is {wide.upper()}; say --encoding {wide}" if wide else BINARY)
    _refuse(OTHER_TEXTS, data)
    data = data.removesuffix(b"\x1a")
    if re.search(rb"\r[^\r\n]", data[:BLOCK_BYTES]):
        return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data
