"""Turns a table's cells into numbers and labels, checking every one."""

from __future__ import annotations

import csv
import re
from typing import Any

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
    int as int32,
    p_uchar,
    uchar,
)
from cython.cimports.cpython.unicode import PyUnicode_AsUTF8AndSize
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.formats.scan.label_table import LabelTable
from cython.cimports.knn_cli.formats.scan.number_parser import NOT_A_NUMBER, read_numbers

from knn_cli.core.errors import InputError, quoted
from knn_cli.core.limits import MAX_TOKEN_BYTES
from knn_cli.formats.scan.stream import token_fault
from knn_cli.formats.table.sheet import MISSING, Sheet
from knn_cli.formats.table.splitting import cell_reader, quoting_fault

GROUPED_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@final
@cclass
class Cells:
    """Reads the `features`, in that order, into `values`, and the `outcome` column if there is one.

    Numbers may have decimal commas, if none has a point and some comma cannot be a thousands mark.
    """

    values = declare(Buffer, visibility="readonly")
    outcomes = declare(Buffer, visibility="readonly")  # each row's target, or its index into `labels`
    labels = declare(LabelTable, visibility="readonly")
    label_lines = declare(list, visibility="readonly")  # where each label first stands
    commas_are_decimal = declare(bint, visibility="readonly")
    sheet: Sheet
    reader: Any
    first_comma: tuple[int, int, str] | None  # line, column and cell
    first_point: tuple[int, int, str] | None
    text: Buffer

    def __init__(
        self,
        sheet: Sheet,
        features: list[int],
        outcome: int | None,
        is_target: bint,
        commas_are_decimal: bint,
    ) -> None:
        self.sheet, self.reader, self.commas_are_decimal = (
            sheet,
            cell_reader(sheet.data, sheet.separator),
            commas_are_decimal,
        )
        self.values, self.outcomes = Buffer(b"d"), Buffer(b"d" if is_target else b"i")
        self.labels, self.label_lines = LabelTable(), []
        self.text = Buffer.zeros(b"B", MAX_TOKEN_BYTES + 16)
        try:
            self._read_rows(Buffer.of(b"i", features), -1 if outcome is None else outcome, is_target)
        except csv.Error as error:
            raise quoting_fault(self.reader.line_num, error) from None
        self._check_decimal_marks()

    @cfunc
    def _read_rows(self, features: Buffer, outcome: Size, is_target: bint) -> None:
        width: Size = self.sheet.width
        while self.reader.line_num < self.sheet.lines_before_data:
            next(self.reader)
        row: list[str]
        for row in self.reader:
            if (len(row) != width or not row[-1].strip()) and not self._holds_data(row):
                continue
            filled = self.values.size
            self.values.resize(filled + features.size)
            for at in range(features.size):
                self.values.doubles[filled + at] = self._number(row[features.ints[at]], features.ints[at])
            if outcome >= 0:
                filled = self.outcomes.size
                self.outcomes.resize(filled + 1)
                if is_target:
                    self.outcomes.doubles[filled] = self._number(row[outcome], outcome)
                else:
                    self.outcomes.ints[filled] = self._label(row[outcome].strip(), outcome)

    def _holds_data(self, row: list[str]) -> bool:
        """False for an empty row. A row may have more cells than the table only if they are empty."""
        filled = max([column + 1 for column, cell in enumerate(row) if cell.strip()], default=0)
        present = filled if self.sheet.separator == " " else len(row)
        if filled and not filled <= self.sheet.width <= present:
            raise self._fault(min(filled, self.sheet.width), self.sheet.wrong_width(filled))
        return bool(filled)

    @cfunc
    @exceptval(-1, check=True)
    def _number(self, cell: str, column: Size) -> double:
        length = declare(Size)
        source = cast(p_uchar, PyUnicode_AsUTF8AndSize(cell, address(length)))
        text = self.text.chars
        while length and source[length - 1] <= 32:
            length -= 1
        while length and source[0] <= 32:
            source, length = source + 1, length - 1
        has_comma: bint = False
        has_point: bint = False
        kind: uchar = NOT_A_NUMBER
        value = declare(double, 0)
        if 0 < length <= self.text.size - 16 and source[length - 1] != ord(","):
            for at in range(length):
                has_comma |= source[at] == ord(",")
                has_point |= source[at] == ord(".")
                text[at] = ord(".") if source[at] == ord(",") else source[at]
            text[length] = 0
            edges = declare("int[2]", [0, length])
            read_numbers(text, edges, 1, address(value), address(kind))
        if kind & NOT_A_NUMBER:
            raise self._not_a_number(cell.strip(), column)
        if has_point and self.first_point is None:
            self.first_point = self.reader.line_num, column, cell
        if has_comma:
            self.first_comma = self.first_comma or (self.reader.line_num, column, cell)
            self.commas_are_decimal = self.commas_are_decimal or not GROUPED_THOUSANDS.fullmatch(cell.strip())
        return value

    @cfunc
    @exceptval(-1, check=False)
    def _label(self, cell: str, column: Size) -> int32:
        length = declare(Size)
        source = cast(p_uchar, PyUnicode_AsUTF8AndSize(cell, address(length)))
        self.labels.make_room(1, length)
        number: Size = self.labels.intern(source, length)
        if number < 0 or number == len(self.label_lines):
            if cell in MISSING:
                raise self._not_a_number(cell, column)
            if number < 0 or length > MAX_TOKEN_BYTES:
                raise self._fault(
                    column, f"a label must be one line of up to {MAX_TOKEN_BYTES} bytes, found {quoted(cell)}"
                )
            self.label_lines.append(self.reader.line_num)
        return number

    def _not_a_number(self, cell: str, column: Size) -> InputError:
        if cell in MISSING:
            found = f"{quoted(cell)} marks a missing value" if cell else "the cell is empty"
            return self._fault(column, f"{found}; fill it in, remove the row or --ignore the column")
        cause = token_fault(cell.encode(), "a number")
        on_top = self.sheet.names is None and self.reader.line_num == self.sheet.rows[0].line
        return self._fault(column, cause + "; if this row names the columns, say --header" * on_top)

    def _fault(self, column: Size, cause: str) -> InputError:
        return InputError(self.reader.line_num, cause, self.sheet.describe(column))

    def _check_decimal_marks(self) -> None:
        if self.first_comma is None:
            return
        line, column, cell = self.first_comma
        if self.first_point is not None:
            other_line, _, other = self.first_point
            cause = f"{quoted(cell)} has a comma, but {quoted(other)} on line {other_line} has a point"
        elif not self.commas_are_decimal:
            cause = f"the comma in {quoted(cell)} could mark decimals or thousands"
        else:
            return
        raise InputError(
            line,
            f"{cause}; write numbers with a decimal point and no thousands marks",
            self.sheet.describe(column),
        )
