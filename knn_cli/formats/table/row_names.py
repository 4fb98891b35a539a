"""Finds the column that names a table's rows in the output. Without one they are numbered from 1."""

from collections.abc import Iterator
from itertools import chain, islice

from knn_cli.formats.table.columns import Column
from knn_cli.formats.table.doubts import Doubt, option_list
from knn_cli.formats.table.options import TableOptions
from knn_cli.formats.table.roles import ColumnSelection, Roles

# Above such a share of distinct values, a column, or a key by name, is taken to number something.
DISTINCTNESS, KEY_DISTINCTNESS = 0.98, 0.5
Naming = tuple[Column | None, list[Doubt]]


def reference_names(roles: Roles, selection: ColumnSelection, options: TableOptions) -> Naming:
    """Return the column that names the neighbours. Where an outcome is predicted, none is ever printed."""
    if selection.id is not None and not roles.outcome:
        return roles.table.columns[selection.id], []
    if roles.outcome or options.no_id:
        return None, []
    texts = (column for column in roles.unused() if selection.may_use(column) and column.is_text)
    return _first_without_repeats(roles, texts, "--id")


def query_names(roles: Roles, reference: Roles, options: TableOptions) -> Naming:
    """Return the column that names the queries. --id and --no-id reach them where they reach nothing else."""
    table, shares_name = roles.table, reference.table.dialect.columns_named
    if options.query_id is not None:
        return table.columns[table.dialect.find(options.query_id, "--query-id")], []
    namesakes = table.dialect.columns_named(options.id) if options.id else []
    if options.id and namesakes and (reference.outcome or not shares_name(options.id)):
        return table.columns[namesakes[0]], []
    texts = (column for column in roles.unused() if not reference.outcome and column.is_text)
    names, doubts = _first_without_repeats(roles, texts, "--query-id")
    if options.no_id:  # the queries keep only names that are theirs alone
        return (names if names and not (reference.outcome or shares_name(names.name)) else None), []
    return names, doubts


def _first_without_repeats(roles: Roles, texts: Iterator[Column], flag: str) -> Naming:
    """Return the first identifier that never repeats, or else the first of the texts if it does not.

    Names are compared as they are written, and none is a missing value. Without any, doubt each column that
    the rows' numbers could be mistaken for. `texts` is lazy, as finding that a column is text reads it all.
    """
    for column in chain(
        roles.identifiers, islice((text for text in texts if text not in roles.identifiers), 1)
    ):
        roles.table.convert_to_words([column])
        if column.words.counts.largest() <= 1:
            return column, []
    return None, [
        Doubt(
            f"the rows would be numbered from 1, which could be mistaken for {column}: "
            f"{flag} {option_list([column])} names them by it, and --no-id numbers them"
        )
        for column in roles.unused()
        if _is_like_row_numbers(column, KEY_DISTINCTNESS if column in roles.identifiers else DISTINCTNESS)
    ]


def _is_like_row_numbers(column: Column, distinctness: float) -> bool:
    """Return whether the column holds integers that seldom repeat, and reach into the rows' own numbers."""
    rows = column.row_count
    if not (column.is_integer and 0 <= column.low <= rows < 2 * column.number_count) or rows == 1:
        return False
    are_row_numbers = column.low == 1 and column.rows_counted_in_order() == rows
    return not are_row_numbers and column.distinct_count(rows) > distinctness * column.number_count
