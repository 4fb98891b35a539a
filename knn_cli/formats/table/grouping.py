"""Turns the column of --within or --group into tags, which are equal for rows of one group.

Two cells are *alike* if they are the same number, or differ only as `likeness` allows. The checks ask about
alike values within the reference table, so a query's value is like at most one of its groups. Every column
here must have been converted to words.
"""

from itertools import repeat

from knn_cli.core.buffer import Buffer
from knn_cli.core.dataset import MISSING, UNSEEN
from knn_cli.core.limits import EXACT_INTEGERS
from knn_cli.formats.table.cells import cell_number
from knn_cli.formats.table.columns import Column
from knn_cli.formats.table.names import likenesses

Key = str | float


def _keys_by_code(column: Column) -> dict[int, Key]:
    """Return for each word that occurs and marks no missing value a key, which is equal for alike words."""
    first = len(column.missing_codes)
    counts, words = column.words.counts.view(), column.words.texts.decoded()[first:]
    keys: list[Key] = [*words] if column.is_kept else [*likenesses(words)]
    if column.number_count and not column.is_kept:
        for at, number in enumerate(map(cell_number, words, repeat(column.grid.mark))):
            if number is not None and abs(number) < EXACT_INTEGERS:  # larger ones may have been rounded
                keys[at] = number
    keys_by_code = dict(enumerate(keys, first))
    for code in range(first, len(column.markers.words)):  # only markers are listed without occurring
        if not counts[code]:
            del keys_by_code[code]
    return keys_by_code


def alike_words(column: Column) -> tuple[int, int] | None:
    """Return the code of the first word that is like an earlier one, and that one's, or None if none is."""
    keys_by_code = _keys_by_code(column)
    if len(set(keys_by_code.values())) == len(keys_by_code):
        return None
    first_codes: dict[Key, int] = {}
    return next(
        (code, first_codes[key])
        for code, key in keys_by_code.items()
        if first_codes.setdefault(key, code) != code
    )


class Grouping:
    """The groups of a column of the reference table. With `in_order`, tags ascend as the values do."""

    def __init__(self, column: Column, *, in_order: bool = False) -> None:
        self._column = column
        self._keys_by_code = _keys_by_code(column)
        codes = list(self._keys_by_code)
        if in_order:
            texts = column.words.texts
            values = (
                texts
                if column.text_count
                else [cell_number(text.decode(), column.grid.mark) or 0 for text in texts]
            )
            codes.sort(key=values.__getitem__)
        self._tags = {self._keys_by_code[code]: tag for tag, code in enumerate(codes)}

    def tags_of(self, column: Column) -> Buffer:
        """Return each row's tag, for the reference table's column or the queries'."""
        tags = Buffer.repeat(MISSING, len(column.words.texts))
        view, tag_of = tags.view(), self._tags.get
        for code, key in (self._keys_by_code if column is self._column else _keys_by_code(column)).items():
            view[code] = tag_of(key, UNSEEN)
        return tags.take(column.words.codes)
