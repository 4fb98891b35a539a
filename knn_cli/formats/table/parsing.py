"""Splits a source into a table of cells."""

from knn_cli.core.errors import InputError
from knn_cli.core.pool import Pool
from knn_cli.formats.table.cells import Splitter
from knn_cli.formats.table.columns import Table
from knn_cli.formats.table.dialect import Dialect, detect_dialect, wrong_width
from knn_cli.formats.table.grid import Grid
from knn_cli.formats.table.options import TableOptions
from knn_cli.formats.table.source import Source, table_text
from knn_cli.formats.table.text_grid import read_grid


def parse_table(source: Source, options: TableOptions, reference_table: Table | None, pool: Pool) -> Table:
    """Return the source's cells. A table of queries takes hints about its form from its `reference_table`."""
    if source.array:
        from knn_cli.formats.table.array_grid import ArrayGrid

        width = source.array.dims
        return Table(source.name, Dialect(",", width, width, is_array=True), ArrayGrid(source.array))
    text = table_text(source.data, options.encoding)
    dialect = detect_dialect(text, options, reference_table.dialect if reference_table else None)
    splitter = Splitter(text, dialect.separator)
    grid = read_grid(splitter, dialect.data_start, max(dialect.width, 1), options.decimal, pool)
    if grid.first_ragged_row is not None:
        raise _ragged_row_error(dialect, grid, grid.first_ragged_row)
    return Table(source.name, dialect, grid)


def _ragged_row_error(dialect: Dialect, grid: Grid, row: int) -> InputError:
    """Return the error for a row with too few cells or too many, at the first that is lacking or extra."""
    cells = grid.cells_of(row)
    count = len(cells)
    if count > dialect.width:  # empty cells at the end do no harm, so they are not counted
        count = max(at + 1 for at, cell in enumerate(cells) if cell)
    column = dialect.describe(min(count, dialect.width))
    return InputError(grid.line_numbers.line_of(row), wrong_width(count, dialect.width), column)
