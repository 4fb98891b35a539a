"""Holds a test to the exact layout that contest validators demand, line by line."""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    bint,
    cast,
    cclass,
    cfunc,
    declare,
    exceptval,
    final,
    inline,
    p_uchar,
    uchar,
)

from knn_cli.core.errors import InputError, counted, quoted
from knn_cli.formats.scan.stream import BYTE_ORDER_MARK

STRAY_BYTES = {
    0: "the last line has no newline",
    9: "a tab, where single spaces must separate",
    10: "a blank line",
    13: "a carriage return; lines must end in LF alone",
    32: "a space too many",
}


@inline
@cfunc
@exceptval(check=False)
def _is_digit(byte: uchar) -> bint:
    return ord("0") <= byte <= ord("9")


@final
@cclass
class Layout:
    """For a text whose tokens are known to read. `line` is the number of the next line."""

    text: bytes
    position: Size
    line = declare(Size, visibility="readonly")
    most_places = declare(Size, visibility="readonly")  # digits after a point so far
    has_exponents = declare(bint, visibility="readonly")

    def __init__(self, text: bytes) -> None:
        self.text, self.line = text, 1

    def expect(self, count: Size, widths: list[int], decimals: Size = 0, has_label: bint = False) -> None:
        """`count` times, a line of each width. The first `decimals` tokens of each need not be integers."""
        if self.position == 0 and self.text.startswith(BYTE_ORDER_MARK):
            raise InputError(1, "a byte order mark, which scanf cannot read")
        for _ in range(count):
            for width in widths:
                self.expect_line(width, decimals, has_label)

    def expect_end(self) -> None:
        if self.position < len(self.text):
            raise self.stray()

    def stray(self) -> InputError:
        byte = cast(p_uchar, self.text)[self.position]
        at_line_start = self.position == 0 or self.text[self.position - 1] == 10
        cause = STRAY_BYTES[32 if byte == 10 and not at_line_start else byte] if byte in STRAY_BYTES else ""
        return InputError(self.line, cause or "a control character")

    @cfunc
    def expect_line(self, width: Size, decimals: Size, has_label: bint) -> None:
        text = cast(p_uchar, self.text)
        for column in range(width):
            start = self.position
            while text[self.position] > 32:
                self.position += 1
            if self.position == start:
                raise self.stray()
            is_last: bint = column == width - 1
            if not (is_last and has_label):
                self.expect_number(text + start, self.position - start, column < decimals)
            if text[self.position] == (32 if is_last else 10) and text[self.position + 1] > 32:
                found = "more" if is_last else column + 1
                raise InputError(self.line, f"expected {counted(width, 'value')} on the line, found {found}")
            if text[self.position] != (10 if is_last else 32):
                raise self.stray()
            self.position += 1
        self.line += 1

    @cfunc
    def expect_number(self, token: p_uchar, length: Size, may_be_decimal: bint) -> None:
        first: Size = token[0] == ord("-")
        end = first
        is_zero: bint = True
        while _is_digit(token[end]):
            is_zero &= token[end] == ord("0")
            end += 1
        plain: bint = end > first and (end == first + 1 or token[first] != ord("0"))
        if may_be_decimal and token[end] == ord("."):
            end, point = end + 1, end
            while _is_digit(token[end]):
                is_zero &= token[end] == ord("0")
                end += 1
            plain &= end > point + 1
            self.most_places = max(self.most_places, end - point - 1)
        if end < length and plain and not may_be_decimal:
            raise InputError(
                self.line, f"only a plain integer may stand here, found {quoted(token[:length])}"
            )
        if not plain or (first and is_zero):
            cause = "a number has no plus sign, leading zero or bare point, and zero has no minus"
            raise InputError(self.line, f"{cause}; found {quoted(token[:length])}")
        self.has_exponents |= end < length
