"""Reads a table's file: as an array, as UTF-8 text, or not at all, naming what it is instead."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from knn_cli.core.errors import InputError, KnnError
from knn_cli.formats.scan.binary import (
    BINARY,
    BLOCK_BYTES,
    binary_fault,
    read_block,
    read_text,
    wide_encoding,
)
from knn_cli.formats.scan.stream import BYTE_ORDER_MARK
from knn_cli.formats.table.other_files import OTHER_FILES, OTHER_TEXTS, refuse
from knn_cli.formats.vectors.registry import (
    BASE,
    BY_ENDING,
    IBIN,
    MAGIC_BYTES,
    NEIGHBOUR_LISTS,
    array_format,
    open_array,
)

if TYPE_CHECKING:
    from knn_cli.core.stored_vectors import StoredVectors

NO_BREAK_SPACES = ["\u00a0", "\u202f"]


class Source(NamedTuple):
    """A file's name for messages, with its bytes in `data` or, if it is binary, its unread `array`."""

    name: str
    data: bytes
    array: StoredVectors | None = None


def read_source(name: str, file: BinaryIO, part: str = BASE, *, rereads: bool = False) -> Source:
    """Read a file, which may be unbuffered. An array is only opened, and then owns the file.

    `part` is what the file is wanted as, and `rereads` whether an array must bear more than one pass.
    """
    start = read_block(file, MAGIC_BYTES)
    if found := array_format(name, start):
        return Source(name, b"", open_array(found, name, start, file, part, rereads=rereads))
    start += read_block(file, BLOCK_BYTES - MAGIC_BYTES)
    refuse(OTHER_FILES, start)
    if (
        part == NEIGHBOUR_LISTS and 0 in start
    ):  # big-ann-benchmarks' own have any name, but their size must fit
        try:
            return Source(name, b"", open_array(IBIN, name, start, file, part))
        except KnnError:
            raise KnnError(
                "this is binary data, but no whole .ibin; is the ending of its name lost?"
            ) from None
    if fault := binary_fault(start):
        way = f"a file of vectors is known by its ending: {', '.join(BY_ENDING)}"
        raise InputError(fault.line, f"{fault.cause}; {way}")
    return Source(name, read_text(start, file))


def is_utf8_beyond_ascii(data: bytes) -> bool:
    """Return whether the data is UTF-8 and more than ASCII, as text in another encoding hardly ever is."""
    return not data.isascii() and data.decode(errors="ignore").encode() == data


def table_text(data: bytes, encoding: str, flag: str = "--encoding") -> bytes:
    """Return the data as UTF-8, or raise KnnError if it is not a table in the encoding of `flag`.

    The result has no byte-order mark and no NUL. Its lines end in LF or CRLF, and no-break spaces have
    become plain ones.
    """
    if encoding != "utf-8" or not data.isascii():
        try:
            text = data.decode(encoding)
        except UnicodeError as error:
            line = len(data[: getattr(error, "start", 0) + 1].splitlines())
            likely = wide_encoding(data) or f"gbk or {flag} cp1252"
            cause = f"the text is not {encoding.upper()}; name its encoding, as in {flag} {likely}"
            raise InputError(line, cause) from None
        for space in NO_BREAK_SPACES:
            text = text.replace(space, " ")
        data = text.encode(errors="replace").removeprefix(BYTE_ORDER_MARK)
    if b"\0" in data:
        line = data.count(b"\n", 0, data.find(b"\0")) + 1
        wide = wide_encoding(data)
        raise InputError(line, f"the text is {wide.upper()}; say {flag} {wide}" if wide else BINARY)
    refuse(OTHER_TEXTS, data)
    data = data.removesuffix(b"\x1a")
    if re.search(rb"\r[^\r\n]", data[:BLOCK_BYTES]):
        return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data
