"""Escapes the cells that a join prints, straight from their table's text and on all threads."""

from __future__ import annotations

from cython import Py_ssize_t as Size, address, bint, cclass, declare, final, nogil
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.strings import Strings
from cython.cimports.knn_cli.formats.table.cells import Cell, Splitter
from cython.cimports.knn_cli.formats.write.escaping import (
    CSV_GROWTH,
    ESCAPING_EXTRA,
    JSON_GROWTH,
    write_csv_cell,
    write_json_string,
)

from knn_cli.core.dataset import CopiedColumns
from knn_cli.core.pool import Pool

MIN_ROWS_PER_JOB = 10_000  # fewer are not worth a thread


@final
@cclass
class _Escaper:
    """Writes the copied cells of some rows to `text`, and to `edges` where they are.

    For CSV there is a string for each row. For JSON there is one for each cell, column after column. Each
    job writes where the rows before it would end if escaping made them as long as it can.
    """

    text = declare(Buffer, visibility="readonly")
    edges = declare(Buffer, visibility="readonly")
    splitter: Splitter
    row_starts: Buffer
    is_copied: Buffer  # a byte for each column up to the last that is copied
    as_json: bint
    growth: Size  # the most bytes that one byte of a cell becomes
    row_extra: Size  # the most bytes that a row takes beyond that

    def __init__(self, copied: CopiedColumns, *, as_json: bint) -> None:
        self.splitter = Splitter(copied.text, copied.separator)
        self.row_starts = copied.row_starts
        self.is_copied = Buffer.of(
            b"B", [at in copied.titles for at in range(max(copied.titles, default=-1) + 1)]
        )
        self.as_json = as_json
        self.growth = JSON_GROWTH if as_json else CSV_GROWTH
        self.row_extra = len(copied.titles) * (ESCAPING_EXTRA + 1)
        self.text = Buffer(b"B", self.growth * self.splitter.size + self.row_extra * self.row_starts.size)
        self.edges = Buffer(b"l", 2 * self.row_starts.size * (len(copied.titles) if as_json else 1))

    def escape_rows(self, start: Size, end: Size) -> None:
        """Write the rows from `start` up to `end`."""
        if start == end:
            return
        starts, row_count, cell = self.row_starts.longs, self.row_starts.size, declare(Cell)
        longest_row: Size = self.splitter.size - starts[end - 1] if end == row_count else 0
        for row in range(start, min(end, row_count - 1)):
            longest_row = max(longest_row, starts[row + 1] - starts[row])
        content: Buffer = Buffer(b"B", longest_row)
        out = self.text.chars + self.growth * starts[start] + self.row_extra * start
        with nogil:
            for row in range(start, end):
                at, edges = starts[row], self.edges.longs + 2 * row
                if not self.as_json:
                    edges[0] = out - self.text.chars
                for column in range(self.is_copied.size):
                    at = self.splitter.cell(at, address(cell))
                    if not self.is_copied.chars[column]:
                        continue
                    length = self.splitter.copy(address(cell), content.chars, keeps_lines=True)
                    if self.as_json:
                        edges[0] = out - self.text.chars
                        out = write_json_string(out, content.chars, length)
                        edges[1] = out - self.text.chars
                        edges += 2 * row_count
                    else:
                        out[0] = ord(",")
                        out = write_csv_cell(out + 1, content.chars, length)
                if not self.as_json:
                    edges[1] = out - self.text.chars


def _escaped(copied: CopiedColumns, pool: Pool, *, as_json: bool) -> Strings:
    escaper = _Escaper(copied, as_json=as_json)
    pool.over_range(escaper.escape_rows, copied.row_starts.size, MIN_ROWS_PER_JOB)
    return Strings(escaper.text, escaper.edges)


def csv_rows(copied: CopiedColumns, pool: Pool) -> Strings:
    """Return for each source row its copied cells as CSV, each with a comma in front."""
    return _escaped(copied, pool, as_json=False)


def json_columns(copied: CopiedColumns, pool: Pool) -> list[Strings]:
    """Return for each copied column its cells as JSON strings, by source row."""
    cells, rows = _escaped(copied, pool, as_json=True), copied.row_starts.size
    return [cells.take(range(at * rows, (at + 1) * rows)) for at in range(len(copied.titles))]
