"""Which columns name the rows. In a file sorted by class, a row number would give the answer away."""

from knn_cli.formats.table.columns import Column
from knn_cli.formats.table.names import names_counter, names_key

# Rows from which all-different integers mean something: at all, and whatever their name and size.
FEW_ROWS, MANY_ROWS = 4, 20
GAPPY_COUNTER = 1.1  # a counter's range over its length, once a few rows have been deleted
LONG_KEY, KEY_DISTINCTNESS = 10_000, 0.85  # of unnamed keys, some of which repeat
GLANCE = 200  # rows; a repeat among these spares reading the rest


def _all_differ(column: Column) -> bool:
    rows = column.grid.rows
    if not column.is_text and (len(set(column.values[:GLANCE])) < min(rows, GLANCE) or not column.is_integer):
        return False
    return column.distinct(rows) == rows


def _span(column: Column) -> float:
    return max(column.values) - min(column.values) + 1


def is_identifier(column: Column) -> bool:
    """For certain."""
    dialect, rows, is_first = column.dialect, column.grid.rows, column.number == 0
    if (is_first and dialect.has_row_names) or (
        names_key(column.name) and (column.is_text or column.is_integer)
    ):
        return True
    if not (is_first or column.is_integer) or not _all_differ(column):
        return False
    if (
        dialect.names
        and names_counter(column.name)
        and (is_first or column.name.casefold() in ("index", "idx"))
    ):
        return not column.is_text or not column.name
    counts_rows = not column.is_text and min(column.values) in (0, 1) and _span(column) == rows
    return counts_rows and (rows >= MANY_ROWS or (rows > FEW_ROWS and is_first and not dialect.names))


def identifier_signs(column: Column) -> str:
    """Why a column of numbers is likely to be one, if it is."""
    rows, is_unnamed_first = column.grid.rows, column.number == 0 and not column.name
    if column.is_text or rows < FEW_ROWS or not column.is_integer:
        return ""
    if _all_differ(column):
        low = min(column.values)
        if _span(column) < GAPPY_COUNTER * rows and (
            rows >= MANY_ROWS or (low in (0, 1) and column.number == 0)
        ):
            return "counts the rows"
        if is_unnamed_first and (rows >= MANY_ROWS or low >= LONG_KEY):
            return "holds integers that all differ"
    if is_unnamed_first and rows >= MANY_ROWS and min(column.values) >= LONG_KEY:
        return (
            "holds long integers that seldom repeat"
            if column.distinct(rows) > KEY_DISTINCTNESS * rows
            else ""
        )
    return ""


def row_titles(texts: list[Column]) -> list[Column]:
    """The first column of text, if it differs from row to row, as names do."""
    if not texts or texts[0].gaps(True):
        return []
    # Only its words are compared: codes such as 0E0 and 0E8 read as one number.
    return texts[:1] if texts[0].words[2].largest() <= 1 else []
