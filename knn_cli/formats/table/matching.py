"""Finds the reference table's columns in a table of queries."""

from knn_cli.core.errors import InputError, KnnError, counted, quoted
from knn_cli.formats.table.columns import Column, Table
from knn_cli.formats.table.doubts import listed, option_list
from knn_cli.formats.table.lat_lon import in_lat_lon_order, lat_lon_by_name, refuse_longitude_first
from knn_cli.formats.table.options import TableOptions
from knn_cli.formats.table.roles import ColumnSelection, Roles, TableUse, is_key


def query_roles(
    reference: Roles, selection: ColumnSelection, table: Table, options: TableOptions, use: TableUse
) -> Roles:
    """Return the roles of the query table's columns. Raise KnnError if one that is needed is not there.

    Columns go by name if both tables have a header, and otherwise by position. The features may instead be
    named by --query-features, or be the query table's own latitude and longitude.
    """
    outcome = reference.outcome if use.is_test else None
    own = _own_features(reference, selection, table, options, use)
    if options.query_within is not None and reference.scope:
        own_scope = {
            reference.scope: table.columns[table.dialect.find(options.query_within, "--query-within")]
        }
    else:
        own_scope = {}
    needed = [column for column in (*reference.features, outcome) if column and column not in own]
    names, query_names = reference.table.dialect.names, table.dialect.names
    if names and query_names and names != query_names:
        matched = _by_name(reference.table, needed, table)
    elif own and len(table.columns) != len(reference.table.columns):
        others = [column for column in table.columns if column not in (own | own_scope).values()]
        if outcome and len(others) != 1:
            raise KnnError("the label's column is not certain; give both tables a header")
        matched = {outcome: others[0]} if outcome else {}
    else:
        matched = _by_position(reference, needed, table)
    matched |= own | own_scope
    scope = reference.scope and _grouping(reference.scope, matched, "; --query-within names it here")
    subject = reference.subject and _grouping(reference.subject, matched, ", and --group needs it here too")
    features = [matched[column].read_as(column) for column in reference.features]
    keys = [matched[column] for column in reference.identifiers if column in matched]
    keys += filter(is_key, table.columns)
    identifiers = [column for column in dict.fromkeys(keys) if column not in (*features, scope, subject)]
    return Roles(table, features, outcome and matched[outcome].read_as(outcome), identifiers, scope, subject)


def _grouping(column: Column, matched: dict[Column, Column], advice: str) -> Column:
    """Return the queries' column for the reference table's scope or subject, or raise KnnError."""
    if column not in matched:
        raise KnnError(f"the other table's {column} is missing{advice}")
    return matched[column].read_as(column)


def _own_features(
    reference: Roles, selection: ColumnSelection, table: Table, options: TableOptions, use: TableUse
) -> dict[Column, Column]:
    """Map the features to query columns of other names, if the option or the metric calls for that."""
    features, flag = reference.features, "--query-features"
    own = [table.columns[index] for index in table.dialect.find_all(options.query_features, flag)]
    if use.is_lat_lon:
        has_same_names = all(column.name and table.dialect.columns_named(column.name) for column in features)
        if not own and table.dialect.names and not has_same_names:
            own = lat_lon_by_name(table.columns, flag)
        elif not (own or table.dialect.names or (selection.features and not reference.table.dialect.names)):
            refuse_longitude_first(table, flag)
        return dict(zip(features, in_lat_lon_order(own, flag), strict=True)) if own else {}
    if not own:
        return {}
    if len(own) != len(features):
        raise KnnError(f"{flag} names {counted(len(own), 'column')}, but the features are {listed(features)}")
    if selection.features:
        features = sorted(features, key=lambda column: selection.features.index(column.index))
    return dict(zip(features, own, strict=True))


def _by_name(reference: Table, needed: list[Column], table: Table) -> dict[Column, Column]:
    """Map each reference column to the query column of that name. The `needed` ones must have just one."""
    found = {column: table.dialect.columns_named(column.name) for column in reference.columns}
    for column in needed:
        if len(found[column]) > 1 or len(reference.dialect.columns_named(column.name)) > 1:
            cause = f"the column {quoted(column.name)} is repeated, so columns cannot be matched"
            raise InputError(table.dialect.header_line, cause)
    if absent := [column for column in needed if not found[column]]:
        names = listed([quoted(column.name) for column in absent])
        cause = (
            f"the column {names} of {reference.name} is missing; "
            f"--query-features names the features here, or --ignore {option_list(absent)} does without"
        )
        raise InputError(table.dialect.header_line, cause)
    return {column: table.columns[indexes[0]] for column, indexes in found.items() if len(indexes) == 1}


def _by_position(reference: Roles, needed: list[Column], table: Table) -> dict[Column, Column]:
    """Match all the columns, all but the outcome, or those that are needed, with the outcome or the names."""
    everything, outcome = reference.table.columns, reference.outcome
    layouts = [everything, [column for column in everything if column is not outcome]]
    names = [*reference.identifiers, *(column for column in everything if column.is_text)]
    for extra in ([], [outcome] if outcome else names[:1]):
        layout = {*reference.features, *reference.groupings(), *extra}
        layouts.append(sorted(layout, key=lambda column: column.index))
    for columns in layouts:
        if len(columns) == len(table.columns) and set(needed) <= set(columns):
            return dict(zip(columns, table.columns, strict=True))
    expected = counted(len(everything), "column")
    if outcome and outcome not in needed:
        expected += f", or {len(everything) - 1} without the label"
    line = table.grid.line_numbers.line_of(0) if table.grid.row_count else table.dialect.header_line
    cause = f"expected {expected}, as in {reference.table.name}; found {len(table.columns)}"
    raise InputError(line, f"{cause} (--query-features names the features here)")
