"""Reads a table's text into a matrix of float64, in which a word is a NaN that holds the offset of its text.

So one pass reads all the numbers, and a column's words are gathered only if they turn out to be needed.
"""

from __future__ import annotations

from typing import Any

from cython import (
    Py_ssize_t as Size,
    address,
    bint,
    cast,
    cclass,
    cfunc,
    declare,
    double,
    exceptval,
    final,
    gil,
    inline,
    nogil,
    p_double,
    p_int,
    p_uchar,
    pointer,
    uchar,
    ulonglong as Bits,
    void,
)
from cython.cimports.knn_cli.core.buffer import AHEAD, Buffer
from cython.cimports.knn_cli.core.intrinsics import prefetch, trailing_zeros
from cython.cimports.knn_cli.formats.scan.chunk import mask_of
from cython.cimports.knn_cli.formats.scan.label_table import LabelTable
from cython.cimports.knn_cli.formats.scan.number_parser import DECIMAL, NOT_A_NUMBER, OVER_READ, read_numbers
from cython.cimports.knn_cli.formats.table.cells import NO_NUMBER, POINT, Cell, Splitter, read_cell
from cython.cimports.libc.limits import INT_MAX
from cython.cimports.libc.math import isnan

from knn_cli.core.errors import InputError, KnnError
from knn_cli.core.limits import MAX_ROWS
from knn_cli.core.pool import Pool
from knn_cli.formats.table.cells import cell_number
from knn_cli.formats.table.grid import RowText, Words
from knn_cli.formats.table.line_numbers import LineNumbers

MIN_CELLS_PER_JOB = 50_000  # fewer are not worth a thread
MIN_NAMES = declare(Size, 4096)  # a column that starts with so many different words is taken for names
NAN_BITS = declare(Bits, 0x7FF8 << 48)


@inline
@cfunc
@nogil
@exceptval(check=False)
def _mark_word(cell: p_double, offset: Size) -> void:
    """Make that value a NaN whose payload is the offset of the cell's text."""
    cast(pointer[Bits], cell)[0] = NAN_BITS | offset


def read_grid(splitter: Splitter, start: Size, width: Size, mark: str | None, pool: Pool) -> TextGrid:
    """Read the text from offset `start` on as rows of `width` cells.

    `mark` is the decimal mark. Without one, each number is read by the mark that it shows itself. The
    caller must check the grid's `first_ragged_row`.
    """
    starts, line_numbers = _find_rows(splitter, start, width)
    return TextGrid(splitter, starts, line_numbers, width, mark, Buffer(b"d", starts.size * width), pool)


def _are_rows(text: bytes, separator: int, width: int) -> bool:
    """Return whether each line has that many cells, quotes aside, and all have a number in the same one."""
    numeric = set(range(width))
    for line in text.decode().splitlines():
        cells = line.replace('"', "").split(None if separator == 32 else chr(separator))
        if len(cells) != width:
            return False
        numeric = {at for at in numeric if cell_number(cells[at].strip()) is not None}
    return bool(numeric)


