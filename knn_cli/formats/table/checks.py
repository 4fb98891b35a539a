"""The checks on a table's columns, once they have their roles. A check can only stop and ask."""

import re
from collections.abc import Iterator
from itertools import islice
from math import isnan

from knn_cli.core.errors import quoted
from knn_cli.formats.table.columns import Column, Table
from knn_cli.formats.table.doubts import Doubt, option_list
from knn_cli.formats.table.grouping import alike_words
from knn_cli.formats.table.lat_lon import named_lat_lon
from knn_cli.formats.table.names import AXIS_NAMES, composed, folded, likeness
from knn_cli.formats.table.roles import MIN_COUNTED_ROWS, ColumnSelection, OutcomeKind, Roles, TableUse

FEW_CATEGORIES = 5  # so many are plausible even in a tiny table
MANY_CATEGORIES, ROWS_PER_CATEGORY = 1000, 4  # more than so many are plausible only with so many rows each
# In fewer rows than this, a feature may match the outcome by chance.
MIN_LEAK_ROWS, MIN_LEAK_ROWS_PER_CLASS = 12, 4
MAX_COUNTER_SPREAD = 1.1  # a counter's range over its length, once a few rows have been deleted
# An unnamed first column is like a key if it seldom repeats, and has so many rows or so large values.
MANY_ROWS, LONG_KEY, LONG_KEY_DISTINCTNESS = 20, 10_000, 0.85
# A number with a currency sign before it, or a unit after it. The two groups capture those.
MEASURE = re.compile(r"([$€£¥]?) ?[-+]?[0-9][0-9., ]*(%|[$€£]|[^\W\d_]{1,3}|°[CF]?)?")
DATE = re.compile(r"[0-9]{1,4}([-/.])[0-9]{1,2}\1[0-9]{1,4}\b.*|[0-9]{1,2}:[0-9]{2}(:.*)?")


def column_doubts(
    roles: Roles, selection: ColumnSelection, use: TableUse, *, is_outcome_certain: bool
) -> list[Doubt]:
    """Return the doubts about what the reference table's columns are. A kept column raises none."""
    is_settled = bool(selection.features) or use.is_lat_lon
    certain_outcome = roles.outcome if is_outcome_certain else None
    doubts: list[Doubt | None] = []
    for column in (column for column in roles.features if not column.is_kept):
        doubt = _text_doubt(column, is_settled=is_settled) if column.is_text else None
        if not (doubt or is_settled or len(roles.features) == 1):
            doubt = _counter_doubt(column, use) or _leak_doubt(column, certain_outcome, use)
        doubts.append(doubt)
    if roles.outcome and roles.outcome.is_text and not roles.outcome.is_kept:
        doubts.append(_spelling_doubt(roles.outcome, offer=""))  # keeping them apart might split a class
    texts = [
        column for column in roles.unused() if column.is_text and selection.may_use(column) and not is_settled
    ]
    doubts += (_measure_doubt(column) for column in texts if column not in roles.identifiers)
    if not is_settled:
        keys = [column for column in roles.identifiers if column.index != selection.id]
        doubts += (_key_doubt(column, roles, use) for column in keys)
    doubts += map(_grouping_doubt, roles.groupings())
    if not roles.outcome:
        doubts.append(_split_decimals_doubt(roles.table))
    if not use.is_metric_given and all(named_lat_lon(roles.features + texts)):
        metrics = "--metric haversine gives kilometres, and --metric euclidean takes numbers as they are"
        doubts.append(Doubt(f"the table has a latitude and a longitude: {metrics}"))
    return [doubt for doubt in doubts if doubt]


def _split_decimals_doubt(table: Table) -> Doubt | None:
    """Doubt two columns of integers under a title, which may be one column with decimal commas and a name."""
    dialect = table.dialect
    is_pairs = (dialect.separator, dialect.width) == (",", 2) and all(
        column.is_integer for column in table.columns
    )
    if is_pairs and dialect.skipped_lines and not dialect.names and dialect.preamble.strip()[:1] not in "#":
        ways = "write them as points, or drop it with --skip"
        return Doubt(f"line {dialect.skipped_lines[0]}: this may head one column with decimal commas; {ways}")
    return None


def _two_readings(column: Column, cause: str, dropping: str = "--ignore", offer: str = "") -> Doubt:
    name = option_list([column])
    ways = f"{dropping} {name} sets it aside, and --keep {name} makes it a feature"
    return Doubt(f"{column} {cause}: {ways}", [column], offer)


def _first_words(column: Column) -> list[str]:
    return [word for _, word in islice(column.categories(), MANY_CATEGORIES + 1)]


def _text_doubt(column: Column, *, is_settled: bool) -> Doubt | None:
    """Doubt a column of text whose values are numbers or dates in disguise, too many, or spelled two ways."""
    words, filled = _first_words(column), column.row_count - column.missing_count
    distinct = column.distinct_count(filled)
    if doubt := _measure_doubt(column):
        return doubt
    if len(words) > 1 and all(map(DATE.fullmatch, words)):
        cause = f"holds dates or times, such as {quoted(words[0])}"
        return _two_readings(column, cause, offer="" if is_settled else "--ignore")
    plausible = min(max(filled / 2, FEW_CATEGORIES), max(filled / ROWS_PER_CATEGORY, MANY_CATEGORIES))
    are_too_many = distinct > plausible or distinct == filled > 3
    if are_too_many and not is_settled:
        cause = f"is nearly unique text, with {distinct} values in {filled} cells"
        return _two_readings(column, cause, offer="--ignore")
    return _spelling_doubt(column, offer="--keep")


