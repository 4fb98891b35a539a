"""A program's output, token by token."""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    address,
    bint,
    cast,
    cfunc,
    declare,
    double,
    exceptval,
    inline,
    p_uchar,
    uchar,
    void,
)
from cython.cimports.knn_cli.formats.scan.number_parser import TOO_LONG, WORD, read_token

from knn_cli.formats.scan.stream import BYTE_ORDER_MARK


@inline
@cfunc
@exceptval(check=False)
def _is_blank(byte: uchar) -> bint:
    return byte == 32 or 9 <= byte <= 13


def normalised(text: bytes) -> bytes:
    """Without a byte order mark, with LF for CRLF, and with a last newline."""
    text = text.removeprefix(BYTE_ORDER_MARK)
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n")
    return text if not text or text.endswith(b"\n") else text + b"\n"


def any_number(token: bytes) -> float | None:
    """Of whatever size; None for a word."""
    value = declare(double)
    return None if read_token(cast(p_uchar, token), len(token), address(value)) & (WORD | TOO_LONG) else value


class Printed:
    """`position` is always at a token, or at the end.

    `tidy` stays true while the whitespace is single spaces and newlines, exactly where we put them.
    """

    def __init__(self, text: bytes) -> None:
        self.text = normalised(text)
        self.position = len(self.text) - len(self.text.lstrip())
        self.tidy = self.position == 0

    def at_end(self) -> bool:
        return self.position == len(self.text)

    def line_number(self) -> int:
        return self.text.count(b"\n", 0, self.position) + 1

    def rest_of_line(self) -> bytes:
        return self.text[self.position : self.text.find(b"\n", self.position)]

    def next_token(self) -> p_uchar:
        return cast(p_uchar, self.text) + self.position

    def token_length(self) -> Size:
        """0 at the end."""
        token = self.next_token()
        length: Size = 0
        while self.position < len(self.text) and not _is_blank(token[length]):
            length += 1
        return length

    def advance(self, length: Size, ends_line: bint) -> void:
        gap = self.next_token() + length
        self.tidy &= gap[0] == (10 if ends_line else 32) and not _is_blank(gap[1])
        self.position += length
        while _is_blank(self.next_token()[0]):
            self.position += 1

    def lines(self, count: Size) -> list[bytes]:
        """The next tokens, which should each make a line. Fewer if the output ends."""
        tokens: list[bytes] = []
        while len(tokens) < count and not self.at_end():
            length = self.token_length()
            tokens.append(self.text[self.position : self.position + length])
            self.advance(length, True)
        return tokens

    def skip_identical(self, expected: bytes, opener: bytes) -> bool:
        """The usual case, at the speed of a memory comparison. What follows must start with `opener`."""
        end: Size = self.position + len(expected)
        if not self.text.startswith(expected, self.position) or _is_blank(cast(p_uchar, self.text)[end]):
            return False
        if end < len(self.text) and not self.text.startswith(opener, end):
            return False
        self.position = end
        return True
