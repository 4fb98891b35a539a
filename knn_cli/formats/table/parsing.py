"""Splits a source into a table of cells."""

from knn_cli.core.pool import Pool
from knn_cli.formats.table.columns import Table
from knn_cli.formats.table.dialect import detect_dialect
from knn_cli.formats.table.options import TableOptions
from knn_cli.formats.table.source import Source, table_text


def parse_table(source: Source, options: TableOptions, reference_table: Table | None, pool: Pool) -> Table:
    """Return the source's cells. A table of queries takes hints about its form from its `reference_table`."""
    if source.array:
        from knn_cli.formats.table.array_table import ArrayTable

        return ArrayTable(source.name, source.array)
    reference = reference_table.dialect if reference_table else None
    dialect = detect_dialect(table_text(source.data, options.encoding), options, reference)
    if (
        reference
        and not dialect.names
        and dialect.width < dialect.padded_width == reference.padded_width == reference.width
    ):
        dialect.width = dialect.padded_width  # an empty label cell at the end of each row is still a column
    table = Table(source.name, dialect)
    table.read(options.decimal, pool)
    return table
