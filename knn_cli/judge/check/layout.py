"""Holds a test to the exact layout that contest validators demand.

Values are separated by single spaces, every line ends in one LF, and numbers are spelled plainly.
"""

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

# What it means to meet each of these bytes where it does not belong. A NUL follows the end of the text.
STRAY_BYTES = {
    ord("\0"): "the last line has no newline",
    ord("\t"): "a tab, where single spaces must separate",
    ord("\n"): "a blank line",
    ord("\r"): "a carriage return; lines must end in LF alone",
    ord(" "): "a space too many",
}


@inline
@cfunc
@exceptval(check=False)
def _is_digit(byte: uchar) -> bint:
    return ord("0") <= byte <= ord("9")


@final
@cclass
class LayoutChecker:
    """Moves through a text as it is told which lines to expect, and raises InputError at the first fault.

    Those lines must already have been read as a judge format, so that each token is known to be a valid
    number or label. Only spelling and whitespace are checked here.
    """

    text: bytes
    position: Size
    line = declare(Size, visibility="readonly")  # the number of the next line, from 1
    max_decimal_places = declare(Size, visibility="readonly")  # of the numbers so far
    has_exponents = declare(bint, visibility="readonly")  # whether any number so far had one

    def __init__(self, text: bytes) -> None:
        self.text = text
        self.line = 1

    def expect_lines(
        self, count: Size, widths: list[int], *, decimal_columns: Size = 0, has_label: bint = False
    ) -> None:
        """Check `count` groups of lines. A group has a line for each of the `widths`, with that many values.

        Values must be integers, except in the first `decimal_columns` of a line. With `has_label`, a line's
        last value may be any text.
        """
        if self.position == 0 and self.text.startswith(BYTE_ORDER_MARK):
            raise InputError(1, "a byte order mark, which scanf cannot read")
        for _ in range(count):
            for width in widths:
                self.expect_line(width, decimal_columns, has_label)

    def expect_end(self) -> None:
        """Check that nothing is left of the text."""
        if self.position < len(self.text):
            raise self.stray_byte_error()

    def stray_byte_error(self) -> InputError:
        """Return the error for the whitespace or control character at the current position."""
        byte = cast(p_uchar, self.text)[self.position]
        if byte == ord("\n") and self.position > 0 and self.text[self.position - 1] != ord("\n"):
            byte = ord(" ")  # the line is not blank, so it ends in a space
        return InputError(self.line, STRAY_BYTES.get(byte, "a control character"))

    @cfunc
    def expect_line(self, width: Size, decimal_columns: Size, has_label: bint) -> None:
        """Check one line of `width` values, as `expect_lines` describes, and move past it."""
        text = cast(p_uchar, self.text)
        for column in range(width):
            start = self.position
            while text[self.position] > ord(" "):
                self.position += 1
            if self.position == start:
                raise self.stray_byte_error()
            is_last: bint = column == width - 1
            if not (is_last and has_label):
                self.expect_number(text + start, self.position - start, column < decimal_columns)
            if text[self.position] == (ord(" ") if is_last else ord("\n")) and text[self.position + 1] > ord(
                " "
            ):
                found = "more" if is_last else column + 1
                raise InputError(self.line, f"expected {counted(width, 'value')} on the line, found {found}")
            if text[self.position] != (ord("\n") if is_last else ord(" ")):
                raise self.stray_byte_error()
            self.position += 1
        self.line += 1

    @cfunc
    def expect_number(self, token: p_uchar, length: Size, may_be_decimal: bint) -> None:
        """Check that a number is spelled plainly, and note its decimal places and any exponent."""
        first: Size = token[0] == ord("-")  # the offset of the first digit: 1 after a minus, else 0
        end = first
        is_zero: bint = True
        while _is_digit(token[end]):
            is_zero &= token[end] == ord("0")
            end += 1
        is_plain: bint = end > first and (end == first + 1 or token[first] != ord("0"))
        if may_be_decimal and token[end] == ord("."):
            point = end
            end += 1
            while _is_digit(token[end]):
                is_zero &= token[end] == ord("0")
                end += 1
            is_plain &= end > point + 1
            self.max_decimal_places = max(self.max_decimal_places, end - point - 1)
        if end < length and is_plain and not may_be_decimal:
            raise InputError(
                self.line, f"only a plain integer may stand here, found {quoted(token[:length])}"
            )
        if not is_plain or (first and is_zero):
            cause = "a number has no plus sign, leading zero or bare point, and zero has no minus"
            raise InputError(self.line, f"{cause}; found {quoted(token[:length])}")
        self.has_exponents |= end < length  # the token is a number, so nothing else can be left of it
