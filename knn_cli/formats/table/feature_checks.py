"""The checks that can make a feature suspect.

Those that return text give the cause to report, or an empty string if the column passes.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from math import isnan

from knn_cli.core.errors import quoted
from knn_cli.formats.scan.stream import token_fault
from knn_cli.formats.table.columns import MARKERS, Column
from knn_cli.formats.table.names import likeness

FEW_CATEGORIES, MAX_CATEGORIES = 5, 1000  # a few are plausible even in a tiny table
# In fewer rows than this, a feature may match the outcome by chance.
MIN_LEAK_ROWS, MIN_LEAK_ROWS_PER_CLASS = 12, 4
# A number with a currency sign before it, or a unit after it. The two groups capture those.
MEASURE = re.compile(r"([$€£¥]?) ?[-+]?[0-9][0-9., ]*(%|[$€£]|[^\W\d_]{1,3}|°[CF]?)?")
DATE = re.compile(r"[0-9]{1,4}([-/.])[0-9]{1,2}\1[0-9]{1,4}\b.*|[0-9]{1,2}:[0-9]{2}(:.*)?")


def categories_of(column: Column) -> Iterator[tuple[int, str]]:
    """Yield the code and the text of each word that occurs in the column and marks no missing value."""
    words, _, counts = column.words
    return (
        (code, words[code].decode())
        for code in range(column.missing_codes(as_text=True).stop, len(words))
        if counts.view()[code]
    )


def stray_text(column: Column) -> str:
    """Describe the first cell that is neither a number nor a missing value. The column must have one."""
    row = column.first_row_with(range(len(MARKERS), len(column.words.texts)))
    cause = token_fault(column.cell(row).encode(), "a number")
    if row == 0 and column.dialect.names is None:
        cause += " (if this row names the columns, say --header)"
    return f"{column.place(row)}: {cause}"


def too_many_categories(column: Column) -> str:
    """Report a column of text that has too many different values for them to be categories."""
    filled = column.grid.row_count - column.missing_count(as_text=True)
    distinct = column.distinct_count(filled)
    if distinct > MAX_CATEGORIES or distinct > max(filled / 2, FEW_CATEGORIES) or distinct == filled > 3:
        return f"{column} is nearly unique text, with {distinct} values in {filled} cells"
    return ""


def are_measures(column: Column) -> bool:
    """Return whether the column has several words, all numbers with the same currency sign or unit."""
    affixes, count = set(), 0
    for _, word in categories_of(column):
        found = MEASURE.fullmatch(word)
        if not found:
            return False
        affixes.add(found.groups())
        count += 1
    return count > 1 and len(affixes) == 1


def disguised_numbers(column: Column) -> str:
    """Report a column of measures, dates or times. They have an order, which categories would lose."""
    words = [word for _, word in islice(categories_of(column), MAX_CATEGORIES + 1)]
    if are_measures(column):
        return f"{column} holds numbers with a sign or a unit, such as {quoted(words[0])}; write them bare"
    if len(words) > 1 and all(map(DATE.fullmatch, words)):
        return f"{column} holds dates or times, such as {quoted(words[0])}"
    return ""


def similar_spellings(column: Column) -> str:
    """Report the first two words that were probably meant as one, such as `pear` and `Pear`."""
    seen: dict[str, str] = {}
    for code, word in categories_of(column):
        composed = unicodedata.normalize("NFC", word)
        if (other := seen.setdefault(likeness(word), composed)) != composed:
            place = column.place(column.first_row_with(range(code, code + 1)))
            return f"{place}: {quoted(word)} and {quoted(other)} may be one value, to be spelled alike"
    return ""


def _cell_keys(column: Column) -> Iterator[object]:
    """Yield a key for each cell, which is equal for equal cells, and None for a missing value."""
    if not column.is_text:
        for value in column.values:
            yield None if isnan(value) else value
        return
    first_category = column.missing_codes(as_text=True).stop
    for code, value in zip(column.words.codes.view(), column.values, strict=True):
        if code < 0:
            yield value
        else:
            yield (code,) if code >= first_category else None  # a tuple equals no number


def leaks_target(feature: Column, outcome: Column, *, is_target: bool) -> bool:
    """Return whether the feature gives the outcome away, in every row that has both.

    It gives a target away by being equal to it, and a label by having one value of its own for each class.
    """
    rows = outcome.grid.row_count
    if rows < MIN_LEAK_ROWS:
        return False
    outcome_of: dict[object, object] = {}
    feature_of: dict[object, object] = {}
    for feature_key, outcome_key in zip(_cell_keys(feature), _cell_keys(outcome), strict=True):
        if feature_key is None or outcome_key is None:
            continue
        if is_target:
            if feature_key != outcome_key:
                return False
        elif (
            outcome_of.setdefault(feature_key, outcome_key) != outcome_key
            or feature_of.setdefault(outcome_key, feature_key) != feature_key
        ):
            return False
        outcome_of[feature_key] = outcome_key
    return len(outcome_of) > 1 and (is_target or len(outcome_of) * MIN_LEAK_ROWS_PER_CLASS <= rows)
