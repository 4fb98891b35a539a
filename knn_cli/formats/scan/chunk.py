"""A stretch of input, split into tokens and read as numbers without regard to any format.

Chunks are independent, so threads scan them ahead of the reader. Token edges come from a bit mask
of the blanks (as in simdjson), which leaves no dependency from one number to the next.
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

# Those of scanf, and Ctrl-Z, with which DOS closes a file.
BLANKS = b" \t\n\v\f\r\x1a"


@inline
@cfunc
@nogil
@exceptval(check=False)
def _blank_mask(text: p_uchar) -> Bits:
    flags = declare("unsigned char[64]")
    for at in range(64):
        flags[at] = (text[at] == 32) | (cast(uchar, text[at] - 9) < 5) | (text[at] == 26)
    mask: Bits = 0
    for group in range(8):
        word = declare(Bits)
        memcpy(address(word), flags + 8 * group, 8)
        mask |= (little_endian(word) * cast(Bits, 0x0102040810204080) >> 56) << 8 * group
    return mask


@cfunc
@nogil
@exceptval(check=False)
def _count_line_ends(text: p_uchar, size: Size) -> Size:
    """LF, CRLF and a lone CR each end a line."""
    total: Size = 0
    for start in range(0, size, 240):  # a sum that fits a byte vectorises best
        count: uchar = 0
        for at in range(start, min(start + 240, size)):
            count += (text[at] == 10) | ((text[at] == 13) & (text[at + 1] != 10))
        total += count
    return total


class Chunk:
    """`position` is the next token to be read; `first_line` is set by whoever orders the chunks."""

    def __init__(self) -> None:
        self.text = Buffer(b"B")
        self.edges = Buffer(b"i")
        self.values = Buffer(b"d")
        self.kinds = Buffer(b"B")
        self.first_line = 1

    def scan(self, head: bytes, body: bytes, body_size: Size, last: bint) -> Chunk:
        """Takes `head` and the start of `body`, which ends between tokens. The `last` chunk ends a line."""
        if not 0 <= body_size <= len(body):
            raise IndexError(f"{body_size} bytes of {len(body)}")
        size: Size = len(head) + body_size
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
        self.position, self.kinds.size = 0, self.count
        return self

    def find_edges(self) -> void:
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
        edges, text, kinds = self.edges.ints, self.text.chars, self.kinds.chars
        for token in range(self.count):
            at = edges[2 * token + 1]
            ends: bint = (text[at] == 10) | (text[at] == 13)
            while at + 1 < edges[2 * token + 2]:
                at += 1
                ends |= (text[at] == 10) | (text[at] == 13)
            kinds[token] |= ends * ENDS_LINE

    def token(self, index: Size) -> bytes:
        self.kinds.checked(index)
        return cast(p_char, self.text.chars)[self.edges.ints[2 * index] : self.edges.ints[2 * index + 1]]

    def line_of(self, index: Size) -> int:
        return self.first_line + _count_line_ends(
            self.text.chars, self.edges.ints[2 * self.kinds.checked(index)]
        )

    def ends_line(self, index: Size) -> bool:
        return self.kinds.chars[self.kinds.checked(index)] & ENDS_LINE != 0

    def number(self, index: Size) -> float | None:
        return (
            None if self.kinds.chars[self.kinds.checked(index)] & NOT_A_NUMBER else self.values.doubles[index]
        )

    def tokens_to_line_end(self, start: Size) -> int:
        """Counts from token `start` through the end of its line; 0 if the line goes on past the chunk."""
        for index in range(max(start, 0), self.count):
            if self.kinds.chars[index] & ENDS_LINE:
                return index - start + 1
        return 0
