"""Decides whether a point or a comma marks a table's decimals.

Without --decimal, each number is first read by the mark that it shows itself. That is right for all but
the ambiguous ones, such as 1.020 and 1,020, whose mark may set off thousands. If the other numbers show that
it does, the table is read again; if they leave it open, the user is asked.
"""

from knn_cli.core.errors import quoted
from knn_cli.formats.table.cells import (
    AMBIGUOUS_COMMA,
    AMBIGUOUS_POINT,
    SHOWS_COMMA,
    SHOWS_POINT,
    marks_shown_by,
)
from knn_cli.formats.table.columns import Column, Table
from knn_cli.formats.table.doubts import Doubt
from knn_cli.formats.table.options import TableOptions

MIN_LARGE_INTEGER = 100  # beside integers this large, 1.020 may well be a thousand and twenty
MARKS = {SHOWS_POINT: ".", SHOWS_COMMA: ","}


def settle_decimal_mark(
    table: Table, used: list[int], reference_columns: list[Column], options: TableOptions
) -> tuple[Table, list[Doubt]]:
    """Return the table, read again if its decimal mark changes a cell of the `used` columns, and any doubt.

    Only the returned table may be used afterwards. For a table of queries, `reference_columns` are the
    reference table's columns of numbers.
    """
    table.collect_words([table.columns[index] for index in used])
    columns = [table.columns[index] for index in used if not table.columns[index].is_text]
    shown = _marks_shown(columns)
    if options.decimal or not shown:
        return table, []
    if shown & SHOWS_POINT and shown & SHOWS_COMMA:
        (place, comma), (other, point) = _first_cell(columns, SHOWS_COMMA), _first_cell(columns, SHOWS_POINT)
        return table, [
            Doubt(f"{place}: {comma} has a decimal comma, but {point} at {other} has a point; write one kind")
        ]
    written = [column for column in reference_columns if not column.dialect.is_array]
    saved_alike = bool(written) and table.dialect.separator == written[0].dialect.separator
    mark = _certain_mark(columns) or (_certain_mark(written) if saved_alike else None)
    if not mark:
        return table, _ambiguous_mark(columns, written)
    if shown & (AMBIGUOUS_COMMA if mark == "." else AMBIGUOUS_POINT):
        table = table.with_decimal_mark(mark)
        table.collect_words([table.columns[index] for index in used])
    return table, []


def _ambiguous_mark(columns: list[Column], reference_columns: list[Column]) -> list[Doubt]:
    """Ask for --decimal if some cell, in columns whose mark is not certain, could be read in two ways.

    An ambiguous point is taken as a decimal point, unless semicolons separate the cells, as they do where
    the comma marks decimals, or there are large integers beside it.
    """
    ambiguous = _marks_shown(columns) & AMBIGUOUS_COMMA or AMBIGUOUS_POINT
    beside = _showing(columns, AMBIGUOUS_POINT) + (
        [] if _certain_mark(reference_columns) else reference_columns
    )
    if (
        ambiguous == AMBIGUOUS_COMMA
        or columns[0].dialect.separator == ";"
        or any(map(_has_large_integers, beside))
    ):
        place, cell = _first_cell(columns, ambiguous)
        mark = "comma" if ambiguous == AMBIGUOUS_COMMA else "point"
        return [
            Doubt(
                f"{place}: the {mark} in {cell} could mark decimals or thousands (--decimal point or comma)"
            )
        ]
    return []


def _marks_shown(columns: list[Column]) -> int:
    """Return the union of the bits of cells.pxd that those columns' numbers show."""
    shown = 0
    for column in columns:
        shown |= column.grid.marks_shown[column.index]
    return shown


def _certain_mark(columns: list[Column]) -> str | None:
    """Return the decimal mark that those columns show beyond doubt, or None if they show neither or both."""
    return MARKS.get(_marks_shown(columns) & (SHOWS_POINT | SHOWS_COMMA))


def _showing(columns: list[Column], bit: int) -> list[Column]:
    return [column for column in columns if _marks_shown([column]) & bit]


def _first_cell(columns: list[Column], bit: int) -> tuple[str, str]:
    """Return the place and the quoted text of the first cell that shows that bit. There must be one."""
    column = _showing(columns, bit)[0]
    row = next(row for row in range(column.grid.row_count) if marks_shown_by(column.cell(row)) & bit)
    return column.place(row), quoted(column.cell(row))


def _has_large_integers(column: Column) -> bool:
    return any(value.is_integer() and abs(value) >= MIN_LARGE_INTEGER for value in column.values)
