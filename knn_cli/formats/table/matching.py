"""Where the training table's columns are in another table."""

from knn_cli.core.errors import InputError, KnnError, counted, quoted
from knn_cli.formats.table.columns import Column, Table
from knn_cli.formats.table.diagnostics import MOST_SHOWN, option_list
from knn_cli.formats.table.identifiers import row_titles
from knn_cli.formats.table.lat_lon import named_lat_lon
from knn_cli.formats.table.names import names_key
from knn_cli.formats.table.roles import Roles


def counterparts(training: Table, roles: Roles, wanted: list[Column], other: Table) -> dict[Column, Column]:
    """For the `wanted` ones and any others that it has: by name if both have a header, else by position."""
    names, other_names = training.dialect.names, other.dialect.names
    if roles.is_lat_lon and names != other_names and (places := named_lat_lon(other.columns)):
        rest = [column for column in wanted if column not in roles.features]
        own = [column for column in other.columns if column not in places]
        matched = _by_name(training, rest, other) if names else dict(zip(rest, own[-1:], strict=False))
        if set(rest) <= set(matched) and (names or len(own) == 1 or not rest):
            return matched | dict(zip(roles.features, places, strict=True))
    if names and other_names and names != other_names:
        return _by_name(training, wanted, other)
    everything = training.columns
    layouts = [everything, [column for column in everything if column is not roles.label]]
    for extra in ([], [roles.label] if roles.label else roles.identifiers[:1]):
        layouts.append(sorted([*roles.features, *extra], key=lambda column: column.number))
    for layout in layouts:
        if len(layout) == other.dialect.width and set(wanted) <= set(layout):
            return dict(zip(layout, other.columns, strict=True))
    expected = counted(len(everything), "column")
    if roles.label and roles.label not in wanted:
        expected += f", or {len(everything) - 1} without the label"
    line = other.grid.line_of(0) if other.grid.rows else other.dialect.header_line
    reference = "training" if roles.label else "first"
    raise InputError(line, f"expected {expected}, as in the {reference} table; found {other.dialect.width}")


def _by_name(training: Table, wanted: list[Column], other: Table) -> dict[Column, Column]:
    found = {column: other.dialect.columns_named(column.name) for column in training.columns}
    for column in wanted:
        if len(found[column]) > 1 or len(training.dialect.columns_named(column.name)) > 1:
            cause = f"the column {quoted(column.name)} is repeated, so columns cannot be matched"
            raise InputError(other.dialect.header_line, cause)
    if missing := [column for column in wanted if not found[column]]:
        names = ", ".join(quoted(column.name) for column in missing[:MOST_SHOWN])
        cause = (
            f"the column {names} of the training table is missing; --ignore {option_list(missing)} drops it"
        )
        raise InputError(other.dialect.header_line, cause)
    return {column: other.columns[numbers[0]] for column, numbers in found.items() if len(numbers) == 1}


def query_identifier(
    query_table: Table, roles: Roles, matched: dict[Column, Column], asked: str | None
) -> Column | None:
    """Return the column that names the queries, which the reference table need not have. `asked` is --id."""
    candidates = [matched[column] for column in roles.identifiers if column in matched]
    features = {matched[column] for column in roles.features}
    if asked and (numbers := query_table.dialect.columns_named(asked)):
        candidates = [query_table.columns[numbers[0]]]
    elif asked:
        names_only_the_points = roles.label is None and roles.identifiers
        if not (names_only_the_points or (candidates and asked.strip().isdecimal())):
            raise KnnError(f"--id {quoted(asked)} is not one of the columns")
    candidates += [
        column for column in query_table.columns if names_key(column.name) and column not in features
    ]
    if query_table.dialect.has_row_names:
        candidates.append(query_table.columns[0])
    if roles.label is None:
        candidates += row_titles([column for column in query_table.columns if column.is_text])
    return candidates[0] if candidates and candidates[0] not in features else None
