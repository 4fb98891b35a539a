"""A program's output, read against the text we would have printed."""

from __future__ import annotations

import re

from cython import (
    Py_ssize_t as Size,
    address,
    bint,
    cast,
    cclass,
    cfunc,
    declare,
    double,
    exceptval,
    final,
    inline,
    int as int32,
    nogil,
    p_uchar,
    pointer,
    uchar,
)
from cython.cimports.knn_cli.formats.scan.number_parser import NOT_A_NUMBER, read_numbers
from cython.cimports.libc.math import NAN, fabs
from cython.cimports.libc.string import memset

from knn_cli.formats.scan.stream import BYTE_ORDER_MARK

TOKEN = re.compile(rb"(\S+)\s*")


@inline
@cfunc
@nogil
@exceptval(check=False)
def _is_blank(byte: uchar) -> bint:
    return byte == 32 or 9 <= byte <= 13


def mean_allowance(mean: double) -> double:
    """How far a printed mean may be from the true one: 1e-6, absolute or relative."""
    size: double = fabs(mean)
    return 1e-6 * max(size, 1.0)


@cfunc
@nogil
@exceptval(check=False)
def _number_at(token: p_uchar, length: pointer[Size]) -> double:
    """NaN for a word. The token is copied because the reader looks past its end."""
    text = declare("unsigned char[64]")
    memset(text, 0, 64)
    length[0] = 0
    while not _is_blank(token[length[0]]) and length[0] < 48:
        text[length[0]] = token[length[0]]
        length[0] += 1
    edges = declare("int[2]", [0, length[0]])
    value, kind = declare(double, 0), declare(uchar, 0)
    read_numbers(text, edges, 1, address(value), address(kind))
    return value if _is_blank(token[length[0]]) and not kind & NOT_A_NUMBER else cast(double, NAN)


def normalised(text: bytes) -> bytes:
    """Without a byte order mark, with LF for CRLF, and with a last newline."""
    text = text.removeprefix(BYTE_ORDER_MARK)
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n")
    return text if not text or text.endswith(b"\n") else text + b"\n"


@final
@cclass
class Printed:
    """`tidy` stays true while the whitespace is single spaces and newlines, exactly where we put them."""

    text: bytes
    position = declare(Size, visibility="readonly")  # always at a token, or at the end
    tidy = declare(bint, visibility="readonly")

    def __init__(self, text: bytes) -> None:
        self.text = normalised(text)
        self.position = len(self.text) - len(self.text.lstrip())
        self.tidy = self.position == 0

    def at_end(self) -> bool:
        return self.position == len(self.text)

    def line_number(self) -> int:
        return self.text.count(b"\n", 0, self.position) + 1

    def line(self, count: Size) -> list[bytes]:
        """The next tokens, which should make one line. Fewer if the output ends."""
        start = self.position
        tokens: list[bytes] = []
        while len(tokens) < count and (match := TOKEN.match(self.text, self.position)):
            tokens.append(match[1])
            self.position = match.end()
        self.tidy = self.tidy and self.text[start : self.position] == b" ".join(tokens) + b"\n"
        return tokens

    def skip_records(
        self, expected: bytes, start: Size, opener: bytes, means: bint = False
    ) -> tuple[int, int]:
        """Passes over the records of `expected`, from `start`, whose tokens come next in the output.

        A record begins at each line that starts with `opener`, which is one byte or none.
        With `means`, a record is one number, and a close one matches.
        Returns how many matched, and where the first other one begins.
        """
        ours, theirs = cast(p_uchar, expected), cast(p_uchar, self.text)
        size, printed_size = len(expected), len(self.text)
        opening: int32 = opener[0] if opener else -1
        at: Size = start
        place: Size = self.position
        records: Size = 0
        lengths = declare("Py_ssize_t[2]")
        while at < size and place < printed_size:
            if means and at == start:
                mean = _number_at(ours + at, lengths)
                if fabs(_number_at(theirs + place, lengths + 1) - mean) <= mean_allowance(mean):
                    at, place = at + lengths[0], place + lengths[1]
            if not _is_blank(ours[at]):
                if ours[at] != theirs[place]:
                    break
                at, place = at + 1, place + 1
                continue
            if not _is_blank(theirs[place]):
                break
            self.tidy &= ours[at] == theirs[place] and not _is_blank(theirs[place + 1])
            while _is_blank(theirs[place]):
                place += 1
            at += 1
            if ours[at - 1] == 10 and (at == size or opening < 0 or ours[at] == opening):
                records, start, self.position = records + 1, at, place
        return records, start

    def skip_identical(self, expected: bytes) -> bool:
        """The usual case, at the speed of a memory comparison."""
        end: Size = self.position + len(expected)
        if not self.text.startswith(expected, self.position) or _is_blank(cast(p_uchar, self.text)[end]):
            return False
        self.position = end
        return True
