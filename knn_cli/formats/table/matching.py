"""Where the training table's columns are in another table."""

from knn_cli.core.errors import InputError, counted, quoted
from knn_cli.formats.table.columns import Column, Table
from knn_cli.formats.table.diagnostics import MOST_SHOWN, option_list
from knn_cli.formats.table.lat_lon import named_lat_lon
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
    model = "training" if roles.label else "first"
    raise InputError(line, f"expected {expected}, as in the {model} table; found {other.dialect.width}")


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
