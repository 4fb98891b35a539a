"""Finds the identifiers: the columns that name the rows, and so must not be features.

In a file that is sorted by class, even a row number would give the answer away.
"""

from knn_cli.formats.table.columns import Column
from knn_cli.formats.table.names import names_counter, names_key

# Integers that all differ mean nothing in fewer than FEW_ROWS. From MANY_ROWS on, they mean something
# whatever their column's position and their magnitude.
FEW_ROWS, MANY_ROWS = 4, 20
MAX_COUNTER_SPREAD = 1.1  # a counter's range over its length, once a few rows have been deleted
LONG_KEY, KEY_DISTINCTNESS = 10_000, 0.85  # an unnamed key's smallest value, and its share of distinct values
GLANCE_ROWS = 200  # a repeat among the first so many spares reading the rest


def _all_differ(column: Column) -> bool:
    """Return whether the column holds text or integers, with a different value in every row."""
    rows = column.grid.row_count
    if not column.is_text and (
        len(set(column.values[:GLANCE_ROWS])) < min(rows, GLANCE_ROWS) or not column.is_integer
    ):
        return False
    return column.distinct_count(rows) == rows


def _range_length(column: Column) -> float:
    """Return how many integers lie from the column's smallest value to its largest, inclusive."""
    return max(column.values) - min(column.values) + 1


def is_identifier(column: Column) -> bool:
    """Return whether the column is so certainly an identifier that it is set aside without asking.

    That takes R's row names, a name such as `id`, or values that all differ and either stand under a name
    such as `index` or count the rows.
    """
    dialect, rows, is_first = column.dialect, column.grid.row_count, column.index == 0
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
    counts_rows = not column.is_text and min(column.values) in (0, 1) and _range_length(column) == rows
    return counts_rows and (rows >= MANY_ROWS or (rows > FEW_ROWS and is_first and not dialect.names))


def identifier_signs(column: Column) -> str:
    """Return why a column of numbers is likely to be an identifier, or an empty string if it is not."""
    rows, is_unnamed_first = column.grid.row_count, column.index == 0 and not column.name
    if column.is_text or rows < FEW_ROWS or not column.is_integer:
        return ""
    if _all_differ(column):
        low = min(column.values)
        if _range_length(column) < MAX_COUNTER_SPREAD * rows and (
            rows >= MANY_ROWS or (low in (0, 1) and column.index == 0)
        ):
            return "counts the rows"
        if is_unnamed_first and (rows >= MANY_ROWS or low >= LONG_KEY):
            return "holds integers that all differ"
    is_long = is_unnamed_first and rows >= MANY_ROWS and min(column.values) >= LONG_KEY
    if is_long and column.distinct_count(rows) > KEY_DISTINCTNESS * rows:
        return "holds long integers that seldom repeat"
    return ""


def text_identifiers(texts: list[Column]) -> list[Column]:
    """Return a list of the first of those columns of text if it could name the rows, or else an empty list.

    It could if no value is missing and no word is repeated.
    """
    if not texts or texts[0].missing_count(as_text=True):
        return []
    # Only its words are compared: codes such as 0E0 and 0E8 read as one number.
    return texts[:1] if texts[0].words.counts.largest() <= 1 else []