def _measure_doubt(column: Column) -> Doubt | None:
    """Doubt a column of text that may be meant as numbers: with a unit, or with words for missing ones."""
    words = _first_words(column)
    affixes = {found.groups() if (found := MEASURE.fullmatch(word)) else None for word in words}
    if len(words) > 1 and len(affixes) == 1 and None not in affixes:
        cause = f"holds numbers with a sign or a unit, such as {quoted(words[0])}; write them bare"
        return _two_readings(column, cause)
    # Unlike names, the words that stand in for numbers are few, and repeat.
    has_stand_ins = column.number_count > 1 and len(words) <= min(FEW_CATEGORIES, column.text_count - 1)
    if column.starts_with_numbers or has_stand_ins:
        cause = f"holds both numbers and text, such as {quoted(words[0])} (--na names a missing value)"
        return _two_readings(column, cause)
    return None


def _spelling_doubt(column: Column, offer: str) -> Doubt | None:
    """Doubt the first two words that may have been meant as one, such as `pear` and `Pear`."""
    seen: dict[str, str] = {}
    for code, word in column.categories():
        if (other := seen.setdefault(likeness(word), composed(word))) != composed(word):
            return _two_spellings(column, code, other, offer)
    return None


def _grouping_doubt(column: Column) -> Doubt | None:
    """Doubt the first two groups that may have been meant as one, such as 7 and 07."""
    alike = alike_words(column)
    return alike and _two_spellings(column, alike[0], column.words.texts[alike[1]].decode(), offer="")


def _two_spellings(column: Column, code: int, other: str, offer: str) -> Doubt:
    where, word = (
        column.place(column.first_row_with(range(code, code + 1))),
        column.words.texts[code].decode(),
    )
    ways = f"spell them alike, or --keep {option_list([column])} keeps them apart"
    return Doubt(f"{where}: {quoted(word)} and {quoted(other)} may be one value: {ways}", [column], offer)


def _counter_doubt(column: Column, use: TableUse) -> Doubt | None:
    """Doubt a feature that may be an identifier. In a sorted file even a row number gives the label away."""
    rows, is_bare_first = column.row_count, not (column.index or column.name)
    if column.is_text or column.dialect.is_array or folded(column.name) in AXIS_NAMES:
        return None
    # With more rows or with fewer, such a column could be taken as the identifier.
    may_be_taken = is_bare_first and use.outcome_kind is not OutcomeKind.NONE
    if may_be_taken and column.rows_counted_in_order() >= min(max(rows, 2), MIN_COUNTED_ROWS):
        return _two_readings(column, "starts by counting the rows, like an identifier", "--id")
    is_long_enough = rows >= (3 if column.low in (0, 1) else 4)
    if (
        is_long_enough
        and column.high - column.low + 1 < MAX_COUNTER_SPREAD * rows
        and column.has_distinct_integers()
    ):
        return _two_readings(column, "counts the rows, like an identifier", "--id")
    if is_bare_first and column.is_integer:
        is_long = column.low >= LONG_KEY
        if (rows >= MANY_ROWS or (is_long and rows > 3)) and column.has_distinct_integers():
            return _two_readings(column, "holds integers that all differ, like an identifier", "--id")
        if is_long and rows >= MANY_ROWS and column.distinct_count(rows) > LONG_KEY_DISTINCTNESS * rows:
            return _two_readings(column, "holds long integers that seldom repeat, like an identifier", "--id")
    return None


def _key_doubt(column: Column, roles: Roles, use: TableUse) -> Doubt | None:
    """Doubt a key by name whose values are not a key's."""
    if not column.name:
        return None
    if column.has_fractions and not column.is_text:
        return _two_readings(column, "is named like a key, but holds fractions")
    if 4 * column.distinct_count(3 * column.row_count // 4) > 3 * column.row_count:
        return None  # then at most half the rows can share a value
    roles.table.convert_to_words([column])
    counts = column.category_counts()
    if 2 * counts.indices_of(1).size < counts.total(0, counts.size):
        doubt = _two_readings(
            column, "is named like a key, but repeats in most rows, as a measurement or a group does"
        )
        if use.is_test and not roles.subject:
            grouping = f"--group {option_list([column])} keeps its rows from voting for each other"
            return doubt._replace(cause=f"{doubt.cause}; {grouping}")
        return doubt
    return None


def _cell_keys(column: Column) -> Iterator[object]:
    """Yield a key for each cell, which is equal for equal cells, and None for a missing value."""
    if not column.is_text:
        return (None if isnan(value) else value for value in column.values)
    pairs, missing = zip(column.words.codes.view(), column.values, strict=True), column.missing_codes
    return (value if code < 0 else None if code in missing else (code,) for code, value in pairs)


def _leak_doubt(feature: Column, outcome: Column | None, use: TableUse) -> Doubt | None:
    """Doubt a feature that equals the target, or that has one value of its own for each class."""
    if outcome is None:
        return None
    is_target = use.outcome_kind is OutcomeKind.TARGET
    outcome_of: dict[object, object] = {}
    feature_of: dict[object, object] = {}
    for own, answer in zip(_cell_keys(feature), _cell_keys(outcome), strict=True):
        if own is None or answer is None:
            continue
        is_paired = outcome_of.setdefault(own, answer) == answer and feature_of.setdefault(answer, own) == own
        if not is_paired or (is_target and own != answer):
            return None
    min_rows = max(MIN_LEAK_ROWS, 0 if is_target else len(outcome_of) * MIN_LEAK_ROWS_PER_CLASS)
    if len(outcome_of) < 2 or outcome.row_count < min_rows:
        return None
    return _two_readings(feature, "is the label under another name", offer="--ignore")
