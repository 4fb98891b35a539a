"""Splits a source into a table of cells."""

import re

from knn_cli.core.dataset import RowNames
from knn_cli.core.errors import InputError, KnnError
from knn_cli.core.points import Points
from knn_cli.core.pool import Pool
from knn_cli.formats.scan.stream import BYTE_ORDER_MARK
from knn_cli.formats.table.cells import Splitter
from knn_cli.formats.table.columns import Markers, Table
from knn_cli.formats.table.dialect import Dialect, detect_dialect, wrong_width
from knn_cli.formats.table.grid import Grid
from knn_cli.formats.table.options import QUERY_OPTIONS, TableOptions
from knn_cli.formats.table.sample import COMMENT, is_number
from knn_cli.formats.table.source import Source, table_text
from knn_cli.formats.table.text_grid import read_grid
from knn_cli.formats.vectors.word_vectors import read_word_vectors, word_layout

# Options that leave a file free to be word vectors. Any other describes a table, and so says that it is one.
WORD_VECTOR_OPTIONS = {"reference_path", "is_self_search", "no_id", "joins", "encoding", "query_encoding"}


def parse_table(
    source: Source, options: TableOptions, reference_table: Table | None, pool: Pool, *, has_outcome: bool
) -> Table:
    """Return the source's cells. A table of queries takes hints about its form from its `reference_table`.

    Where the reference table `has_outcome`, a first column of words may be that, so none are word vectors.
    """
    markers = Markers(options.na)
    if source.array and source.array.is_vector and not reference_table:
        raise KnnError("an array of one dimension can only be one query; save points as rows and columns")
    if source.array:
        return _table_of_points(source.name, source.array.to_points(), markers, pool)
    encoding, flag = options.encoding, "--encoding"
    if reference_table:
        encoding, flag = options.query_encoding or encoding, "--query-encoding"
    # Word vectors may hold bytes that are not UTF-8, so in that encoding they are looked for first.
    text = None if encoding == "utf-8" else table_text(source.data, encoding, flag)
    own_options = options.given.keys() - (() if reference_table else QUERY_OPTIONS)
    if not has_outcome and own_options <= WORD_VECTOR_OPTIONS:
        data = source.data if text is None else text
        base = reference_table.dialect if reference_table else None
        base_dims = base.width if base and base.is_word_vectors else None
        if layout := word_layout(source.name, data, base_dims):
            points, words = read_word_vectors(data, layout, pool)
            vectors = _table_of_points(source.name, points, markers, pool)
            vectors.dialect.is_word_vectors = True
            vectors.row_names = None if options.no_id else RowNames("word", words)
            return vectors
    text = table_text(source.data, encoding, flag) if text is None else text
    dialect = detect_dialect(text, options, reference_table.dialect if reference_table else None)

    def table_in(text: bytes) -> Table | InputError:
        grid = read_grid(
            Splitter(text, dialect.separator),
            dialect.data_start,
            max(dialect.width, 1),
            options.decimal,
            pool,
        )
        if grid.first_ragged_row is not None:
            return _ragged_row_error(dialect, grid, grid.first_ragged_row)
        return Table(source.name, dialect, grid, markers, pool)

    table = table_in(text)
    # A column of numbers alone shows that every line is a row, which spares a search of the text.
    if isinstance(table, InputError) or all(
        column.number_count < column.row_count for column in table.columns
    ):
        cleaned, lines = _without_other_lines(text, dialect)
        dialect.skipped_lines += lines
        table = table_in(cleaned) if lines else table
    if isinstance(table, InputError):
        raise table
    if reference_table and table.grid.line_numbers.jumps.size > 2:  # some rows are not on consecutive lines
        dialect.skipped_lines += _lines_of_separators(text, dialect)
    return table


def _table_of_points(name: str, points: Points, markers: Markers, pool: Pool) -> Table:
    """Return a table without a header, whose every column is an axis."""
    from knn_cli.formats.table.array_grid import ArrayGrid

    return Table(
        name, Dialect(",", points.dims, points.dims, is_array=True), ArrayGrid(points), markers, pool
    )


def _lines_of_separators(text: bytes, dialect: Dialect) -> list[int]:
    """Return the lines of empty rows above the last query, which may be queries that lack every value."""
    lines = text.rstrip(b'\r\n "' + dialect.separator.encode()).split(b"\n")
    empty_row = dialect.separator.encode() * (dialect.width - 1)
    return [
        at
        for at, line in enumerate(lines, 1)
        if line.rstrip(b"\r") == empty_row != b"" and at > dialect.header_line
    ]


def _without_other_lines(text: bytes, dialect: Dialect) -> tuple[bytes, list[int]]:
    """Empty each comment or repeated header among the rows. Return the text, and those lines' numbers."""
    header = text[: dialect.data_start].rstrip(b"\r\n").rpartition(b"\n")[2] if dialect.names else b"#"
    other_line = re.compile(
        rb"\n(?:(?:%b)?%b\r?(?=\n|\Z)|(%b))" % (BYTE_ORDER_MARK, re.escape(header), COMMENT)
    )
    pieces, lines, kept_from, seen, line, quotes = [], [], 0, 0, 1, 0
    for found in other_line.finditer(text, max(dialect.data_start - 1, 0)):
        start = found.start() + 1
        line, quotes, seen = (
            line + text.count(b"\n", seen, start),
            quotes + text.count(b'"', seen, start),
            start,
        )
        cells = (found[1] or b"").decode().split(dialect.separator)
        is_row = len(cells) == dialect.width and any(is_number(cell.strip()) for cell in cells)
        if not (is_row or quotes % 2):  # inside quotes it is a line of a cell
            pieces.append(text[kept_from:start])
            lines.append(line)
            kept_from = seen = found.end()
    return b"".join([*pieces, text[kept_from:]]), lines


def _ragged_row_error(dialect: Dialect, grid: Grid, row: int) -> InputError:
    """Return the error for a row with too few cells or too many, at the first that is lacking or extra."""
    cells = grid.cells_of(row)
    count = len(cells)
    if count > dialect.width:  # empty cells at the end do no harm, so they are not counted
        count = max(at + 1 for at, cell in enumerate(cells) if cell)
    column = dialect.describe(min(count, dialect.width))
    return InputError(grid.line_numbers.line_of(row), wrong_width(count, dialect.width), column)
