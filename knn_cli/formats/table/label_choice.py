"""Chooses the column to predict when --label is not given.

Names, positions and which columns hold text leave at most one column that could be chosen. The values only
decide between taking it and asking, so more rows can never lead to another column.
"""

import re

from knn_cli.formats.table.columns import BLOCK_ROWS, Column, Table
from knn_cli.formats.table.doubts import Doubt, listed, option_list
from knn_cli.formats.table.names import CLASS_NAMES, OUTCOME_NAMES, is_made_of, names_any

FEW_CLASSES = 30
# More classes than a few are believed only if they are numbered consecutively, with some rows each.
MANY_CLASSES, ROWS_PER_CLASS = 1000, 5
FEW_ROWS, UNIQUE_ROWS = 3, 20  # beyond a few rows the text of a label must repeat, and then in most rows
AVERAGING = "--regress (or `knn regress`)"


def choose_target(columns: list[Column], queries: Table | None) -> tuple[Column, list[Doubt]]:
    """Return the column to average: the one that the queries lack, else an end so named, else the last."""
    named = [column for column in _named_ends(columns) if not column.is_text][:1]
    target, *rivals = _pointed_at(columns, named, queries) or columns[-1:]
    if rivals:
        return target, [_which_of([target, *rivals])]
    if target.is_text or (
        target.is_constant and target.row_count > 1 and target is not _lacking(columns, queries)
    ):
        state = "holds text" if target.is_text else "is constant"
        return target, [Doubt(f"{target} {state}, so it is no target; name one with --label")]
    return target, []


def choose_label(columns: list[Column], queries: Table | None) -> tuple[Column, list[Doubt]]:
    """Return the column to vote on, of those candidates. If there are doubts, it is only a stand-in."""
    first, last = columns[0], columns[-1]
    if named := _pointed_at(columns, _named_ends(columns), queries):
        if len(named) > 1 or named[0].is_constant:
            return named[0], [_which_of(named, "" if len(named) > 1 else ", though it is constant")]
        return named[0], [] if _may_hold_classes(named[0]) else [_measurements(named[0])]

    texts = [column for column in columns if column.is_text and not _is_nearly_unique(column)]
    first_classes, last_classes = _class_count(first), _class_count(last, min_repeats=2 if texts else 0)
    varied = [column for column in texts if not column.is_constant]
    is_only_text = len(varied) == 1 and (varied[0] is last or not varied[0].starts_with_numbers)
    # Text cannot be a feature if the queries have none.
    never_repeats = is_only_text and varied[0].distinct_count(last.row_count) == last.row_count > FEW_ROWS
    if is_only_text and (not (last_classes or never_repeats) or _has_rows_without_text(queries)):
        return varied[0], []
    # A first column with fewer classes is a rival, or with as many if an identifier lies beyond the last.
    rival_limit = last_classes if last.index == last.dialect.width - 1 else last_classes + 1
    if last_classes and not texts and (first is last or not 0 < first_classes < rival_limit):
        return last, []

    candidates = texts + [end for end, count in ((first, first_classes), (last, last_classes)) if count]
    if last.is_text or last_classes or last.is_constant:
        return (candidates or [last])[0], [_which_of(candidates or [last])]
    if candidates:
        return candidates[0], [
            _which_of(candidates, f", or predict the measurements in {last} with {AVERAGING}")
        ]
    return last, [_measurements(last)]


def empty_rivals(outcome: Column, empty: set[Column], queries: Table | None) -> list[Doubt]:
    """Doubt an outcome that has its place only because a named column is empty so far."""
    is_in_queries = not (queries and queries.dialect.names) or queries.dialect.columns_named(outcome.name)
    has_claim = is_made_of(outcome.name, OUTCOME_NAMES) or not is_in_queries
    rivals = [
        column
        for column in empty
        if column.name and (column.index > outcome.index or is_made_of(column.name, OUTCOME_NAMES))
    ]
    return [_which_of([outcome, *rivals])] if rivals and not has_claim else []


def _pointed_at(columns: list[Column], named: list[Column], queries: Table | None) -> list[Column]:
    """Return the column that the queries lack, or else the named ones. A misspelt name leaves them all."""
    if not (queries and (lacking := _lacking(columns, queries))):
        return named
    has_other_name = any(not lacking.dialect.columns_named(column.name) for column in queries.columns)
    return list(dict.fromkeys([lacking, *named])) if has_other_name else [lacking]


def _which_of(candidates: list[Column], more: str = "") -> Doubt:
    in_order = listed(sorted(set(candidates), key=lambda column: column.index), " or ")
    return Doubt(f"the label is not certain: it may be {in_order}; name it with --label{more}")


def _measurements(column: Column) -> Doubt:
    as_classes = f"--label {option_list([column])} takes them as classes"
    return Doubt(f"{column} holds measurements, not classes: {AVERAGING} predicts them, and {as_classes}")


def _named_ends(columns: list[Column]) -> list[Column]:
    return [end for end in dict.fromkeys([columns[-1], columns[0]]) if is_made_of(end.name, OUTCOME_NAMES)]


def _lacking(columns: list[Column], queries: Table | None) -> Column | None:
    """Return the one column that the queries lack by name, or else the one end that they leave empty."""
    if not (queries and queries.dialect.names and columns[0].dialect.names):
        return None
    own = {
        column: [queries.columns[at] for at in queries.dialect.columns_named(column.name)]
        for column in columns
    }
    lacking = [column for column in columns if not own[column]]
    if not lacking and queries.grid.row_count > 1:
        ends = dict.fromkeys([columns[0], columns[-1]])
        lacking = [end for end in ends if own[end][0].is_empty]
    return lacking[0] if len(lacking) == 1 else None


def _has_rows_without_text(queries: Table | None) -> bool:
    return bool(
        queries and queries.grid.row_count and not any(column.text_count for column in queries.columns)
    )


def _is_nearly_unique(column: Column) -> bool:
    return UNIQUE_ROWS <= column.row_count < 2 * column.distinct_count(column.row_count)


def _class_count(column: Column, min_repeats: int = 0) -> int:
    """Return the number of classes if the column holds integers that could be classes, or else 0.

    Even a tiny table may have three, unless `min_repeats` asks for so many rows a class on average.
    """
    count, rows = column.distinct_count(MANY_CLASSES) if column.is_integer else 0, column.row_count
    is_numbering = column.low in (0, 1) and column.high - column.low + 1 == count <= MANY_CLASSES
    is_likely = count <= min(max(rows // 3, 3), FEW_CLASSES) or (
        is_numbering and count * ROWS_PER_CLASS <= rows
    )
    return count if count > 1 and count * min_repeats <= rows and is_likely else 0


def _may_hold_classes(column: Column) -> bool:
    """Return whether the values could be classes. A leading zero, as in 038.1, marks a number as a code."""
    if column.is_text or _class_count(column) or (column.is_integer and names_any(column.name, CLASS_NAMES)):
        return True
    rows = range(0, column.row_count, column.row_count // BLOCK_ROWS + 1)
    return any(re.match(r"0[0-9]", column.cell(row)) for row in rows)