def _find_rows(splitter: Splitter, at: Size, width: Size) -> tuple[Buffer, LineNumbers]:
    """Return the offset at which each row begins, from `at` on, and the rows' lines.

    A line that holds nothing but blanks, separators and quotes is not a row.
    """
    text, cell = splitter.text, declare(Cell)
    starts: Buffer = Buffer(b"l")
    jumps: Buffer = Buffer(b"l")
    row_count: Size = 0
    line: Size = splitter.line_of(at)
    line_after_row: Size = 0
    has_quotes = splitter.has_quote(at, splitter.size)
    while at < splitter.size:
        start, end = at, splitter.line_end(at)
        at = end + 1
        if has_quotes and splitter.has_quote(start, end):  # a quoted cell may go on past this line
            at, cell.ends_row = start, False
            while at >= 0 and not cell.ends_row:
                at = splitter.cell(at, address(cell))
            if at < 0:
                raise splitter.unpaired_quotes(start)
            if at > end + 1 and _are_rows(splitter.data[start:at], splitter.separator, width):
                raise InputError(
                    line, "a quote here makes one cell of several lines that look like rows; remove it"
                )
        first = start
        while first < end and (text[first] <= 32 or text[first] == splitter.separator or text[first] == 34):
            first += 1
        if first < end or at > end + 1:
            if row_count == starts.size:
                starts.resize(2 * row_count + 1024)
            starts.longs[row_count] = start
            if line != line_after_row:
                jumps.resize(jumps.size + 2)
                jumps.longs[jumps.size - 2], jumps.longs[jumps.size - 1] = row_count, line
            row_count += 1
            line_after_row = line + 1
        line += splitter.data.count(b"\n", start, at) if at > end + 1 else 1
    starts.resize(row_count)
    if row_count > MAX_ROWS:
        raise KnnError(f"a table may have at most {MAX_ROWS} rows")
    return starts, LineNumbers(jumps)


