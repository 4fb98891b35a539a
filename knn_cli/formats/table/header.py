"""Whether a table's first row names its columns."""

from itertools import pairwise

from knn_cli.formats.table.cells import cell_number
from knn_cli.formats.table.names import folded
from knn_cli.formats.table.sample import is_number

MISSING = ("", "?", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL")
YEARS = range(1800, 2200)
LONG_SERIES = 4  # equal steps over so many cells are no accident
JUDGED_COLUMNS = 100  # from each end


def is_word(cell: str) -> bool:
    return cell not in MISSING and not is_number(cell)


def is_header(first: list[str], rows: list[list[str]], known_names: list[str]) -> bool | None:
    """None if it may be either. `known_names` are those of the table that this one goes with."""
    known = set(map(folded, known_names)) - {""}
    named = [folded(cell) in known for cell in first if cell]
    if known and all(named) and len(set(first)) == len(first) and (len(first) > 1 or is_word(first[0])):
        return True
    if not rows:
        return all(map(is_word, first)) and (any(named) or not known)
    judged = sorted({*range(len(first))[:JUDGED_COLUMNS], *range(len(first))[-JUDGED_COLUMNS:]})
    columns = {at: [row[at] for row in rows if at < len(row) and row[at] not in MISSING] for at in judged}
    numeric = [at for at, cells in columns.items() if cells and 2 * sum(map(is_number, cells)) >= len(cells)]
    texts = [at for at, cells in columns.items() if cells and at not in numeric]
    recurring = sum(first[at] in columns[at] for at in texts)
    if not numeric:
        return _heads_words(recurring, [columns[at] for at in texts], any(named), bool(known))
    # An index column is often saved without a name.
    above_numbers = [first[at] for at in numeric if at or first[0]]
    if above_numbers and all(map(is_word, above_numbers)):
        return len(above_numbers) > 1 or not recurring
    if not above_numbers:
        return not recurring and all(map(is_word, first[1:]))
    has_classes = any(2 * len(set(columns[at])) <= len(columns[at]) for at in texts)
    if recurring or not _may_be_names(
        [first[at] for at in numeric], [columns[at] for at in numeric], has_classes
    ):
        return False
    return None


def _heads_words(
    recurring: int, columns: list[list[str]], has_known_name: bool, has_model: bool
) -> bool | None:
    """For a table without numbers. Names do not come again below, as categories do."""
    repeating = sum(2 * len(set(cells)) <= len(cells) for cells in columns)
    if has_model:
        return has_known_name and not recurring
    if 2 * recurring >= max(repeating, 1):
        return False
    return True if repeating > 1 and not recurring else None


def _may_be_names(cells: list[str], columns: list[list[str]], has_new_class: bool) -> bool:
    """Years, wavelengths and the like: a row of numbers that is of another kind than those below it."""
    pairs = [
        (value, below)
        for cell, below in zip(cells, columns, strict=True)
        if (value := cell_number(cell)) is not None
    ]
    values = [value for value, _ in pairs]
    steps = {round(after - before, 9) for before, after in pairwise(values)}
    if not steps or not (min(steps) > 0 or max(steps) < 0):
        return False
    others = [[x for cell in below if (x := cell_number(cell)) is not None] for _, below in pairs]
    strange = sum(_is_strange(value, below) for value, below in zip(values, others, strict=True))
    is_series = len(steps) == 1 and not any(
        len({b - a for a, b in pairwise(row)}) == 1 for row in zip(*others, strict=False)
    )
    are_years = all(value in YEARS for value in values) and not all(
        x in YEARS for below in others for x in below
    )
    return are_years or has_new_class or (is_series and len(values) >= LONG_SERIES) or strange == len(values)


def _is_strange(value: float, below: list[float]) -> bool:
    """Far outside those numbers, or an integer among decimals."""
    if len(below) < 2:
        return False
    low, high = min(below), max(below)
    room = (high - low + max(abs(low), abs(high))) * (1 + 10 / len(below))
    is_only_integer = len(below) >= 5 and value.is_integer() and not any(x.is_integer() for x in below)
    return is_only_integer or not low - room <= value <= high + room
