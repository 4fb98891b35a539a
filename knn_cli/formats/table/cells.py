"""Splits a table's text into cells, and reads a cell as a number with a decimal point or a decimal comma.

Quoting follows RFC 4180, but blanks around a cell are ignored.
"""

from __future__ import annotations

from cython import (
    NULL,
    Py_ssize_t as Size,
    address,
    bint,
    cast,
    cfunc,
    declare,
    double,
    exceptval,
    int as int32,
    nogil,
    p_double,
    p_uchar,
    pointer,
    uchar,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.formats.scan.number_parser import NOT_A_NUMBER, read_token
from cython.cimports.knn_cli.formats.table.cells import (
    COMMA,
    COMMA_OR_THOUSANDS,
    NO_NUMBER,
    POINT,
    POINT_OR_THOUSANDS,
    Cell,
)
from cython.cimports.libc.string import memchr

from knn_cli.core.errors import InputError

# The bits of cells.pxd, for plain Python.
SHOWS_POINT: int = POINT
SHOWS_COMMA: int = COMMA
AMBIGUOUS_POINT: int = POINT_OR_THOUSANDS
AMBIGUOUS_COMMA: int = COMMA_OR_THOUSANDS


class Splitter:
    """Finds the cells of a text under one separator. If that is a space, any run of blanks separates.

    Positions are byte offsets. The text must hold no NUL, and its lines must end in LF or CRLF.
    """

    def __init__(self, data: bytes, separator: str) -> None:
        self.data = data
        self.size = len(data)
        self.separator = ord(separator)
        self.text = cast(p_uchar, data)

    def is_blank(self, byte: uchar) -> bint:
        """Return whether the byte is padding: a space, or a control byte other than LF and the separator."""
        return 0 < byte <= 32 and byte != 10 and (byte != self.separator or byte == 32)

    def cell(self, at: Size, out: pointer[Cell]) -> Size:
        """Describe the cell that begins at offset `at` in `out`, and return the offset of the next cell.

        Return -1 if its quotes do not pair up.
        """
        text = self.text
        splits_at_blanks: bint = self.separator == 32
        while self.is_blank(text[at]):
            at += 1
        out.quoted = text[at] == 34
        at += 1 if out.quoted else 0
        out.start = at
        if out.quoted:
            while at < self.size and (text[at] != 34 or text[at + 1] == 34):
                at += 1 + (text[at] == 34)
            if at >= self.size:
                return -1
        else:
            while (
                text[at]
                and text[at] != 10
                and (text[at] > 32 if splits_at_blanks else text[at] != self.separator)
            ):
                at += 1
        out.end = at
        at += 1 if out.quoted else 0
        while self.is_blank(text[at]):
            at += 1
        out.ends_row = at == self.size or text[at] == 10
        if not (out.ends_row or (text[at - 1] <= 32 if splits_at_blanks else text[at] == self.separator)):
            return -1
        while out.start < out.end and text[out.start] <= 32:
            out.start += 1
        while out.start < out.end and text[out.end - 1] <= 32:
            out.end -= 1
        return at if at == self.size or (splits_at_blanks and not out.ends_row) else at + 1

    def line_end(self, at: Size) -> Size:
        """Return the offset of the first LF from `at` on, or the size of the text if there is none."""
        found = cast(p_uchar, memchr(self.text + at, 10, self.size - at))
        return self.size if found == NULL else found - self.text

    def has_quote(self, start: Size, end: Size) -> bint:
        """Return whether text[start:end] holds a double quote."""
        return memchr(self.text + start, 34, end - start) != NULL

    def copy(self, cell: pointer[Cell], out: p_uchar, keeps_lines: bint) -> Size:
        """Copy the cell's content to `out`, and return its length.

        Doubled quotes become single, and control bytes become spaces, but with `keeps_lines` no tab or line
        break does.
        """
        at: Size = cell.start
        length: Size = 0
        while at < cell.end:
            byte: uchar = self.text[at]
            is_kept: bint = keeps_lines and (byte == 9 or byte == 10 or byte == 13)
            out[length] = 32 if (byte < 32 or byte == 127) and not is_kept else byte
            length += 1
            at += 2 if cell.quoted and byte == 34 else 1
        return length

    def row(self, at: Size) -> tuple[list[str], int]:
        """Return the cells of the row that begins at offset `at`, and the offset of the next row."""
        if not 0 <= at <= self.size:
            raise IndexError(f"byte {at} of {self.size}")
        cells, cell, start = [], declare(Cell), at
        content: Buffer = Buffer(b"B")
        cell.ends_row = False
        while not cell.ends_row:
            at = self.cell(at, address(cell))
            if at < 0:
                raise self.unpaired_quotes(start)
            content.resize(cell.end - cell.start)
            length = self.copy(address(cell), content.chars, keeps_lines=False)
            cells.append(content.up_to(content.chars + length).decode())
        return cells, at

    def line_of(self, at: Size) -> int:
        """Return the line, from 1, that holds that offset. It counts from the start of the text."""
        return self.data.count(b"\n", 0, at) + 1

    def unpaired_quotes(self, at: Size) -> InputError:
        """Return the error for a row with unpaired quotes that begins at that offset."""
        return InputError(self.line_of(at), "the quotes do not pair up")


@cfunc
@nogil
@exceptval(check=False)
def _is_grouped(text: p_uchar, length: Size, mark: uchar) -> bint:
    """Return whether the text is an integer whose thousands are set off by `mark`, as in -12,345,678."""
    start: Size = text[0] == ord("-") or text[0] == ord("+")
    grouped: bint = length - start > 4 and (length - start) % 4 != 0 and text[start] != ord("0")
    for at in range(start, length):
        grouped &= text[at] == mark if (length - at) % 4 == 0 else ord("0") <= text[at] <= ord("9")
    return grouped


def read_cell(text: p_uchar, length: Size, mark: uchar, value: p_double) -> int32:
    """Write the cell's number to `value`, and return the bit of cells.pxd for the mark that it shows.

    Return 0 for a number without a point or a comma, and NO_NUMBER for a word. `mark` is the decimal mark,
    and the other one may then set off thousands. If it is 0, the cell's last mark is taken as the decimal
    mark, unless it is repeated, as in 1,234,567.
    """
    plain = declare("unsigned char[400]")  # the cell with a decimal point, and without thousands marks
    last: Size = -1
    mark_count: Size = 0
    for at in range(length):
        if text[at] == ord(".") or text[at] == ord(","):
            last, mark_count = at, mark_count + 1
    if mark_count == 0 or length > 400:
        return NO_NUMBER if read_token(text, length, value) & NOT_A_NUMBER else 0
    last_mark = text[last]
    other_mark: uchar = ord(".") + ord(",") - last_mark
    may_group = _is_grouped(text, length, last_mark)
    is_thousands: bint = may_group and (mark_count > 1 or mark == other_mark)  # so there are no decimals
    if not is_thousands and (
        mark == other_mark or (mark_count > 1 and not _is_grouped(text, last, other_mark))
    ):
        return NO_NUMBER
    if (is_thousands and mark == last_mark) or (last_mark == ord(",") and last == length - 1):
        return NO_NUMBER
    plain_length: Size = 0
    for at in range(length):
        is_mark: bint = text[at] == ord(".") or text[at] == ord(",")
        plain[plain_length] = ord(".") if is_mark else text[at]
        plain_length += not is_mark or (at == last and not is_thousands)
    if read_token(plain, plain_length, value) & NOT_A_NUMBER:
        return NO_NUMBER
    if may_group and mark_count == 1:
        return POINT_OR_THOUSANDS if last_mark == ord(".") else COMMA_OR_THOUSANDS
    return POINT if (other_mark if is_thousands else last_mark) == ord(".") else COMMA


def cell_number(cell: str, mark: uchar = 0) -> float | None:
    """Return the cell's number, or None if it is a word. `mark` is as in `read_cell`."""
    text, value = cell.encode(errors="replace"), declare(double)
    return None if read_cell(cast(p_uchar, text), len(text), mark, address(value)) == NO_NUMBER else value


def marks_shown_by(cell: str) -> int:
    """Return what `read_cell` does for that cell when the decimal mark is not known."""
    text, value = cell.encode(errors="replace"), declare(double)
    return read_cell(cast(p_uchar, text), len(text), 0, address(value))
