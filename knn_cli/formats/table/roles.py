"""Decides every column's role, in one place. What is not certain goes to the doubts."""

from dataclasses import dataclass
from typing import NamedTuple

from knn_cli.core.errors import InputError, KnnError, counted
from knn_cli.core.limits import MAX_DIMENSIONS
from knn_cli.formats.table import feature_checks
from knn_cli.formats.table.columns import Column, Table
from knn_cli.formats.table.diagnostics import Diagnostics, option_list
from knn_cli.formats.table.identifiers import identifier_signs, is_identifier, row_titles
from knn_cli.formats.table.label_choice import choose_label, choose_target
from knn_cli.formats.table.lat_lon import in_lat_lon_order, named_lat_lon
from knn_cli.formats.table.names import names_key
from knn_cli.formats.table.options import TableOptions


class ColumnSelection(NamedTuple):
    """The columns that the options name, by number."""

    label: int | None
    id: int | None
    features: list[int]  # in the order given
    ignore: set[int]
    keep: set[int]

    def trusted(self) -> set[int | None]:
        return {*self.features, *self.keep, self.label}

    def may_use(self, number: int) -> bool:
        return number not in self.ignore and number != self.id


@dataclass
class Roles:
    """With `is_lat_lon`, the features are a latitude and a longitude."""

    label: Column | None
    features: list[Column]
    identifiers: list[Column]
    empty: list[Column]
    is_lat_lon: bool


def selected_columns(table: Table, options: TableOptions) -> ColumnSelection:
    dialect = table.dialect
    selection = ColumnSelection(
        None if options.label is None else dialect.find(options.label, "--label"),
        None
        if options.id is None or _is_only_in_queries(table, options.id)
        else dialect.find(options.id, "--id"),
        dialect.find_all(options.features, "--features"),
        set(dialect.find_all(options.ignore, "--ignore")),
        set(dialect.find_all(options.keep, "--keep")),
    )
    if selection.label is not None and not selection.may_use(selection.label):
        other = "--id" if selection.label == selection.id else "--ignore"
        raise KnnError(f"{dialect.describe(selection.label)} is both the --label and under {other}")
    return selection


def _is_only_in_queries(table: Table, name: str) -> bool:
    return not table.dialect.columns_named(name) and not name.strip().isdecimal()


def _set_aside(
    table: Table, selection: ColumnSelection, needed: int
) -> tuple[list[Column], list[Column], list[Column]]:
    """The columns in play, the identifiers, and the empty ones."""
    usable = [column for column in table.columns if selection.may_use(column.number)]
    trusted = selection.trusted()
    free = [column for column in usable if column.number not in trusted]
    empty = [column for column in free if column.gaps(False) == table.grid.rows]
    identifiers = [column for column in free if column not in empty and is_identifier(column)]
    if len(usable) - len(empty) - len(identifiers) < needed:  # a table's only feature is no identifier
        identifiers = [column for column in identifiers if names_key(column.name)]
    dropped, named = {*empty, *identifiers}, [] if selection.id is None else [table.columns[selection.id]]
    return [column for column in usable if column not in dropped], named + identifiers, empty


def _with_lat_lon(table: Table, selection: ColumnSelection) -> ColumnSelection:
    """Columns with such names count as given."""
    usable = [
        column
        for column in table.columns
        if selection.may_use(column.number) and column.number != selection.label
    ]
    return (
        selection
        if selection.features
        else selection._replace(features=[column.number for column in named_lat_lon(usable)])
    )


def _features(rest: list[Column], selection: ColumnSelection, is_lat_lon: bool) -> list[Column]:
    given = set(selection.features)
    features = [column for column in rest if column.number in given or not given]
    if not 1 <= len(features) <= MAX_DIMENSIONS:
        raise KnnError(f"a table needs 1 to {MAX_DIMENSIONS} features, but has {len(features)}")
    if is_lat_lon and given:
        features.sort(key=lambda column: selection.features.index(column.number))
    return in_lat_lon_order(features, bool(given)) if is_lat_lon else features


def _check_features(
    roles: Roles, selection: ColumnSelection, regress: bool, diagnostics: Diagnostics
) -> None:
    trusted, is_alone = selection.trusted(), len(roles.features) == 1
    for column in roles.features:
        if cause := _suspicion(column, column.number in trusted, roles.label, regress, is_alone):
            diagnostics.about(column, cause)


