"""The fields of a join, which print a row's cells straight from its table's text. fields.py has the terms."""

from __future__ import annotations

from cython import Py_ssize_t as Size, address, bint, cast, declare, gil, p_uchar, pointer, uchar
from cython.cimports.knn_cli.core.buffer import AHEAD, Buffer
from cython.cimports.knn_cli.core.intrinsics import prefetch
from cython.cimports.knn_cli.core.strings import Strings
from cython.cimports.knn_cli.formats.table.cells import Cell, Splitter
from cython.cimports.knn_cli.formats.write.escaping import (
    CSV_GROWTH,
    ESCAPING_EXTRA,
    JSON_GROWTH,
    write_csv_cell,
    write_json_string,
)
from cython.cimports.knn_cli.formats.write.fields import Draft, Field

from knn_cli.core.dataset import Dataset

# What a byte says about a cell, as bits: that it is no ordinary part of one, and that the cell is no number.
SPECIAL = declare(uchar, 1)
NOT_NUMERIC = declare(uchar, 2)


class JoinedCells(Field):
    """The copied columns of the query or, `of_neighbours`, of the neighbours. `rows` must have some."""

    def __init__(self, rows: Dataset, *, of_neighbours: bint) -> None:
        assert rows.copied
        self.splitter = Splitter(rows.copied.text, rows.copied.separator)
        self.row_starts = rows.copied.row_starts
        self.source_rows = cast(Buffer, rows.source_rows)
        self.row_count = rows.points.count
        columns = range(max(rows.copied.titles, default=-1) + 1)
        self.is_copied = Buffer.of(b"B", [column in rows.copied.titles for column in columns])
        self.of_neighbours = of_neighbours

    def likely_bytes(self, times: int, neighbours: int) -> int:
        """Allow for rows of the mean length, with quotes around each cell."""
        row_bytes = self.splitter.size // max(self.row_starts.size, 1) + 4 * self.is_copied.size
        return row_bytes * (neighbours if self.of_neighbours else times)

    def start_of(self, row: Size) -> pointer[Size]:
        """Return the address of that row's offset in the text."""
        return self.row_starts.longs + (row if self.source_rows is None else self.source_rows.ints[row])

    def row_in(self, draft: Draft, slot: Size) -> Size:
        """Return the row to print: the draft's query, or the neighbour in that slot."""
        if not self.of_neighbours:
            return draft.first_query + draft.query
        rows = draft.neighbours.rows.ints + slot
        # Later slots may be empty or padding, so their rows are only trusted once they are in range.
        if 0 <= rows[AHEAD // 2] < self.row_count:
            prefetch(self.start_of(rows[AHEAD // 2]))
        if 0 <= rows[AHEAD // 4] < self.row_count:
            prefetch(self.splitter.text + self.start_of(rows[AHEAD // 4])[0])
            prefetch(self.splitter.text + self.start_of(rows[AHEAD // 4])[0] + 63)
        return rows[0]

    def write_cell(self, draft: Draft, out: p_uchar, cell: pointer[Cell], as_json: bint) -> p_uchar:
        """Print a cell, escaped. Its content is first unquoted into the free space beyond."""
        length = cell.end - cell.start
        escaped_bytes = length * (JSON_GROWTH if as_json else CSV_GROWTH) + ESCAPING_EXTRA
        out = draft.reserve(out, escaped_bytes + length)
        content = out + escaped_bytes
        length = self.splitter.copy(cell, content, keeps_lines=True)
        return write_json_string(out, content, length) if as_json else write_csv_cell(out, content, length)


class CsvCells(JoinedCells):
    """One row's cells as CSV, each with a comma in front."""

    def __init__(self, rows: Dataset, *, of_neighbours: bint) -> None:
        JoinedCells.__init__(self, rows, of_neighbours=of_neighbours)
        self.byte_kinds = Buffer(b"B", 256)
        for byte in range(256):
            is_special: bint = byte < 32 or byte == self.splitter.separator or byte in b'",;\x7f'
            self.byte_kinds.chars[byte] = SPECIAL * is_special | NOT_NUMERIC * (byte not in b"0123456789.")

    def write(self, draft: Draft, out: p_uchar) -> p_uchar:
        """Print the cells. One that plainly needs no change is copied while its end is being looked for.

        That short cut must take only cells that `Splitter.cell` and `write_csv_cell` would leave as they are.
        """
        text, separator, cell = self.splitter.text, self.splitter.separator, declare(Cell)
        byte_kinds, start = self.byte_kinds.chars, self.start_of(self.row_in(draft, draft.slot))
        at = start[0]
        row_end = start[1] if start + 1 < self.row_starts.longs + self.row_starts.size else self.splitter.size
        out = draft.reserve(out, row_end - at + self.is_copied.size)
        for column in range(self.is_copied.size):
            first, end = text[at], at + 1
            kinds: uchar = 0
            out[0], out[1] = ord(","), first
            is_plain: bint = not byte_kinds[first] & SPECIAL and first not in b" =+@"
            if is_plain:
                while not byte_kinds[text[end]] & SPECIAL:
                    kinds |= byte_kinds[text[end]]
                    out[end - at + 1] = text[end]
                    end += 1
                is_plain = text[end - 1] != ord(" ") and (
                    text[end] == separator or text[end + (text[end] == ord("\r"))] == ord("\n")
                )
                if first == ord("-"):
                    is_plain &= not kinds & NOT_NUMERIC and ord("0") <= text[at + 1] <= ord("9")
            if is_plain:
                out += end - at + 1 if self.is_copied.chars[column] else 0
                at = end + 1
                continue
            at = self.splitter.cell(at, address(cell))
            if self.is_copied.chars[column]:
                out = self.write_cell(draft, out + 1, address(cell), as_json=False)
                out = draft.reserve(out, row_end - at + self.is_copied.size)
        return out


class JsonMembers(JoinedCells):
    """A member of a JSON object for each column: a string for the query, or an array for the neighbours.

    `openings` has the text before each column's first string, and a last item that follows them all.
    """

    def __init__(self, rows: Dataset, openings: Strings, *, of_neighbours: bint) -> None:
        JoinedCells.__init__(self, rows, of_neighbours=of_neighbours)
        self.openings = openings

    def likely_bytes(self, times: int, neighbours: int) -> int:
        """Allow for the keys too."""
        return JoinedCells.likely_bytes(self, times, neighbours) + times * self.openings.text.size

    def write(self, draft: Draft, out: p_uchar) -> p_uchar:
        """Print the members, column by column. The draft's scratch space holds each row's next offset."""
        count = draft.neighbours.counts.ints[draft.query] if self.of_neighbours else 1
        if draft.scratch.size < count:
            with gil:
                draft.scratch.resize(count)
        offsets, cell = draft.scratch.longs, declare(Cell)
        for rank in range(count):
            offsets[rank] = self.start_of(
                self.row_in(draft, draft.neighbours.starts.longs[draft.query] + rank)
            )[0]
        member: Size = 0
        for column in range(self.is_copied.size):
            if self.is_copied.chars[column]:
                out = draft.put_string(out, self.openings, member)
                member += 1
            for rank in range(count):
                offsets[rank] = self.splitter.cell(offsets[rank], address(cell))
                if self.is_copied.chars[column]:
                    if rank:
                        out[0], out[1] = ord(","), ord(" ")
                        out += 2
                    out = self.write_cell(draft, out, address(cell), as_json=True)
        return draft.put_string(out, self.openings, member)
