"""Splits a table's text into cells, as RFC 4180 has it but with blanks ignored, and reads their numbers."""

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

SHOWS_POINT: int = POINT
SHOWS_COMMA: int = COMMA
DOUBTFUL_POINT: int = POINT_OR_THOUSANDS
DOUBTFUL_COMMA: int = COMMA_OR_THOUSANDS


class Splitter:
    """Where spaces separate, so does any run of blanks."""

    def __init__(self, data: bytes, separator: str) -> None:
        self.data, self.size, self.separator = data, len(data), ord(separator)
        self.text = cast(p_uchar, data)

    def is_blank(self, byte: uchar) -> bint:
        return 0 < byte <= 32 and byte != 10 and (byte != self.separator or byte == 32)

    def cell(self, at: Size, out: pointer[Cell]) -> Size:
        """Reads the cell at that place. Returns where the next begins, or -1 if its quotes do not pair up."""
        text = self.text
        spaced: bint = self.separator == 32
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
            while text[at] and text[at] != 10 and (text[at] > 32 if spaced else text[at] != self.separator):
                at += 1
        out.end = at
        at += 1 if out.quoted else 0
        while self.is_blank(text[at]):
            at += 1
        out.ends_row = at == self.size or text[at] == 10
        if not (out.ends_row or (text[at - 1] <= 32 if spaced else text[at] == self.separator)):
            return -1
        while out.start < out.end and text[out.start] <= 32:
            out.start += 1
        while out.start < out.end and text[out.end - 1] <= 32:
            out.end -= 1
        return at if at == self.size or (spaced and not out.ends_row) else at + 1

    def line_end(self, at: Size) -> Size:
        found = cast(p_uchar, memchr(self.text + at, 10, self.size - at))
        return self.size if found == NULL else found - self.text

    def has_quote(self, start: Size, end: Size) -> bint:
        return memchr(self.text + start, 34, end - start) != NULL

    def copy(self, cell: pointer[Cell], out: p_uchar) -> Size:
        """Its content on one line, with doubled quotes made single. Returns the length."""
        at: Size = cell.start
        length: Size = 0
        while at < cell.end:
            byte: uchar = self.text[at]
            out[length] = 32 if byte < 32 or byte == 127 else byte
            length += 1
            at += 2 if cell.quoted and byte == 34 else 1
        return length

    def row(self, at: Size) -> tuple[list[str], int]:
        """The cells of the row at that place, and where the next row begins."""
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
            cells.append(content.up_to(content.chars + self.copy(address(cell), content.chars)).decode())
        return cells, at

    def line_of(self, at: Size) -> int:
        return self.data.count(b"\n", 0, at) + 1

    def unpaired_quotes(self, at: Size) -> InputError:
        return InputError(self.line_of(at), "the quotes do not pair up")


@cfunc
@nogil
@exceptval(check=False)
def _is_grouped(text: p_uchar, length: Size, mark: uchar) -> bint:
    """Whether those are digits in thousands, as in -12,345,678."""
    start: Size = text[0] == ord("-") or text[0] == ord("+")
    grouped: bint = length - start > 4 and (length - start) % 4 != 0 and text[start] != ord("0")
    for at in range(start, length):
        grouped &= text[at] == mark if (length - at) % 4 == 0 else ord("0") <= text[at] <= ord("9")
    return grouped


def read_cell(text: p_uchar, length: Size, mark: uchar, value: p_double) -> int32:
    """Returns what its spelling shows. `mark` is the decimal mark, or 0 to take the last one in the cell."""
    plain = declare("unsigned char[400]")
    last: Size = -1
    marks: Size = 0
    for at in range(length):
        if text[at] == ord(".") or text[at] == ord(","):
            last, marks = at, marks + 1
    if marks == 0 or length > 400:
        return NO_NUMBER if read_token(text, length, value) & NOT_A_NUMBER else 0
    own = text[last]
    other: uchar = ord(".") + ord(",") - own
    may_group = _is_grouped(text, length, own)
    groups: bint = may_group and (marks > 1 or mark == other)  # and so has no decimals
    if not groups and (mark == other or (marks > 1 and not _is_grouped(text, last, other))):
        return NO_NUMBER
    if (groups and mark == own) or (own == ord(",") and last == length - 1):
        return NO_NUMBER
    size: Size = 0
    for at in range(length):
        is_mark: bint = text[at] == ord(".") or text[at] == ord(",")
        plain[size] = ord(".") if is_mark else text[at]
        size += not is_mark or (at == last and not groups)
    if read_token(plain, size, value) & NOT_A_NUMBER:
        return NO_NUMBER
    if may_group and marks == 1:
        return POINT_OR_THOUSANDS if own == ord(".") else COMMA_OR_THOUSANDS
    return POINT if (other if groups else own) == ord(".") else COMMA


def cell_number(cell: str) -> float | None:
    """With either decimal mark."""
    text, value = cell.encode(errors="replace"), declare(double)
    return None if read_cell(cast(p_uchar, text), len(text), 0, address(value)) == NO_NUMBER else value


def cell_spelling(cell: str) -> int:
    text, value = cell.encode(errors="replace"), declare(double)
    return read_cell(cast(p_uchar, text), len(text), 0, address(value))
