"""The phrases that tell the user how a table was understood."""

from knn_cli.core.dataset import Dataset
from knn_cli.core.errors import counted
from knn_cli.formats.table.columns import Column, Table
from knn_cli.formats.table.doubts import listed
from knn_cli.formats.table.matrix import count_by_group_size
from knn_cli.formats.table.names import folded
from knn_cli.formats.table.roles import Roles, TableUse


def describe_roles(roles: Roles, names: Column | None, use: TableUse) -> list[str]:
    """Say what is predicted, which columns are the features, and which are set aside."""
    features = "the latitude and the longitude" if use.is_lat_lon else counted(len(roles.features), "feature")
    if use.is_lat_lon or not (roles.outcome or roles.table.dialect.is_array):
        features += f" ({listed(roles.features)})"
    elif texts := [column for column in roles.features if column.is_text]:
        features += f", with text in {listed(texts)}"
    phrases = [f"the {use.outcome_kind.value} is {roles.outcome}", features] if roles.outcome else [features]
    identifiers = roles.identifiers if roles.outcome else []
    groups = {
        "rows are named by": [names] if names else [],
        "neighbours share": [roles.scope] if roles.scope else [],
        "rows are held out by": [roles.subject] if roles.subject else [],
        "not features, being identifiers:": identifiers,
        "not used:": [column for column in roles.unused() if column not in (*identifiers, names)],
    }
    return phrases + [f"{words} {listed(columns)}" for words, columns in groups.items() if columns]


def describe_queries(roles: Roles, names: Column | None, reference: Roles) -> list[str]:
    """Say which columns are a query table's features, if their names differ, and which names its rows."""
    pairs = zip(roles.features, reference.features, strict=True)
    are_renamed = any(own.name and folded(own.name) != folded(column.name) for own, column in pairs)
    phrases = [f"the features are {listed(roles.features)}"] if are_renamed else []
    return [*phrases, f"rows are named by {names}"] if names else phrases


def describe_form(table: Table, reference_table: Table | None) -> list[str]:
    """Say which lines were skipped, and which is the header unless the reference table has one too."""
    phrases, skipped = [], [str(line) for line in table.dialect.skipped_lines]
    if table.row_names:
        phrases.append("word vectors, named by their words")
    if skipped:
        phrases.append(f"skipped {'line' if len(skipped) == 1 else 'lines'} {listed(skipped)}, being no data")
    if table.dialect.names is not None and not (reference_table and reference_table.dialect.names):
        phrases.append(f"header on line {table.dialect.header_line}")
    return phrases


def describe_dataset(dataset: Dataset, table: Table, unseen_cells: int = 0) -> list[str]:
    """Say how many rows were dropped, and how missing values and new categories are handled."""
    phrases = []
    if dropped := table.grid.row_count - dataset.points.count:
        phrases.append(f"dropped {counted(dropped, 'row')} with missing values")
    if dataset.unanswerable_rows:
        phrases.append(f"no answer for {counted(len(dataset.unanswerable_rows), 'row')} with missing values")
    if dataset.has_missing:
        phrases.append("missing values are imputed")
    if unseen_cells:
        phrases.append(f"{counted(unseen_cells, 'cell')} of a category that the other table lacks")
    return phrases


def describe_scopes(queries: Dataset, reference: Dataset) -> list[str]:
    """Say how many queries --within leaves without any row to choose from. They may be the reference rows."""
    if not (queries.scopes and reference.scopes):
        return []
    if queries is reference:
        count, cause = count_by_group_size(queries.scopes, reference.scopes, 1), "alone in a group"
    else:
        count, cause = (
            count_by_group_size(queries.scopes, reference.scopes, 0),
            "of a group that the other table lacks",
        )
    return [f"no neighbour for {counted(count, 'row')} {cause}"] if count else []
