"""Decides every column's role, in one place. Whatever is not certain is reported to the Diagnostics."""

from dataclasses import dataclass
from typing import NamedTuple

from knn_cli.core.errors import InputError, KnnError, counted
from knn_cli.core.limits import MAX_DIMENSIONS
from knn_cli.formats.table import feature_checks
from knn_cli.formats.table.columns import Column, Table
from knn_cli.formats.table.diagnostics import Diagnostics, option_list
from knn_cli.formats.table.identifiers import identifier_signs, is_identifier, text_identifiers
from knn_cli.formats.table.label_choice import choose_label, choose_target
from knn_cli.formats.table.lat_lon import in_lat_lon_order, named_lat_lon
from knn_cli.formats.table.names import names_key
from knn_cli.formats.table.options import TableOptions


class ColumnSelection(NamedTuple):
    """The indexes of the columns that the options name. Each field is called after its option."""

    label: int | None
    id: int | None
    features: list[int]  # in the order given
    ignore: set[int]
    keep: set[int]

    def trusted(self) -> set[int | None]:
        """Return the columns that the user asked for, which are never set aside."""
        return {*self.features, *self.keep, self.label}

    def may_use(self, index: int) -> bool:
        """Return whether the options leave that column free to be a feature or the outcome."""
        return index not in self.ignore and index != self.id


@dataclass
class Roles:
    """What each column of the reference table is used for. A column that is not listed is not used."""

    outcome: Column | None  # the label or the target, if something is predicted
    features: list[Column]
    identifiers: list[Column]  # the first one names the rows in the output
    empty: list[Column]  # left out because all their values are missing
    is_lat_lon: bool  # whether the features are a latitude and a longitude, in that order


def selected_columns(table: Table, options: TableOptions) -> ColumnSelection:
    """Look up the columns that the options name. Raise KnnError if one is unknown or options clash."""
    dialect = table.dialect
    label = None if options.label is None else dialect.find(options.label, "--label")
    identifier = None
    if options.id is not None and not _is_only_in_queries(table, options.id):
        identifier = dialect.find(options.id, "--id")
    selection = ColumnSelection(
        label=label,
        id=identifier,
        features=dialect.find_all(options.features, "--features"),
        ignore=set(dialect.find_all(options.ignore, "--ignore")),
        keep=set(dialect.find_all(options.keep, "--keep")),
    )
    if selection.label is not None and not selection.may_use(selection.label):
        other = "--id" if selection.label == selection.id else "--ignore"
        raise KnnError(f"{dialect.describe(selection.label)} is both the --label and under {other}")
    return selection


def _is_only_in_queries(table: Table, name: str) -> bool:
    """Return whether --id gives a name that this table lacks, which the query table may still have."""
    return not table.dialect.columns_named(name) and not name.strip().isdecimal()


def _set_aside(
    table: Table, selection: ColumnSelection, needed: int
) -> tuple[list[Column], list[Column], list[Column]]:
    """Return the columns that may be features or the outcome, the identifiers, and the empty columns.

    If fewer than `needed` would be left, only columns that are named like identifiers count as such.
    """
    usable = [column for column in table.columns if selection.may_use(column.index)]
    trusted = selection.trusted()
    free = [column for column in usable if column.index not in trusted]
    empty = [column for column in free if column.missing_count(as_text=False) == table.grid.row_count]
    identifiers = [column for column in free if column not in empty and is_identifier(column)]
    if len(usable) - len(empty) - len(identifiers) < needed:  # a table's only feature is no identifier
        identifiers = [column for column in identifiers if names_key(column.name)]
    dropped = {*empty, *identifiers}
    named = [] if selection.id is None else [table.columns[selection.id]]
    return [column for column in usable if column not in dropped], named + identifiers, empty


def _with_lat_lon(table: Table, selection: ColumnSelection) -> ColumnSelection:
    """Select the columns named like latitude and longitude as the features, unless --features is given."""
    if selection.features:
        return selection
    usable = [
        column
        for column in table.columns
        if selection.may_use(column.index) and column.index != selection.label
    ]
    return selection._replace(features=[column.index for column in named_lat_lon(usable)])


def _choose_features(rest: list[Column], selection: ColumnSelection, *, is_lat_lon: bool) -> list[Column]:
    """Return those columns, or only the selected ones if any are. Raise KnnError if their number is wrong."""
    given = set(selection.features)
    features = [column for column in rest if column.index in given or not given]
    if not 1 <= len(features) <= MAX_DIMENSIONS:
        raise KnnError(f"a table needs 1 to {MAX_DIMENSIONS} features, but has {len(features)}")
    if is_lat_lon and given:
        features.sort(key=lambda column: selection.features.index(column.index))
    return in_lat_lon_order(features, is_selected=bool(given)) if is_lat_lon else features


def _check_features(
    roles: Roles, selection: ColumnSelection, diagnostics: Diagnostics, *, regress: bool
) -> None:
    """Report each feature that is suspect."""
    trusted, is_alone = selection.trusted(), len(roles.features) == 1
    for column in roles.features:
        is_trusted = column.index in trusted
        if cause := _suspicion(
            column, roles.outcome, is_trusted=is_trusted, is_alone=is_alone, regress=regress
        ):
            diagnostics.add_suspect(column, cause)


