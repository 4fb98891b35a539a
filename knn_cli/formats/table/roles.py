"""Gives each column its role, from an option, its name or its position.

The values say which columns hold text, and may rule a reading out, but never pick the likelier of two. What
they merely make suspect, such as a mixture of text and numbers, is for checks.py, which can only ask.
"""

from enum import Enum
from typing import NamedTuple

from knn_cli.core.errors import KnnError, counted
from knn_cli.core.limits import MAX_DIMENSIONS
from knn_cli.formats.table.columns import Column, Table
from knn_cli.formats.table.doubts import Doubt
from knn_cli.formats.table.label_choice import choose_label, choose_target, empty_rivals
from knn_cli.formats.table.lat_lon import in_lat_lon_order, lat_lon_by_name, refuse_longitude_first
from knn_cli.formats.table.names import names_key, names_row_number
from knn_cli.formats.table.options import TableOptions

MIN_COUNTED_ROWS = 5  # a first column that counts fewer rows is asked about


class OutcomeKind(Enum):
    """What one column of the reference table holds, to be predicted."""

    NONE = "none"
    LABEL = "label"
    TARGET = "target"


class TableUse(NamedTuple):
    """What a command does with its tables."""

    outcome_kind: OutcomeKind
    is_lat_lon: bool = False  # whether the metric measures a latitude and a longitude
    is_metric_given: bool = True
    is_test: bool = False  # whether the queries are scored, and so need rows and outcomes
    prints_names: bool = False  # whether the output names each query, and in a list of points each neighbour
    keeps_every_query: bool = False  # whether a query that --missing drops still gets its line
    joins: bool = False  # whether the output has the rows' other columns
    needs_one_hot: bool = False  # whether every category needs an axis of its own, however many there are


class ColumnSelection(NamedTuple):
    """The indexes of the reference columns that the options name. Each field is called after its option."""

    label: int | None
    id: int | None
    features: list[int]  # in the order given
    ignore: set[int]
    within: int | None
    group: int | None

    def may_use(self, column: Column) -> bool:
        """Return whether the options leave that column free to be a feature or the outcome."""
        return column.index not in self.ignore and column.index not in (self.id, self.within, self.group)


class Roles(NamedTuple):
    """What each column of one table is used for. A query table's features line up with the reference's."""

    table: Table
    features: list[Column]
    outcome: Column | None  # the label or the target, if the table has one
    identifiers: list[Column]  # which are no features, and may name the rows
    scope: Column | None = None  # that of --within
    subject: Column | None = None  # that of --group

    def groupings(self) -> list[Column]:
        """Return those of the scope and the subject that the table has."""
        return [column for column in (self.scope, self.subject) if column]

    def used(self) -> list[Column]:
        """Return the outcome, if there is one, and the features."""
        return [self.outcome, *self.features] if self.outcome else self.features

    def unused(self) -> list[Column]:
        """Return the columns that are neither those nor groupings, the identifiers among them."""
        used = {*self.used(), *self.groupings()}
        return [column for column in self.table.columns if column not in used]


def select_columns(table: Table, options: TableOptions) -> ColumnSelection:
    """Look up the columns that the options name, and keep those of --keep. Raise KnnError if that fails."""
    dialect, identifier = table.dialect, None
    # A name that this table lacks may be the query table's.
    if options.id is not None and (dialect.columns_named(options.id) or options.id.strip().isdecimal()):
        identifier = dialect.find(options.id, "--id")
    label, within, group = (
        None if text is None else dialect.find(text, flag)
        for flag, text in [
            ("--label", options.label),
            ("--within", options.within),
            ("--group", options.group),
        ]
    )
    ignore = set(dialect.find_all(options.ignore, "--ignore"))
    set_aside = dict.fromkeys(ignore, "--ignore") | {identifier: "--id", within: "--within", group: "--group"}
    if label is not None and label in set_aside:
        raise KnnError(f"{dialect.describe(label)} is both the --label and under {set_aside[label]}")
    if within is not None and within == group:
        raise KnnError(
            f"{dialect.describe(within)} is under both --within and --group, which leaves no neighbour"
        )
    table.keep(dialect.find_all(options.keep, "--keep"))
    features = dialect.find_all(options.features, "--features")
    return ColumnSelection(label, identifier, features, ignore, within, group)


