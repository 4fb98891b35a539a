"""What makes a feature suspect."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from math import isnan

from knn_cli.core.errors import quoted
from knn_cli.formats.scan.stream import token_fault
from knn_cli.formats.table.columns import MARKERS, Column
from knn_cli.formats.table.names import likeness

FEW_CATEGORIES, MOST_CATEGORIES = 5, 1000
# A feature that mirrors the label in fewer rows than this may do so by chance.
TWIN_ROWS, TWIN_ROWS_PER_CLASS = 12, 4
MEASURE = re.compile(r"([$€£¥]?) ?[-+]?[0-9][0-9., ]*(%|[$€£]|[^\W\d_]{1,3}|°[CF]?)?")
DATE = re.compile(r"[0-9]{1,4}([-/.])[0-9]{1,2}\1[0-9]{1,4}\b.*|[0-9]{1,2}:[0-9]{2}(:.*)?")


def categories_of(column: Column) -> Iterator[tuple[int, str]]:
    """Its words that occur and are no gaps, with their codes."""
    words, _, counts = column.words
    return (
        (code, words[code].decode())
        for code in range(column.gap_codes(True), len(words))
        if counts.view()[code]
    )


def stray_word(column: Column) -> str:
    """The first cell of a column of numbers that is neither one nor a gap."""
    row = column.first_row(range(len(MARKERS), len(column.words[0])))
    cause = token_fault(column.cell(row).encode(), "a number")
    on_top = row == 0 and column.dialect.names is None
    return f"{column.place(row)}: {cause}" + " (if this row names the columns, say --header)" * on_top


def uniqueness(column: Column) -> str:
    """Of text, if there is too much of it to be categories."""
    filled = column.grid.rows - column.gaps(True)
    distinct = column.distinct(filled)
    if distinct > MOST_CATEGORIES or distinct > max(filled / 2, FEW_CATEGORIES) or distinct == filled > 3:
        return f"{column} is nearly unique text, with {distinct} values in {filled} cells"
    return ""


def are_measures(column: Column) -> bool:
    """Whether its words are numbers that all have the same sign or unit."""
    affixes, count = set(), 0
    for _, word in categories_of(column):
        found = MEASURE.fullmatch(word)
        if not found:
            return False
        affixes.add(found.groups())
        count += 1
    return count > 1 and len(affixes) == 1


def disguised_numbers(column: Column) -> str:
    """Text that has an order, which categories would lose."""
    words = [word for _, word in islice(categories_of(column), MOST_CATEGORIES + 1)]
    if are_measures(column):
        return f"{column} holds numbers with a sign or a unit, such as {quoted(words[0])}; write them bare"
    if len(words) > 1 and all(map(DATE.fullmatch, words)):
        return f"{column} holds dates or times, such as {quoted(words[0])}"
    return ""


def near_misses(column: Column) -> str:
    """Two words that people may have meant as one."""
    seen: dict[str, str] = {}
    for code, word in categories_of(column):
        composed = unicodedata.normalize("NFC", word)
        if (other := seen.setdefault(likeness(word), composed)) != composed:
            place = column.place(column.first_row(range(code, code + 1)))
            return f"{place}: {quoted(word)} and {quoted(other)} may be one value, to be spelled alike"
    return ""


def _cells(column: Column) -> Iterator[object]:
    """Something that stands for each; None for a gap."""
    if not column.is_text:
        return (None if isnan(value) else value for value in column.values)
    first_word = column.gap_codes(True)
    pairs = zip(column.words[1].view(), column.values, strict=True)
    return (value if code < 0 else (code,) if code >= first_word else None for code, value in pairs)


def leaks_target(feature: Column, label: Column, is_target: bool) -> bool:
    """Whether each tells the other: a target by being equal to it, and classes by renaming them."""
    rows = label.grid.rows
    if rows < TWIN_ROWS:
        return False
    theirs: dict[object, object] = {}
    ours: dict[object, object] = {}
    for own, other in zip(_cells(feature), _cells(label), strict=True):
        if own is None or other is None:
            continue
        if (
            own != other
            if is_target
            else (theirs.setdefault(own, other), ours.setdefault(other, own)) != (other, own)
        ):
            return False
        theirs[own] = other
    return len(theirs) > 1 and (is_target or len(theirs) * TWIN_ROWS_PER_CLASS <= rows)