def _refuse_split_decimals(table: Table) -> None:
    """Raise InputError if two columns of integers may be one column with decimal commas, under its name."""
    dialect = table.dialect
    is_pairs = (
        dialect.separator == "," and dialect.width == 2 and all(column.is_integer for column in table.columns)
    )
    if is_pairs and dialect.title_lines and not dialect.names:
        cause = "this may head one column with decimal commas; write them as points, or drop it with --skip"
        raise InputError(dialect.title_lines[-1], cause)


def roles_without_outcome(
    table: Table, selection: ColumnSelection, diagnostics: Diagnostics, *, is_lat_lon: bool
) -> Roles:
    """Return the roles in a table whose nearest rows are to be listed, so that nothing is predicted.

    A column of text is a feature only if --features or --keep names it.
    """
    _refuse_split_decimals(table)
    selection = _with_lat_lon(table, selection) if is_lat_lon else selection
    rest, identifiers, empty = _set_aside(table, selection, 2 if is_lat_lon else 1)
    trusted = selection.trusted()
    texts = [column for column in rest if column.is_text and column.index not in trusted]
    if not selection.features:
        for column in filter(feature_checks.are_measures, texts):
            diagnostics.add_suspect(column, feature_checks.disguised_numbers(column))
    features = _choose_features(
        [column for column in rest if column not in texts], selection, is_lat_lon=is_lat_lon
    )
    roles = Roles(None, features, identifiers or text_identifiers(texts), empty, is_lat_lon)
    _check_features(roles, selection, diagnostics, regress=False)
    return roles


def roles_with_outcome(
    table: Table,
    selection: ColumnSelection,
    query_table: Table | None,
    diagnostics: Diagnostics,
    *,
    regress: bool,
    is_lat_lon: bool,
) -> Roles:
    """Return the roles in a table with a label or, if `regress`, a target.

    `query_table` holds the queries or the test rows. A column that it lacks is likely to be the outcome.
    """
    selection = _with_lat_lon(table, selection) if is_lat_lon else selection
    rest, identifiers, empty = _set_aside(table, selection, 2)
    trusted = selection.trusted()
    candidates = [column for column in rest if column.index not in selection.features] or rest
    if len(rest) < 2:
        raise KnnError(f"a table needs a label and a feature, but has {counted(len(rest), 'usable column')}")
    if selection.label is not None:
        outcome = table.columns[selection.label]
    else:
        likely = [column for column in candidates if column.index in trusted or not identifier_signs(column)]
        choose = choose_target if regress else choose_label
        outcome = choose(
            candidates if regress else likely or candidates, _lacking_column(rest, query_table), diagnostics
        )
    features = _choose_features(
        [column for column in rest if column is not outcome], selection, is_lat_lon=is_lat_lon
    )
    roles = Roles(outcome, features, identifiers, empty, is_lat_lon)
    _check_outcome(outcome, selection, diagnostics, regress=regress)
    _check_features(roles, selection, diagnostics, regress=regress)
    return roles


def _lacking_column(columns: list[Column], query_table: Table | None) -> Column | None:
    """Return the one column that the query table does not have, or else the one end that it leaves empty.

    Return None if there is no such column or there are several, or if either table has no header.
    """
    if not (query_table and query_table.dialect.names and columns[0].dialect.names):
        return None

    def is_there(name: str) -> bool:
        own = (query_table.columns[index] for index in query_table.dialect.columns_named(name))
        return any(
            column.missing_count(as_text=True) < query_table.grid.row_count or not query_table.grid.row_count
            for column in own
        )

    absent = [column for column in columns if not query_table.dialect.columns_named(column.name)]
    lacking = absent or [column for column in (columns[0], columns[-1]) if not is_there(column.name)]
    return lacking[0] if len(lacking) == 1 and (absent or query_table.grid.row_count > 1) else None


def _check_outcome(
    outcome: Column, selection: ColumnSelection, diagnostics: Diagnostics, *, regress: bool
) -> None:
    """Report stray text among an outcome's numbers, or two labels that were probably meant as one."""
    is_named, keeping = selection.label is not None, f"--keep {option_list([outcome])}"
    if outcome.text_count and (regress or not (outcome.is_text or is_named)):
        if is_named or not outcome.is_text:
            diagnostics.add(
                feature_checks.stray_text(outcome), "" if regress else f"--label {option_list([outcome])}"
            )
    elif outcome.is_text and not outcome.is_kept and (cause := feature_checks.similar_spellings(outcome)):
        diagnostics.add(cause, keeping)


def _suspicion(
    column: Column, outcome: Column | None, *, is_trusted: bool, is_alone: bool, regress: bool
) -> str:
    """Return why that feature is suspect, or an empty string if it is not.

    A kept column is never suspect. One that the user asked for (`is_trusted`), or that is the only feature
    (`is_alone`), is not suspected of being an identifier or of giving the outcome away.
    """
    if column.is_kept:
        return ""
    if column.text_count and not column.is_text:
        return feature_checks.stray_text(column)
    if column.is_text:
        cause = feature_checks.disguised_numbers(column) or (
            "" if is_trusted else feature_checks.too_many_categories(column)
        )
        if cause := cause or feature_checks.similar_spellings(column):
            return cause
    if is_trusted or is_alone:
        return ""
    if signs := identifier_signs(column):
        return f"{column} {signs}, like an identifier"
    if outcome is not None and feature_checks.leaks_target(column, outcome, is_target=regress):
        return f"{column} is the label under another name"
    return ""