def is_key(column: Column) -> bool:
    """Return whether the header calls the column a key, or a first column a row number or nothing at all."""
    return names_key(column.name) or (
        bool(column.dialect.names) and not column.index and names_row_number(column.name)
    )


def decide_roles(
    table: Table, selection: ColumnSelection, queries: Table | None, use: TableUse
) -> tuple[Roles, list[Doubt]]:
    """Return the reference table's roles, and any doubt about the outcome. `queries` may point to that."""
    has_outcome = use.outcome_kind is not OutcomeKind.NONE
    outcome = None if selection.label is None else table.columns[selection.label]
    rest = [column for column in table.columns if selection.may_use(column) and column is not outcome]
    usable = {column.index: column for column in rest}
    features = [usable[index] for index in selection.features if index in usable]
    if selection.features and not features:
        raise KnnError("--features names only columns that other options set aside")
    if use.is_lat_lon and table.dialect.names and not features:
        features = lat_lon_by_name(rest, "--features")
    elif use.is_lat_lon and not features:
        refuse_longitude_first(table, "--features")
    is_settled, taken = bool(features), set(features)
    empty = {
        column for column in rest if column.is_empty and not (column.is_kept or table.dialect.is_array)
    } - taken
    rest = [column for column in rest if column not in taken and column not in empty]
    needed = (0 if is_settled else 1) + (1 if has_outcome and not outcome else 0)
    identifiers = _identifiers(rest, needed, has_outcome=has_outcome)
    rest = [column for column in rest if column not in identifiers]

    doubts: list[Doubt] = []
    if has_outcome and not outcome:
        if len(rest) + len(features) < 2:
            found = counted(len(rest) + len(features), "usable column")
            raise KnnError(f"a table needs a label and a feature, but has {found}")
        choose = choose_target if use.outcome_kind is OutcomeKind.TARGET else choose_label
        outcome, doubts = choose(rest or sorted(features, key=lambda column: column.index), queries)
        doubts = doubts or empty_rivals(outcome, empty, queries)
    if not is_settled:
        # Where nothing is predicted, text describes the rows, and is measured only on request.
        features = [column for column in rest if has_outcome or column.is_kept or not column.is_text]
    features = [column for column in features if column is not outcome]
    if use.is_lat_lon:
        features = in_lat_lon_order(features, "--features")
    elif 1 <= len(features) <= MAX_DIMENSIONS:
        features.sort(key=lambda column: column.index)
    else:
        raise KnnError(f"a table needs 1 to {MAX_DIMENSIONS} features, but has {len(features)}")
    named = [] if selection.id is None else [table.columns[selection.id]]
    scope, subject = (None if at is None else table.columns[at] for at in (selection.within, selection.group))
    return Roles(table, features, outcome, named + identifiers, scope, subject), doubts


def _identifiers(columns: list[Column], needed: int, *, has_outcome: bool) -> list[Column]:
    """Return the identifiers among the columns. Position counts only if `needed` other columns remain."""
    free = [column for column in columns if not (column.is_kept or column.dialect.is_array)]
    keys = [column for column in free if names_key(column.name)]
    if not free or free[0].index or free[0] in keys or len(columns) - len(keys) <= needed:
        return keys
    first = free[0]
    is_bare = has_outcome and not first.dialect.names
    counts_rows = is_bare and MIN_COUNTED_ROWS <= first.rows_counted_in_order() == first.row_count
    return [first, *keys] if is_key(first) or counts_rows else keys