@final
@cclass
class TextGrid:
    """The `Grid` of a table in text, whose attributes grid.py describes. `read_grid` makes one.

    The constructor reads every cell into `values`, on all threads.
    """

    row_count = declare(Size, visibility="readonly")
    width = declare(Size, visibility="readonly")
    values = declare(Buffer, visibility="readonly")
    empty_cell = declare(double, visibility="readonly")
    marks_shown = declare(list, visibility="readonly")
    mark = declare(uchar, visibility="readonly")
    line_numbers: Any = declare(object, visibility="readonly")
    # The first row with too few cells or too many, or None. If there is one, not all cells have been read.
    first_ragged_row: Any = declare(object, visibility="readonly")
    splitter: Splitter
    starts: Buffer  # the offset of each row in the text

    def __init__(
        self,
        splitter: Splitter,
        starts: Buffer,
        line_numbers: LineNumbers,
        width: Size,
        mark: str | None,
        values: Buffer,
        pool: Pool,
    ) -> None:
        self.splitter = splitter
        self.starts = starts
        self.line_numbers = line_numbers
        self.row_count = starts.size
        self.width = width
        self.mark = ord(mark) if mark else 0
        self.values = values
        _mark_word(address(self.empty_cell), splitter.size)
        parts = pool.over_range(self._read_rows, self.row_count, MIN_CELLS_PER_JOB // width)
        self.marks_shown = [0] * width
        for _, marks in parts:
            self.marks_shown = [a | b for a, b in zip(self.marks_shown, marks.view(), strict=True)]
        self.first_ragged_row = min([row for row, _ in parts if row is not None], default=None)

    def with_decimal_mark(self, mark: str, pool: Pool) -> TextGrid:
        """Return the same cells, read again with that decimal mark into this grid's memory."""
        return TextGrid(self.splitter, self.starts, self.line_numbers, self.width, mark, self.values, pool)

    def _read_rows(self, start: Size, end: Size) -> tuple[int | None, Buffer]:
        """Read those rows. Return the first ragged one or None, and their `marks_shown`."""
        marks_shown: Buffer = Buffer.zeros(b"i", self.width)
        edges: Buffer = Buffer(b"i", 2 * self.width + 2)
        kinds: Buffer = Buffer(b"B", self.width)
        with nogil:
            while start < end:
                if self.find_edges(start, edges.ints):
                    self.read_plain_row(start, edges.ints, kinds.chars, marks_shown.ints)
                elif not self.read_any_row(start, marks_shown.ints):
                    break
                start += 1
        return start if start < end else None, marks_shown

    @cfunc
    @nogil
    @exceptval(check=False)
    def find_edges(self, row: Size, edges: p_int) -> bint:
        """Find the cells of a plain row, with no branch for each cell. Return False if the row is not plain.

        A plain row has exactly `width` cells and no quotes, and ends well before the text does.
        Cell i runs from edges[2i] to edges[2i + 1], counted from the start of the row.
        """
        start = self.starts.longs[row]
        text, separator = self.splitter.text + start, self.splitter.separator
        readable: Size = min(self.splitter.size - start, INT_MAX) - 64 - OVER_READ
        is_stop = declare("unsigned char[64]")
        stops: Bits = (
            0  # a bit for each separator, quote or line feed that is left in the 64 bytes at `block`
        )
        block: Size = -64
        stop: Size = -1
        for column in range(self.width):
            while not stops:
                block += 64
                if block > readable:
                    return False
                for at in range(64):
                    byte = text[block + at]
                    is_stop[at] = (byte == separator) | (byte == 10) | (byte == 34)
                stops = mask_of(is_stop)
            edges[2 * column] = stop + 1
            stop = edges[2 * column + 1] = block + trailing_zeros(stops)
            stops &= stops - 1
            if text[stop] != (separator if column + 1 < self.width else 10):
                return False
        length: Size = stop - (text[stop - 1] == 13)
        edges[2 * self.width - 1] = length
        if separator == 32:  # any run of blanks is one separator
            for at in range(length):
                if text[at] < 32 or (text[at] == 32 and (at == 0 or at == length - 1 or text[at + 1] == 32)):
                    return False
        return True

    @cfunc
    @nogil
    @exceptval(check=False)
    def read_plain_row(self, row: Size, edges: p_int, kinds: p_uchar, marks_shown: p_int) -> void:
        """Read a row whose `edges` are known, and add to the marks. `kinds` is scratch space."""
        start, out = self.starts.longs[row], self.values.doubles + row * self.width
        text = self.splitter.text + start
        read_numbers(text, edges, self.width, out, kinds)
        seen: uchar = 0
        for column in range(self.width):
            seen |= kinds[column]
        for column in range(self.width if seen else 0):
            if text[edges[2 * column]] > ord("9"):  # which no number begins with, but most words do
                _mark_word(out + column, start + edges[2 * column])
            # Look again at any other cell that was refused, and at decimals until the column shows a point.
            elif kinds[column] & NOT_A_NUMBER or (
                kinds[column] == DECIMAL and not marks_shown[column] & POINT
            ):
                self.read_cell_at(start + edges[2 * column], out + column, marks_shown + column)

    @cfunc
    @nogil
    @exceptval(check=False)
    def read_any_row(self, row: Size, marks_shown: p_int) -> bint:
        """Read a row cell by cell. Return False if it has too few, or extra ones that are not empty."""
        at, out, cell = self.starts.longs[row], self.values.doubles + row * self.width, declare(Cell)
        column: Size = 0
        cell.ends_row = False
        while not cell.ends_row:
            following = self.splitter.cell(at, address(cell))
            if column < self.width:
                self.store_cell(at, address(cell), out + column, marks_shown + column)
            elif cell.end > cell.start:
                return False
            at, column = following, column + 1
        return column >= self.width

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def read_cell_at(self, at: Size, out: p_double, marks_shown: p_int) -> void:
        """Split off the cell that begins at offset `at`, and store it as `store_cell` does."""
        cell = declare(Cell)
        self.splitter.cell(at, address(cell))
        self.store_cell(at, address(cell), out, marks_shown)

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def store_cell(self, at: Size, cell: pointer[Cell], out: p_double, marks_shown: p_int) -> void:
        """Write the value of the cell that begins at offset `at` to `out`, or mark it as a word.

        `marks_shown` points at the entry of the cell's column, which is updated.
        """
        first = self.splitter.text[cell.start]
        may_be_number: bint = cell.end > cell.start and ord("+") <= first <= ord("9")
        shown = (
            read_cell(self.splitter.text + cell.start, cell.end - cell.start, self.mark, out)
            if may_be_number
            else NO_NUMBER
        )
        if shown == NO_NUMBER:
            _mark_word(out, at)
        else:
            marks_shown[0] |= shown

    def convert_to_words(self, columns: list[int], pool: Pool) -> None:
        """Mark every cell of those columns as a word, so that `words_in` gives numbers as written."""
        chosen = Buffer.of(b"i", sorted(columns))
        if columns and self.row_count:
            self.values.checked((self.row_count - 1) * self.width + max(columns))
            pool.over_range(
                lambda start, end: self._mark_columns(chosen, start, end),
                self.row_count,
                MIN_CELLS_PER_JOB // self.width,
            )

    def _mark_columns(self, columns: Buffer, start: Size, end: Size) -> None:
        """Mark the cells of those ascending columns as words, in the rows from `start` to `end`."""
        edges: Buffer = Buffer(b"i", 2 * self.width + 2)
        cell = declare(Cell)
        with nogil:
            for row in range(start, end):
                at, out = self.starts.longs[row], self.values.doubles + row * self.width
                is_plain: bint = columns.ints[columns.size - 1] > 0 and self.find_edges(row, edges.ints)
                passed: Size = 0
                for index in range(columns.size):
                    column = columns.ints[index]
                    while not is_plain and passed < column:
                        at, passed = self.splitter.cell(at, address(cell)), passed + 1
                    _mark_word(out + column, at + edges.ints[2 * column] if is_plain else at)

    def words_in(self, column: Size, known: list[bytes]) -> Words:
        """Return that column's words, as `Grid.words_in` describes. It releases the GIL."""
        table, cell = LabelTable(), declare(Cell)
        content: Buffer = Buffer(b"B")
        codes: Buffer = Buffer(b"i", self.row_count)
        for word in known:
            table.reserve(1, len(word))
            table.intern(cast(p_uchar, word), len(word))
        cells = self.values.doubles + (self.values.checked(column) if self.row_count else 0)
        # The words of AHEAD rows are hashed before any is looked up, so that their buckets load together.
        ends, hashes = declare("Py_ssize_t[AHEAD + 1]"), declare("unsigned int[AHEAD]")
        ends[0] = 0
        with nogil:
            for block in range((self.row_count + AHEAD - 1) // AHEAD):
                first = block * AHEAD
                count: Size = min(self.row_count - first, AHEAD)
                for at in range(count):
                    value = cells + (first + at) * self.width
                    prefetch(value + 16 * self.width)
                    ends[at + 1] = ends[at]
                    if isnan(value[0]):
                        self.splitter.cell(cast(pointer[Bits], value)[0] ^ NAN_BITS, address(cell))
                        if ends[at] + cell.end - cell.start > content.size:
                            with gil:
                                content.resize(2 * (ends[at] + cell.end - cell.start))
                        word_text = content.chars + ends[at]
                        ends[at + 1] += self.splitter.copy(address(cell), word_text, keeps_lines=False)
                        hashes[at] = table.prefetch_token(word_text, ends[at + 1] - ends[at])
                if not table.has_capacity(count, ends[count]):
                    # Words that have all differed so far are names, and will most likely go on differing.
                    more = self.row_count - first if table.count > first >= MIN_NAMES else table.count + count
                    with gil:
                        table.reserve(more, table.starts.longs[table.count] + ends[count])
                for at in range(count):
                    codes.ints[first + at] = -1
                    if isnan(cells[(first + at) * self.width]):
                        word_text, length = content.chars + ends[at], ends[at + 1] - ends[at]
                        codes.ints[first + at] = table.intern_hashed(word_text, length, hashes[at])
        counts: Buffer = Buffer.zeros(b"i", table.count)
        for row in range(self.row_count):
            if codes.ints[row] >= 0:
                counts.ints[codes.ints[row]] += 1
        table.reserve(0, 0)  # which trims the text to what is in use
        return Words(table.tokens(), codes, counts)

    def as_text(self) -> RowText:
        """Return the text that the rows were read from."""
        return RowText(self.splitter.data, chr(self.splitter.separator), self.starts)

    def cells_of(self, row: Size) -> list[str]:
        """Return the text of each of that row's cells, including any beyond the table's width."""
        return self.splitter.row(self.starts.longs[self.starts.checked(row)])[0]
