"""A stretch of input, split into tokens and read as numbers without regard to any format.

Chunks are independent, so threads scan them ahead of the reader. The tokens' edges come from a bit mask of
the blanks (as in simdjson), so that reading one number need not wait for the one before.
"""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    address,
    bint,
    cast,
    cfunc,
    declare,
    exceptval,
    inline,
    nogil,
    p_char,
    p_uchar,
    uchar,
    ulonglong as Bits,
    void,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import little_endian, trailing_zeros
from cython.cimports.knn_cli.formats.scan.number_parser import ENDS_LINE, NOT_A_NUMBER, read_numbers
from cython.cimports.libc.string import memcpy, memset

# The bytes that separate tokens: those of scanf, and Ctrl-Z, with which DOS closes a file.
BLANKS = b" \t\n\v\f\r\x1a"


def mask_of(flags: p_uchar) -> Bits:
    """Return a mask whose bit i is flags[i], for 64 bytes that are each 0 or 1."""
    mask: Bits = 0
    for group in range(8):
        word = declare(Bits)
        memcpy(address(word), flags + 8 * group, 8)
        # The product gathers the lowest bit of each of the eight bytes into the top byte.
        mask |= (little_endian(word) * cast(Bits, 0x0102040810204080) >> 56) << 8 * group
    return mask


@inline
@cfunc
@nogil
@exceptval(check=False)
def _blank_mask(text: p_uchar) -> Bits:
    """Return a mask whose bit i is set if text[i] is one of the BLANKS, for 64 bytes."""
    is_blank = declare("unsigned char[64]")
    for at in range(64):
        is_blank[at] = (text[at] == 32) | (cast(uchar, text[at] - 9) < 5) | (text[at] == 26)
    return mask_of(is_blank)


@cfunc
@nogil
@exceptval(check=False)
def _count_line_ends(text: p_uchar, size: Size) -> Size:
    """Count the line ends in `size` bytes. LF, CRLF and a lone CR are each one. It reads text[size] too."""
    total: Size = 0
    for start in range(0, size, 240):  # a sum that fits a byte vectorises best
        count: uchar = 0
        for at in range(start, min(start + 240, size)):
            count += (text[at] == 10) | ((text[at] == 13) & (text[at + 1] != 10))
        total += count
    return total


class Chunk:
    """The tokens of one stretch of input, with their values and a cursor. chunk.pxd describes the fields.

    A new chunk is empty. Each call of `scan` replaces its contents and uses its memory again.
    """

    def __init__(self) -> None:
        self.text = Buffer(b"B")
        self.edges = Buffer(b"i")
        self.values = Buffer(b"d")
        self.kinds = Buffer(b"B")
        self.first_line = 1

    def scan(self, head: bytes, body: bytes, body_size: Size, last: bint) -> Chunk:
        """Fill this chunk with the tokens of head + body[:body_size], and return it. It releases the GIL.

        The text must end between tokens. If `last` is set the input ends here, and so does the last line.
        """
        if not 0 <= body_size <= len(body):
            raise IndexError(f"{body_size} bytes of {len(body)}")
        size: Size = len(head) + body_size
        # The text is read in blocks of 64 bytes, so it is padded with blanks.
        self.text.reserve(size + 128)
        self.text.size = size
        self.edges.reserve(size + 128)
        self.values.reserve(size // 2 + 1)
        self.kinds.reserve(size // 2 + 1)
        memcpy(self.text.chars, cast(p_char, head), size - body_size)
        source = cast(p_char, body)
        with nogil:
            memcpy(self.text.chars + size - body_size, source, body_size)
            memset(self.text.chars + size, ord(" "), 127)
            self.text.chars[size + 127] = 0
            self.find_edges()
            read_numbers(self.text.chars, self.edges.ints, self.count, self.values.doubles, self.kinds.chars)
            self.mark_line_ends()
            self.line_ends = _count_line_ends(self.text.chars, size)
        if last and self.count:
            self.kinds.chars[self.count - 1] |= ENDS_LINE
        self.kinds.size = self.count
        self.position = 0
        return self

    def find_edges(self) -> void:
        """Set `count`, and write each token's start and end to `edges`, followed by the size of the text."""
        edges, text = self.edges.ints, self.text.chars
        after_blank: Bits = 1
        for offset in range(0, self.text.size + 1, 64):
            blanks = _blank_mask(text + offset)
            changes: Bits = blanks ^ (blanks << 1 | after_blank)
            after_blank = blanks >> 63
            while changes:
                edges[0] = offset + trailing_zeros(changes)
                changes &= changes - 1
                edges += 1
        self.count = (edges - self.edges.ints) // 2
        edges[0] = self.text.size

    def mark_line_ends(self) -> void:
        """Add ENDS_LINE to the kind of each token that has a line break between it and the next."""
        edges, text, kinds = self.edges.ints, self.text.chars, self.kinds.chars
        for token in range(self.count):
            at = edges[2 * token + 1]
            ends: bint = (text[at] == 10) | (text[at] == 13)
            while at + 1 < edges[2 * token + 2]:
                at += 1
                ends |= (text[at] == 10) | (text[at] == 13)
            kinds[token] |= ends * ENDS_LINE

    def token(self, index: Size) -> bytes:
        """Return the text of that token."""
        self.kinds.checked(index)
        return cast(p_char, self.text.chars)[self.edges.ints[2 * index] : self.edges.ints[2 * index + 1]]

    def line_of(self, index: Size) -> int:
        """Return the line of the input, from 1, that the token is on. It counts from the chunk's start."""
        return self.first_line + _count_line_ends(
            self.text.chars, self.edges.ints[2 * self.kinds.checked(index)]
        )

    def ends_line(self, index: Size) -> bool:
        """Return whether that token is the last on its line."""
        return self.kinds.chars[self.kinds.checked(index)] & ENDS_LINE != 0

    def number(self, index: Size) -> float | None:
        """Return that token's value, or None if it is not a number within the limits."""
        return (
            None if self.kinds.chars[self.kinds.checked(index)] & NOT_A_NUMBER else self.values.doubles[index]
        )

    def tokens_to_line_end(self, start: Size) -> int:
        """Count the tokens from `start` to the end of its line, or return 0 if the line outruns the chunk."""
        for index in range(max(start, 0), self.count):
            if self.kinds.chars[index] & ENDS_LINE:
                return index - start + 1
        return 0
