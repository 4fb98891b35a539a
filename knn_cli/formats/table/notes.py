"""The phrases that tell the user how a table was understood."""

from knn_cli.core.dataset import Dataset
from knn_cli.core.errors import counted
from knn_cli.formats.table.columns import Table
from knn_cli.formats.table.diagnostics import describe_columns
from knn_cli.formats.table.roles import Roles


def describe_roles(table: Table, roles: Roles, *, regress: bool) -> list[str]:
    """Say what is predicted, which columns are the features, and which are set aside."""
    features = counted(len(roles.features), "feature")
    if roles.outcome is None:
        features = "the latitude and the longitude" if roles.is_lat_lon else features
        lists_them = roles.is_lat_lon or not table.dialect.is_array
        phrases = [f"{features} ({describe_columns(roles.features)})" if lists_them else features]
        phrases += [f"rows are named by {column}" for column in roles.identifiers[:1]]
        used = {*roles.features, *roles.identifiers[:1]}
        groups = {"not used:": [column for column in table.columns if column not in used]}
    else:
        texts = [column for column in roles.features if column.is_text]
        phrases = [
            f"the {'target' if regress else 'label'} is {roles.outcome}",
            f"{features}, with text in {describe_columns(texts)}" if texts else features,
        ]
        groups = {
            "the latitude and the longitude are": roles.features if roles.is_lat_lon else [],
            "not features, being identifiers:": roles.identifiers,
            "empty:": roles.empty,
        }
    return phrases + [f"{words} {describe_columns(columns)}" for words, columns in groups.items() if columns]


def describe_form(table: Table, reference_table: Table | None) -> list[str]:
    """Say which lines were taken as titles, and which as a header unless the reference table has one too."""
    phrases = [f"title on line {line}" for line in table.dialect.title_lines]
    if table.dialect.names is not None and not (reference_table and reference_table.dialect.names):
        phrases.append(f"header on line {table.dialect.header_line}")
    return phrases


def describe_dataset(dataset: Dataset, table: Table, roles: Roles, unseen_cells: int = 0) -> list[str]:
    """Say how many rows were dropped, and how missing values and new categories are handled."""
    reference_row = "training row" if roles.outcome else "point"
    phrases = []
    if dropped := table.grid.row_count - dataset.points.count:
        phrases.append(f"dropped {counted(dropped, 'row')} with missing values")
    if dataset.has_missing:
        phrases.append("missing values are imputed")
    if unseen_cells:
        phrases.append(f"{counted(unseen_cells, 'cell')} of a category that no {reference_row} has")
    return phrases
