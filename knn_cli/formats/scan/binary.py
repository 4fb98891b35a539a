"""Tells text from binary data by an input's first block, so that the rest need not be read."""

import codecs
from io import SEEK_CUR, BytesIO
from typing import BinaryIO

from knn_cli.core.errors import InputError
from knn_cli.formats.scan.chunk import BLANKS

BLOCK_BYTES = 1 << 16
BINARY = "this is binary data, not plain text"
CONTROLS = bytes(range(32)).translate(None, BLANKS) + b"\x7f"
NOT_CONTROLS = bytes(range(256)).translate(None, CONTROLS)
NOT_ASCII = bytes(range(128, 256))
WIDE_ENCODINGS = ["utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be"]


def _looks_binary(block: bytes) -> bool:
    """Return whether the block has a NUL, many control bytes of several kinds, or no ASCII text at all.

    Text may have a stray control byte, or use one as its separator.
    """
    controls = block.translate(None, NOT_CONTROLS)
    is_noise = len(set(controls)) > 3 and 50 * len(controls) > len(block)
    is_filler = len(block) == BLOCK_BYTES and not block.translate(None, CONTROLS + NOT_ASCII)
    return 0 in controls or is_noise or is_filler


def wide_encoding(data: bytes) -> str | None:
    """Return the form of UTF-16 or UTF-32 in which the data starts as text, or None if there is none."""
    for encoding in WIDE_ENCODINGS:
        try:
            text = codecs.getincrementaldecoder(encoding)().decode(data[:BLOCK_BYTES])
        except UnicodeError:
            continue
        has_mark = text.startswith("\ufeff")
        is_legible = has_mark or "\n" in text or (text.isascii() and text.strip().isprintable())
        if text and is_legible and not _looks_binary(text.encode()):
            return encoding[:-3] if has_mark else encoding
    return None


def binary_fault(block: bytes) -> InputError | None:
    """Return the error for an input whose first block is text in no encoding, and otherwise None."""
    if not _looks_binary(block) or wide_encoding(block):
        return None
    text_bytes = len(block) - len(block.lstrip(NOT_CONTROLS))
    return InputError(block.count(b"\n", 0, text_bytes) + 1, BINARY)


def read_block(file: BinaryIO, size: int = BLOCK_BYTES) -> bytes:
    """Read `size` bytes from a file that may be unbuffered. Only its end gives fewer."""
    block = b""
    while len(block) < size and (more := file.read(size - len(block))):
        block += more
    return block


def read_text(block: bytes, file: BinaryIO) -> bytes:
    """Return all of a file whose first `block` has been read, or raise InputError if that block is binary."""
    if fault := binary_fault(block):
        raise fault
    if len(block) < BLOCK_BYTES:
        return block
    if file.seekable():  # joining would copy the whole file
        file.seek(-len(block), SEEK_CUR)
        return file.read()
    whole = BytesIO()
    whole.write(block)
    whole.writelines(iter(lambda: file.read(BLOCK_BYTES), b""))
    return whole.getvalue()
