"""Decides whether a table's first row names its columns."""

from itertools import pairwise

from knn_cli.formats.table.cells import cell_number
from knn_cli.formats.table.names import folded
from knn_cli.formats.table.sample import is_number

# The cells that mark a missing value in any column. The empty one must come first.
MISSING = ("", "?", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL")
YEARS = range(1800, 2200)
LONG_SERIES = 4  # equal steps over so many cells are no accident
JUDGED_COLUMNS = 100  # of a wide table, only so many from each end are looked at


def is_text(cell: str) -> bool:
    """Return whether the cell is neither a number nor a marker of a missing value."""
    return cell not in MISSING and not is_number(cell)


def is_header(first: list[str], rows: list[list[str]], known_names: list[str]) -> bool | None:
    """Return whether the `first` row is a header over those rows, or None if it could be either.

    For a table of queries, `known_names` are the reference table's column names.
    """
    known = set(map(folded, known_names)) - {""}
    named = [folded(cell) in known for cell in first if cell]
    if known and all(named) and len(set(first)) == len(first) and (len(first) > 1 or is_text(first[0])):
        return True
    if not rows:
        return all(map(is_text, first)) and (any(named) or not known)
    judged = sorted({*range(len(first))[:JUDGED_COLUMNS], *range(len(first))[-JUDGED_COLUMNS:]})
    columns = {at: [row[at] for row in rows if at < len(row) and row[at] not in MISSING] for at in judged}
    numeric = [at for at, cells in columns.items() if cells and 2 * sum(map(is_number, cells)) >= len(cells)]
    texts = [at for at, cells in columns.items() if cells and at not in numeric]
    # A name does not come again in its column, as a category does.
    recurring = sum(first[at] in columns[at] for at in texts)
    if not numeric:
        return _heads_text(
            recurring, [columns[at] for at in texts], has_known_name=any(named), has_reference=bool(known)
        )
    # An index column is often saved without a name.
    above_numbers = [first[at] for at in numeric if at or first[0]]
    if above_numbers and all(map(is_text, above_numbers)):
        return len(above_numbers) > 1 or not recurring
    if not above_numbers:
        return not recurring and all(map(is_text, first[1:]))
    has_categories = any(2 * len(set(columns[at])) <= len(columns[at]) for at in texts)
    if recurring or not _may_be_names(
        [first[at] for at in numeric], [columns[at] for at in numeric], has_categories=has_categories
    ):
        return False
    return None


def _heads_text(
    recurring: int, columns: list[list[str]], *, has_known_name: bool, has_reference: bool
) -> bool | None:
    """Decide `is_header` for a table without numbers. `recurring` first cells come again in their columns.

    If the reference table has a header, the first row must also hold one of its names.
    """
    repeating = sum(2 * len(set(cells)) <= len(cells) for cells in columns)
    if has_reference:
        return has_known_name and not recurring
    if 2 * recurring >= max(repeating, 1):
        return False
    return True if repeating > 1 and not recurring else None


def _may_be_names(cells: list[str], columns: list[list[str]], *, has_categories: bool) -> bool:
    """Return whether those numbers in the first row could name their columns, as years or wavelengths do.

    They must rise or fall throughout. They must also be years, or a series of equal steps, or all outliers
    in their columns. That is waived if the table `has_categories`, of which the first row has none.
    """
    pairs = [
        (value, below)
        for cell, below in zip(cells, columns, strict=True)
        if (value := cell_number(cell)) is not None
    ]
    values = [value for value, _ in pairs]
    steps = {round(after - before, 9) for before, after in pairwise(values)}
    if not steps or not (min(steps) > 0 or max(steps) < 0):
        return False
    numbers_below = [[x for cell in below if (x := cell_number(cell)) is not None] for _, below in pairs]
    outliers = sum(_is_outlier(value, below) for value, below in zip(values, numbers_below, strict=True))
    is_series = len(steps) == 1 and not any(
        len({b - a for a, b in pairwise(row)}) == 1 for row in zip(*numbers_below, strict=False)
    )
    are_years = all(value in YEARS for value in values) and not all(
        x in YEARS for below in numbers_below for x in below
    )
    return (
        are_years or has_categories or (is_series and len(values) >= LONG_SERIES) or outliers == len(values)
    )


def _is_outlier(value: float, below: list[float]) -> bool:
    """Return whether the value lies far outside the numbers below it, or is an integer above decimals."""
    if len(below) < 2:
        return False
    low, high = min(below), max(below)
    margin = (high - low + max(abs(low), abs(high))) * (1 + 10 / len(below))
    is_only_integer = len(below) >= 5 and value.is_integer() and not any(x.is_integer() for x in below)
    return is_only_integer or not low - margin <= value <= high + margin
