"""Reads a program's output, token by token."""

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
def _is_whitespace(byte: uchar) -> bint:
    return byte == 32 or 9 <= byte <= 13


def normalised(text: bytes) -> bytes:
    """Return the text without what no judge minds: a byte order mark, CRLF, or a missing last newline."""
    text = text.removeprefix(BYTE_ORDER_MARK)
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n")
    return text if not text or text.endswith(b"\n") else text + b"\n"


def parse_number(token: bytes) -> float | None:
    """Return the token's value, even one beyond the limits on input, or None if it is no number."""
    value = declare(double)
    return None if read_token(cast(p_uchar, token), len(token), address(value)) & (WORD | TOO_LONG) else value


class Printed:
    """An output, with a cursor that moves through it and is always at a token or at the end.

    Any whitespace may separate tokens. `has_exact_whitespace` records whether it was just what knn itself
    prints, which is what tells an accepted output from a presentation error.
    """

    def __init__(self, text: bytes) -> None:
        self.text = normalised(text)
        self.position = len(self.text) - len(self.text.lstrip())
        self.has_exact_whitespace = self.position == 0

    def at_end(self) -> bool:
        """Return whether every token has been read."""
        return self.position == len(self.text)

    def line_number(self) -> int:
        """Return the number, from 1, of the next token's line. It scans all the text before it."""
        return self.text.count(b"\n", 0, self.position) + 1

    def rest_of_line(self) -> bytes:
        """Return the text from the next token to the end of its line, without moving on."""
        return self.text[self.position : self.text.find(b"\n", self.position)]

    def next_token(self) -> p_uchar:
        """Return a pointer to the next token, without moving on. At the end it points to a NUL."""
        return cast(p_uchar, self.text) + self.position

    def token_length(self) -> Size:
        """Return the next token's length in bytes, or 0 at the end."""
        token = self.next_token()
        length: Size = 0
        while self.position < len(self.text) and not _is_whitespace(token[length]):
            length += 1
        return length

    def advance(self, length: Size, ends_line: bint) -> void:
        """Move past the next token, which has that length, and past the whitespace after it.

        `ends_line` says whether knn would print a newline there, or a space.
        """
        after = self.next_token() + length
        self.has_exact_whitespace &= after[0] == (10 if ends_line else 32) and not _is_whitespace(after[1])
        self.position += length
        while _is_whitespace(self.next_token()[0]):
            self.position += 1

    def read_lines(self, count: Size) -> list[bytes]:
        """Read `count` tokens that should each have a line of their own, or fewer if the output ends."""
        tokens: list[bytes] = []
        while len(tokens) < count and not self.at_end():
            length = self.token_length()
            tokens.append(self.text[self.position : self.position + length])
            self.advance(length, ends_line=True)
        return tokens

    def skip_identical(self, expected: memoryview, following: bytes) -> bool:
        """Move past the `expected` text if it comes next, byte for byte, and return whether it did.

        After it must come the end of the output, or else a token that starts with `following`.
        """
        end: Size = self.position + len(expected)
        if not self.text.startswith(expected, self.position) or _is_whitespace(cast(p_uchar, self.text)[end]):
            return False
        if end < len(self.text) and not self.text.startswith(following, end):
            return False
        self.position = end
        return True
