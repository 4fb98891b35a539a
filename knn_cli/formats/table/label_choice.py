"""Chooses the column to predict when --label is not given. A choice that would be a guess is reported."""

from knn_cli.formats.table.columns import Column
from knn_cli.formats.table.diagnostics import Diagnostics, option_list
from knn_cli.formats.table.names import names_classes, names_label

FEW_CLASSES = 30
# More classes than a few are believed only if they are numbered consecutively, with some rows each.
MANY_CLASSES, ROWS_PER_CLASS = 1000, 5
UNIQUE_ROWS = 20  # from so many rows on, the text of a label must repeat
MAX_OFFERED = 6  # columns in the question


def class_count(column: Column, min_repeats: int = 0) -> int | None:
    """Return the number of classes if the column holds integers that could be classes, or else None.

    Even a tiny table may have three, unless `min_repeats` asks for so many rows a class on average.
    """
    if not column.is_integer:
        return None
    classes, rows = column.distinct_numbers(MANY_CLASSES), column.grid.row_count
    if len(classes) < 2 or len(classes) * min_repeats > rows:
        return None
    is_numbering = min(classes) in (0, 1) and max(classes) - min(classes) + 1 == len(classes) <= MANY_CLASSES
    is_few = len(classes) <= min(max(rows // 3, 3), FEW_CLASSES)
    return len(classes) if is_few or (is_numbering and len(classes) * ROWS_PER_CLASS <= rows) else None


def _holds_classes(column: Column) -> bool:
    """Return whether the column's values could be classes, as opposed to measurements."""
    is_named_so = names_classes(column.name) and column.is_integer
    return column.is_text or is_named_so or class_count(column) is not None or column.has_padded_numbers()


def _named_ends(columns: list[Column]) -> list[Column]:
    """Return those of the last and the first column that are named like an outcome and are not constant.

    Beside a column named x, one named y is a coordinate, and does not count.
    """
    has_x = any(column.name.casefold() == "x" for column in columns)
    ends = dict.fromkeys([columns[-1], columns[0]])
    named = [end for end in ends if names_label(end.name) and not (has_x and end.name.casefold() == "y")]
    return [column for column in named if not column.is_constant]


def choose_target(columns: list[Column], lacking: Column | None, diagnostics: Diagnostics) -> Column:
    """Return the column to average: the one that the queries lack, else an end so named, else the last.

    `lacking` is the column that the queries lack, if there is just one. A choice that holds text or is
    constant is reported, and another is returned so that the remaining checks can go on.
    """
    named = [column for column in _named_ends(columns) if not column.is_text]
    target = lacking or next(iter(named), columns[-1])
    if target.is_text or (target.is_constant and target.grid.row_count > 1 and target is not lacking):
        others = [column for column in columns if not (column.is_text or column.is_constant)]
        state = "holds text" if target.is_text else "is constant"
        diagnostics.add(
            f"{target} {state}, so it is no target", f"--label {option_list(others[-1:])}" if others else ""
        )
        return others[-1] if others else target
    return target


def choose_label(columns: list[Column], lacking: Column | None, diagnostics: Diagnostics) -> Column:
    """Return the column to vote on, out of those candidates, which are in the table's order.

    `lacking` is the column that the queries lack, if there is just one. If the choice is not certain, that
    is reported, and the likeliest column is returned so that the other columns can be checked too.
    """
    first, last, named = columns[0], columns[-1], _named_ends(columns)
    pointed_at = named[0] if len(named) == 1 else None
    if lacking and not lacking.is_constant:
        pointed_at = lacking
    if pointed_at:
        return pointed_at if _holds_classes(pointed_at) else _report_measurements(pointed_at, [], diagnostics)
    texts = [column for column in columns if _is_categorical(column)]
    last_classes = class_count(last, min_repeats=2 if texts else 0)
    first_classes = class_count(first) if first is not last else None
    # A column that is last only once identifiers are set aside has no better claim than the first.
    is_very_last = last.index == last.dialect.width - 1
    first_rivals = bool(first_classes and last_classes and first_classes < last_classes + (not is_very_last))
    if not named and len(texts) == 1 and not last_classes:
        return texts[0]
    if not named and not texts and last_classes and not first_rivals:
        return last
    first_leads = first_rivals or (first in texts and last not in texts and last_classes != 2)
    classed = {first: first_classes, last: last_classes}
    ends = [end for end in ((first, last) if first_leads else (last, first)) if end in texts or classed[end]]
    offered = list(dict.fromkeys([*named, *ends, *texts]))
    if not (last.is_text or last_classes or last.is_constant):
        return _report_measurements(last, offered, diagnostics)
    _ask_for_label(offered or [last], diagnostics)
    return (offered or [last])[0]


def _is_categorical(column: Column) -> bool:
    """Return whether the column holds text that varies and repeats. In a short table it need not repeat."""
    rows = column.grid.row_count
    return (
        column.is_text
        and not column.is_constant
        and (rows < UNIQUE_ROWS or 2 * column.distinct_count(rows) <= rows)
    )


def _ask_for_label(offered: list[Column], diagnostics: Diagnostics, more: str = "") -> None:
    """Report that the label may be any of those columns, and suggest the first. `more` ends the sentence."""
    options = " or ".join(map(str, offered[:MAX_OFFERED]))
    if len(offered) > MAX_OFFERED:
        options += " or another"
    diagnostics.add(
        f"the label is not certain: it may be {options}{more}", f"--label {option_list(offered[:1])}"
    )


def _report_measurements(column: Column, others: list[Column], diagnostics: Diagnostics) -> Column:
    """Report that the column holds measurements and not classes, and return the likeliest label.

    That is the first of the `others` that could be the label, or the column itself if there are none.
    """
    averaging = "--regress (or `knn regress`)"
    if others:
        _ask_for_label(
            others, diagnostics, f", unless {averaging} is to predict the measurements in {column}"
        )
        return others[0]
    as_classes = f"--label {option_list([column])} takes them as classes"
    diagnostics.add(f"{column} holds measurements, not classes: {averaging} predicts them, and {as_classes}")
    return column
