"""Which of point and comma marks a table's decimals."""

from knn_cli.core.errors import quoted
from knn_cli.formats.table.cells import (
    DOUBTFUL_COMMA,
    DOUBTFUL_POINT,
    SHOWS_COMMA,
    SHOWS_POINT,
    cell_spelling,
)
from knn_cli.formats.table.columns import Column
from knn_cli.formats.table.diagnostics import Diagnostics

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


def decimal_mark(columns: list[Column], models: list[Column], diagnostics: Diagnostics) -> str | None:
    """The mark with which to read those columns again, if reading each number's own was not enough.

    `models` are the columns of numbers in the table that this one goes with.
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
    saved_alike = bool(columns and models) and columns[0].dialect.separator == models[0].dialect.separator
    if mark := certain_mark(columns) or (certain_mark(models) if saved_alike else None):
        return mark if shown & (DOUBTFUL_COMMA if mark == "." else DOUBTFUL_POINT) else None
    by_semicolons = bool(columns) and columns[0].dialect.separator == ";"
    doubtful = shown & DOUBTFUL_COMMA or shown & DOUBTFUL_POINT
    beside = _showing(columns, DOUBTFUL_POINT) + ([] if certain_mark(models) else models)
    if doubtful == DOUBTFUL_COMMA or (doubtful and (by_semicolons or any(map(_has_large_integers, beside)))):
        place, cell = _first_cell(columns, doubtful)
        own = "comma" if doubtful == DOUBTFUL_COMMA else "point"
        cause = f"the {own} in {cell} could mark decimals or thousands"
        diagnostics.add(
            f"{place}: {cause} (--decimal point or comma)",
            f"--decimal {'comma' if by_semicolons else 'point'}",
        )
    return None