def _refuse_split_decimals(table: Table) -> None:
    """Raise InputError if two columns of integers may be one column with decimal commas, under its name."""
    dialect = table.dialect
    is_pairs = (
        dialect.separator == "," and dialect.width == 2 and all(column.is_integer for column in table.columns)
    )
    if is_pairs and dialect.title_lines and not dialect.names:
        cause = "this may head one column with decimal commas; write them as points, or drop it with --skip"
        raise InputError(dialect.title_lines[-1], cause)


def point_roles(
    table: Table, selection: ColumnSelection, is_lat_lon: bool, diagnostics: Diagnostics
) -> Roles:
    """Of a table without a label. Its text is no feature unless it is named."""
    _refuse_split_decimals(table)
    selection = _with_lat_lon(table, selection) if is_lat_lon else selection
    rest, identifiers, empty = _set_aside(table, selection, 1 + is_lat_lon)
    trusted = selection.trusted()
    texts = [column for column in rest if column.is_text and column.number not in trusted]
    for column in [] if selection.features else texts:
        if feature_checks.are_measures(column):
            diagnostics.about(column, feature_checks.disguised_numbers(column))
    features = _features([column for column in rest if column not in texts], selection, is_lat_lon)
    roles = Roles(None, features, identifiers or row_titles(texts), empty, is_lat_lon)
    _check_features(roles, selection, False, diagnostics)
    return roles


def decide_roles(
    table: Table,
    selection: ColumnSelection,
    query_table: Table | None,
    regress: bool,
    is_lat_lon: bool,
    diagnostics: Diagnostics,
) -> Roles:
    """`query_table` holds the queries, or the test rows."""
    selection = _with_lat_lon(table, selection) if is_lat_lon else selection
    rest, identifiers, empty = _set_aside(table, selection, 2)
    trusted = selection.trusted()
    candidates = [column for column in rest if column.number not in selection.features] or rest
    if len(rest) < 2:
        raise KnnError(f"a table needs a label and a feature, but has {counted(len(rest), 'usable column')}")
    if selection.label is not None:
        label = table.columns[selection.label]
    else:
        likely = [column for column in candidates if column.number in trusted or not identifier_signs(column)]
        choose = choose_target if regress else choose_label
        label = choose(
            candidates if regress else likely or candidates, _lacking(rest, query_table), diagnostics
        )
    features = _features([column for column in rest if column is not label], selection, is_lat_lon)
    roles = Roles(label, features, identifiers, empty, is_lat_lon)
    _check_label(label, selection, regress, diagnostics)
    _check_features(roles, selection, regress, diagnostics)
    return roles


def _lacking(columns: list[Column], query_table: Table | None) -> Column | None:
    """The one column that the companion does not have, or has empty."""
    if not (query_table and query_table.dialect.names and columns[0].dialect.names):
        return None

    def is_there(name: str) -> bool:
        own = (query_table.columns[number] for number in query_table.dialect.columns_named(name))
        return any(column.gaps(True) < query_table.grid.rows or not query_table.grid.rows for column in own)

    absent = [column for column in columns if not query_table.dialect.columns_named(column.name)]
    lacking = absent or [column for column in (columns[0], columns[-1]) if not is_there(column.name)]
    return lacking[0] if len(lacking) == 1 and (absent or query_table.grid.rows > 1) else None


def _check_label(label: Column, selection: ColumnSelection, regress: bool, diagnostics: Diagnostics) -> None:
    is_named, keeping = selection.label is not None, f"--keep {option_list([label])}"
    if label.stray_words and (regress or not (label.is_text or is_named)):
        if is_named or not label.is_text:
            diagnostics.add(
                feature_checks.stray_word(label), "" if regress else f"--label {option_list([label])}"
            )
    elif label.is_text and not label.kept and (cause := feature_checks.near_misses(label)):
        diagnostics.add(cause, keeping)


def _suspicion(column: Column, is_trusted: bool, label: Column | None, regress: bool, is_alone: bool) -> str:
    if column.kept:
        return ""
    if column.stray_words and not column.is_text:
        return feature_checks.stray_word(column)
    if column.is_text:
        cause = feature_checks.disguised_numbers(column) or (
            "" if is_trusted else feature_checks.uniqueness(column)
        )
        if cause := cause or feature_checks.near_misses(column):
            return cause
    if is_trusted or is_alone:
        return ""
    if signs := identifier_signs(column):
        return f"{column} {signs}, like an identifier"
    leaks_target = label is not None and feature_checks.leaks_target(column, label, regress)
    return f"{column} is the label under another name" * leaks_target
