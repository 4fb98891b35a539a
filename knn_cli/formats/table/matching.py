"""Finds the reference table's columns in a table of queries."""

from knn_cli.core.errors import InputError, KnnError, counted, quoted
from knn_cli.formats.table.columns import Column, Table
from knn_cli.formats.table.diagnostics import MAX_SHOWN, option_list
from knn_cli.formats.table.identifiers import text_identifiers
from knn_cli.formats.table.lat_lon import named_lat_lon
from knn_cli.formats.table.names import names_key
from knn_cli.formats.table.roles import Roles


def match_columns(
    table: Table, roles: Roles, needed: list[Column], query_table: Table
) -> dict[Column, Column]:
    """Map the reference table's columns to the query table's. Raise InputError if a `needed` one is absent.

    Columns are matched by name if both tables have a header, and otherwise by position. A latitude and a
    longitude may go by other names in the query table.
    """
    names, query_names = table.dialect.names, query_table.dialect.names
    if roles.is_lat_lon and names != query_names and (lat_lon := named_lat_lon(query_table.columns)):
        rest = [column for column in needed if column not in roles.features]
        own = [column for column in query_table.columns if column not in lat_lon]
        matched = _by_name(table, rest, query_table) if names else dict(zip(rest, own[-1:], strict=False))
        if set(rest) <= set(matched) and (names or len(own) == 1 or not rest):
            return matched | dict(zip(roles.features, lat_lon, strict=True))
    if names and query_names and names != query_names:
        return _by_name(table, needed, query_table)
    # By position: the queries may have all columns, all but the outcome, the features alone, or the features
    # with the outcome or the identifier.
    everything = table.columns
    layouts = [everything, [column for column in everything if column is not roles.outcome]]
    for extra in ([], [roles.outcome] if roles.outcome else roles.identifiers[:1]):
        layouts.append(sorted([*roles.features, *extra], key=lambda column: column.index))
    for layout in layouts:
        if len(layout) == query_table.dialect.width and set(needed) <= set(layout):
            return dict(zip(layout, query_table.columns, strict=True))
    expected = counted(len(everything), "column")
    if roles.outcome and roles.outcome not in needed:
        expected += f", or {len(everything) - 1} without the label"
    line = (
        query_table.grid.line_numbers.line_of(0)
        if query_table.grid.row_count
        else query_table.dialect.header_line
    )
    table_noun = "training" if roles.outcome else "first"
    raise InputError(
        line, f"expected {expected}, as in the {table_noun} table; found {query_table.dialect.width}"
    )


def _by_name(table: Table, needed: list[Column], query_table: Table) -> dict[Column, Column]:
    """Map each reference column to the query column of that name. The `needed` ones must have just one."""
    found = {column: query_table.dialect.columns_named(column.name) for column in table.columns}
    for column in needed:
        if len(found[column]) > 1 or len(table.dialect.columns_named(column.name)) > 1:
            cause = f"the column {quoted(column.name)} is repeated, so columns cannot be matched"
            raise InputError(query_table.dialect.header_line, cause)
    if absent := [column for column in needed if not found[column]]:
        names = ", ".join(quoted(column.name) for column in absent[:MAX_SHOWN])
        cause = (
            f"the column {names} of the training table is missing; --ignore {option_list(absent)} drops it"
        )
        raise InputError(query_table.dialect.header_line, cause)
    return {column: query_table.columns[indexes[0]] for column, indexes in found.items() if len(indexes) == 1}


def query_identifier(
    query_table: Table, roles: Roles, matched: dict[Column, Column], id_option: str | None
) -> Column | None:
    """Return the column that names the queries, or None. The reference table need not have it.

    `id_option` is the value of --id. Raise KnnError if it names no column that could be meant.
    """
    candidates = [matched[column] for column in roles.identifiers if column in matched]
    features = {matched[column] for column in roles.features}
    if id_option and (indexes := query_table.dialect.columns_named(id_option)):
        candidates = [query_table.columns[indexes[0]]]
    elif id_option:
        names_only_the_points = roles.outcome is None and roles.identifiers
        if not (names_only_the_points or (candidates and id_option.strip().isdecimal())):
            raise KnnError(f"--id {quoted(id_option)} is not one of the columns")
    candidates += [
        column for column in query_table.columns if names_key(column.name) and column not in features
    ]
    if query_table.dialect.has_row_names:
        candidates.append(query_table.columns[0])
    if roles.outcome is None:
        candidates += text_identifiers([column for column in query_table.columns if column.is_text])
    return candidates[0] if candidates and candidates[0] not in features else None
