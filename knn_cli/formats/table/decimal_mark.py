"""Which of point and comma marks a table's decimals."""

from knn_cli.core.errors import quoted
from knn_cli.core.pool import Pool
from knn_cli.formats.table.cells import (
    DOUBTFUL_COMMA,
    DOUBTFUL_POINT,
    SHOWS_COMMA,
    SHOWS_POINT,
    cell_spelling,
)
from knn_cli.formats.table.columns import Column, Table
from knn_cli.formats.table.diagnostics import Diagnostics
from knn_cli.formats.table.options import TableOptions

LEAST_UNGROUPED = 100  # beside integers this large, 1.020 may well be a thousand and twenty
MARKS = {SHOWS_POINT: ".", SHOWS_COMMA: ","}


def spellings_of(columns: list[Column]) -> int:
    shown = 0
    for column in columns:
        shown |= column.grid.spellings[column.number]
    return shown


def _showing(columns: list[Column], spelling: int) -> list[Column]:
    return [column for column in columns if spellings_of([column]) & spelling]


def _first_cell(columns: list[Column], spelling: int) -> tuple[str, str]:
    """Its place and its text."""
    column = _showing(columns, spelling)[0]
    row = next(row for row in range(column.grid.rows) if cell_spelling(column.cell(row)) & spelling)
    return column.place(row), quoted(column.cell(row))


def _has_large_integers(column: Column) -> bool:
    return any(value.is_integer() and abs(value) >= LEAST_UNGROUPED for value in column.values)


def certain_mark(columns: list[Column]) -> str | None:
    return MARKS.get(spellings_of(columns) & (SHOWS_POINT | SHOWS_COMMA))


def decimal_mark(
    columns: list[Column], reference_columns: list[Column], diagnostics: Diagnostics
) -> str | None:
    """The mark with which to read those columns again, if reading each number's own was not enough.

    `reference_columns` are the columns of numbers in the table that this one goes with.
    """
    shown = spellings_of(columns)
    if shown & SHOWS_POINT and shown & SHOWS_COMMA:
        (place, comma), (other_place, point) = (
            _first_cell(columns, mark) for mark in (SHOWS_COMMA, SHOWS_POINT)
        )
        diagnostics.add(
            f"{place}: {comma} has a decimal comma, but {point} at {other_place} has a point; write one kind"
        )
        return None
    saved_alike = (
        bool(columns and reference_columns)
        and columns[0].dialect.separator == reference_columns[0].dialect.separator
    )
    if mark := certain_mark(columns) or (certain_mark(reference_columns) if saved_alike else None):
        return mark if shown & (DOUBTFUL_COMMA if mark == "." else DOUBTFUL_POINT) else None
    by_semicolons = bool(columns) and columns[0].dialect.separator == ";"
    doubtful = shown & DOUBTFUL_COMMA or shown & DOUBTFUL_POINT
    beside = _showing(columns, DOUBTFUL_POINT) + (
        [] if certain_mark(reference_columns) else reference_columns
    )
    if doubtful == DOUBTFUL_COMMA or (doubtful and (by_semicolons or any(map(_has_large_integers, beside)))):
        place, cell = _first_cell(columns, doubtful)
        own = "comma" if doubtful == DOUBTFUL_COMMA else "point"
        cause = f"the {own} in {cell} could mark decimals or thousands"
        diagnostics.add(
            f"{place}: {cause} (--decimal point or comma)",
            f"--decimal {'comma' if by_semicolons else 'point'}",
        )
    return None


def settle_decimal_mark(
    table: Table,
    used: list[int],
    kept: set[int],
    reference_columns: list[Column],
    options: TableOptions,
    diagnostics: Diagnostics,
    pool: Pool,
) -> None:
    """Read the table again if its decimal mark changes what some cell in the `used` columns means.

    The `kept` columns are marked so. For a table of queries, `reference_columns` are the reference table's
    columns of numbers. Reading again replaces `table.columns`.
    """

    def numeric_columns() -> list[Column]:
        for number in kept:
            table.columns[number].kept = True
        columns = [table.columns[number] for number in used]
        table.look_at_words(columns, pool)
        return [column for column in columns if not column.is_text]

    numeric = numeric_columns()
    if options.decimal or table.dialect.is_array:
        return
    written = [column for column in reference_columns if not column.dialect.is_array]
    if mark := decimal_mark(numeric, written, diagnostics):
        table.read(mark, pool)
        numeric_columns()
