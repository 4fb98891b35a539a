"""Decides whether a point or a comma marks a table's decimals.

Without --decimal, each number is first read by the mark that it shows itself. That is right for all but
the ambiguous ones, such as 1.020 and 1,020, whose mark may set off thousands. If the other numbers show that
it does, the table is read again; if they leave it open, the user is asked.
"""

from knn_cli.core.errors import quoted
from knn_cli.core.pool import Pool
from knn_cli.formats.table.cells import (
    AMBIGUOUS_COMMA,
    AMBIGUOUS_POINT,
    SHOWS_COMMA,
    SHOWS_POINT,
    marks_shown_by,
)
from knn_cli.formats.table.columns import Column, Table
from knn_cli.formats.table.diagnostics import Diagnostics
from knn_cli.formats.table.options import TableOptions

MIN_LARGE_INTEGER = 100  # beside integers this large, 1.020 may well be a thousand and twenty
MARKS = {SHOWS_POINT: ".", SHOWS_COMMA: ","}


def settle_decimal_mark(
    table: Table,
    used: list[int],
    reference_columns: list[Column],
    options: TableOptions,
    diagnostics: Diagnostics,
    pool: Pool,
) -> Table:
    """Return the table, read again if its decimal mark changes what some cell in the `used` columns means.

    Only the returned table may be used afterwards. For a table of queries, `reference_columns` are the
    reference table's columns of numbers.
    """
    columns = [table.columns[index] for index in used]
    table.collect_words(columns, pool)
    numeric = [column for column in columns if not column.is_text]
    if options.decimal or table.dialect.is_array:
        return table
    written = [column for column in reference_columns if not column.dialect.is_array]
    if mark := _mark_to_read_again_with(numeric, written, diagnostics):
        table = table.with_decimal_mark(mark, pool)
        table.collect_words([table.columns[index] for index in used], pool)
    return table


def _mark_to_read_again_with(
    columns: list[Column], reference_columns: list[Column], diagnostics: Diagnostics
) -> str | None:
    """Return the decimal mark if it is certain and some cell was read by the other one. Report any doubt."""
    shown = _marks_shown(columns)
    if shown & SHOWS_POINT and shown & SHOWS_COMMA:
        place, comma = _first_cell(columns, SHOWS_COMMA)
        other_place, point = _first_cell(columns, SHOWS_POINT)
        diagnostics.add(
            f"{place}: {comma} has a decimal comma, but {point} at {other_place} has a point; write one kind"
        )
        return None
    saved_alike = (
        bool(columns and reference_columns)
        and columns[0].dialect.separator == reference_columns[0].dialect.separator
    )
    if mark := _certain_mark(columns) or (_certain_mark(reference_columns) if saved_alike else None):
        misread = AMBIGUOUS_COMMA if mark == "." else AMBIGUOUS_POINT
        return mark if shown & misread else None
    _report_ambiguous_mark(columns, reference_columns, diagnostics)
    return None


def _report_ambiguous_mark(
    columns: list[Column], reference_columns: list[Column], diagnostics: Diagnostics
) -> None:
    """Ask for --decimal if some cell, in columns whose mark is not certain, could be read in two ways.

    An ambiguous point is taken as a decimal point, unless semicolons separate the cells, as they do where
    the comma marks decimals, or there are large integers beside it.
    """
    shown = _marks_shown(columns)
    ambiguous = shown & AMBIGUOUS_COMMA or shown & AMBIGUOUS_POINT
    if not ambiguous:
        return
    by_semicolons = columns[0].dialect.separator == ";"
    beside = _showing(columns, AMBIGUOUS_POINT)
    if not _certain_mark(reference_columns):
        beside += reference_columns
    if ambiguous == AMBIGUOUS_COMMA or by_semicolons or any(map(_has_large_integers, beside)):
        place, cell = _first_cell(columns, ambiguous)
        mark_name = "comma" if ambiguous == AMBIGUOUS_COMMA else "point"
        cause = f"the {mark_name} in {cell} could mark decimals or thousands"
        diagnostics.add(
            f"{place}: {cause} (--decimal point or comma)",
            f"--decimal {'comma' if by_semicolons else 'point'}",
        )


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
