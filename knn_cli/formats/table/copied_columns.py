"""Picks and names the columns that --join prints."""

from knn_cli.core.dataset import CopiedColumns
from knn_cli.formats.table.columns import Column, Table


def copied_columns(table: Table, names: Column | None) -> CopiedColumns:
    """Return every column but the one that names the rows, which is printed anyway.

    A column without a name goes by its number, and one whose name is taken gets its number added.
    """
    titles: dict[str, int] = {}
    for column in table.columns:
        if column is not names:
            title = column.name or str(column.index + 1)
            while title in titles:
                title += f"_{column.index + 1}"
            titles[title] = column.index
    return CopiedColumns({index: title for title, index in titles.items()}, *table.grid.as_text())
