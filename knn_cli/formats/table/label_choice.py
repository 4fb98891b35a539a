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
UNIQUE_ROWS = 20  # from so many rows on, the text of a label must repeat
AVERAGING = "--regress (or `knn regress`)"


def choose_target(columns: list[Column], queries: Table | None) -> tuple[Column, list[Doubt]]:
    """Return the column to average: the one that the queries lack, else an end so named, else the last."""
    named = [column for column in _named_ends(columns) if not column.is_text]
    lacking = _lacking(columns, queries)
    target = lacking or next(iter(named), columns[-1])
    if target.is_text or (target.is_constant and target.row_count > 1 and not lacking):
        state = "holds text" if target.is_text else "is constant"
        return target, [Doubt(f"{target} {state}, so it is no target; name one with --label")]
    return target, []


def choose_label(columns: list[Column], queries: Table | None) -> tuple[Column, list[Doubt]]:
    """Return the column to vote on, of those candidates. If there are doubts, it is only a stand-in."""
    first, last, named = columns[0], columns[-1], _named_ends(columns)
    if lacking := _lacking(columns, queries):
        named = [lacking]
    texts = [column for column in columns if column.is_text and not _is_nearly_unique(column)]
    varied_texts = [column for column in texts if not column.is_constant]
    first_classes, last_classes = _class_count(first), _class_count(last, min_repeats=2 if texts else 0)
    if named:
        candidates, is_certain = named, len(named) == 1 and not named[0].is_constant
        if is_certain and not _may_hold_classes(named[0]):
            return named[0], [_measurements(named[0])]
    elif texts:
        candidates = [
            *(end for end, count in ((last, last_classes), (first, first_classes)) if count),
            *texts,
        ]
        # Text cannot be a feature if the queries have none.
        is_certain = len(varied_texts) == 1 and (not last_classes or _has_rows_without_text(queries))
        is_certain = is_certain and (varied_texts[0] is last or not varied_texts[0].starts_with_numbers)
        candidates = varied_texts if is_certain else candidates
    else:
        candidates = [end for end, count in ((last, last_classes), (first, first_classes)) if count]
        # A column that is last only once identifiers are set aside has no better claim than the first.
        margin = 0 if last.index == last.dialect.width - 1 else 1
        is_certain = bool(last_classes) and (first is last or not 0 < first_classes < last_classes + margin)
    if is_certain:
        return candidates[0], []
    if not candidates and not (last.is_text or last.is_constant):
        return last, [_measurements(last)]
    candidates = sorted({*candidates}, key=lambda column: column.index) or [last]
    cause = f"the label is not certain: it may be {listed(candidates, ' or ')}; name it with --label"
    if not (named or last.is_text or last_classes or last.is_constant):
        cause += f", or predict the measurements in {last} with {AVERAGING}"
    return candidates[0], [Doubt(cause)]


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
        lacking = [end for end in ends if not (own[end][0].number_count or own[end][0].text_count)]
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
