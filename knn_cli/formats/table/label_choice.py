"""Which column is to be predicted. Where that would be a guess, it is a doubt."""

from knn_cli.formats.table.columns import Column
from knn_cli.formats.table.diagnostics import Diagnostics, option_list
from knn_cli.formats.table.names import names_classes, names_label

FEW_CLASSES = 30
# More classes than a few are believed only if they are numbered without a gap, with some rows each.
MANY_CLASSES, ROWS_PER_CLASS = 1000, 5
UNIQUE_ROWS = 20
MOST_OFFERED = 6


def class_count(column: Column, least_repeats: int = 0) -> int | None:
    """For integers that may be classes. Even a tiny table may have three, unless they must repeat."""
    if not column.is_integer:
        return None
    classes, rows = column.numbers(MANY_CLASSES), column.grid.rows
    if len(classes) < 2 or len(classes) * least_repeats > rows:
        return None
    is_numbering = min(classes) in (0, 1) and max(classes) - min(classes) + 1 == len(classes) <= MANY_CLASSES
    is_few = len(classes) <= min(max(rows // 3, 3), FEW_CLASSES)
    return len(classes) if is_few or (is_numbering and len(classes) * ROWS_PER_CLASS <= rows) else None


def _holds_classes(column: Column) -> bool:
    is_named_so = names_classes(column.name) and column.is_integer
    return column.is_text or is_named_so or class_count(column) is not None or column.has_padded_numbers()


def _named_ends(columns: list[Column]) -> list[Column]:
    """Beside a column named x, one named y is a coordinate."""
    has_x = any(column.name.casefold() == "x" for column in columns)
    ends = dict.fromkeys([columns[-1], columns[0]])
    named = [end for end in ends if names_label(end.name) and not (has_x and end.name.casefold() == "y")]
    return [column for column in named if not column.is_constant]


def choose_target(columns: list[Column], lacking: Column | None, diagnostics: Diagnostics) -> Column:
    """`lacking` is the one column that the queries lack, if there is just one."""
    named = [column for column in _named_ends(columns) if not column.is_text]
    target = lacking or next(iter(named), columns[-1])
    if target.is_text or (target.is_constant and target.grid.rows > 1 and target is not lacking):
        others = [column for column in columns if not (column.is_text or column.is_constant)]
        state = "holds text" if target.is_text else "is constant"
        diagnostics.add(
            f"{target} {state}, so it is no target", f"--label {option_list(others[-1:])}" if others else ""
        )
        return others[-1] if others else target
    return target


def choose_label(columns: list[Column], lacking: Column | None, diagnostics: Diagnostics) -> Column:
    """Of those, in their order. In doubt, the likeliest, so that the other columns can be judged too."""
    first, last, named = columns[0], columns[-1], _named_ends(columns)
    pointed_at = lacking if lacking and not lacking.is_constant else named[0] if len(named) == 1 else None
    if pointed_at:
        return pointed_at if _holds_classes(pointed_at) else _measurement(pointed_at, [], diagnostics)
    texts = [column for column in columns if _is_categorical(column)]
    last_classes = class_count(last, least_repeats=2 if texts else 0)
    first_classes = class_count(first) if first is not last else None
    # A column that is last only once identifiers are set aside has no better claim than the first.
    is_very_last = last.number == last.dialect.width - 1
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
        return _measurement(last, offered, diagnostics)
    _ask(offered or [last], diagnostics)
    return (offered or [last])[0]


def _is_categorical(column: Column) -> bool:
    """Text that repeats. A short table may well have a class a row."""
    rows = column.grid.rows
    return (
        column.is_text
        and not column.is_constant
        and (rows < UNIQUE_ROWS or 2 * column.distinct(rows) <= rows)
    )


def _ask(offered: list[Column], diagnostics: Diagnostics, more: str = "") -> None:
    options = " or ".join(map(str, offered[:MOST_OFFERED])) + " or another" * (len(offered) > MOST_OFFERED)
    diagnostics.add(
        f"the label is not certain: it may be {options}{more}", f"--label {option_list(offered[:1])}"
    )


def _measurement(column: Column, others: list[Column], diagnostics: Diagnostics) -> Column:
    averaging = "--regress (or `knn regress`)"
    if others:
        _ask(others, diagnostics, f", unless {averaging} is to predict the measurements in {column}")
        return others[0]
    as_classes = f"--label {option_list([column])} takes them as classes"
    diagnostics.add(f"{column} holds measurements, not classes: {averaging} predicts them, and {as_classes}")
    return column
