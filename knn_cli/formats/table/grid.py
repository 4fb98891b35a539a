"""A table's body as a matrix: numbers as they are, and any other cell as a NaN that knows its place."""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    address,
    bint,
    cast,
    cclass,
    cfunc,
    declare,
    exceptval,
    final,
    gil,
    inline,
    int as int32,
    nogil,
    p_double,
    p_int,
    p_uchar,
    pointer,
    uchar,
    ulonglong as Bits,
    void,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import prefetch
from cython.cimports.knn_cli.formats.scan.label_table import LabelTable
from cython.cimports.knn_cli.formats.scan.number_parser import DECIMAL, NOT_A_NUMBER, read_numbers
from cython.cimports.knn_cli.formats.table.cells import NO_NUMBER, POINT, Cell, Splitter, read_cell
from cython.cimports.libc.limits import INT_MAX
from cython.cimports.libc.math import isnan

from knn_cli.core.errors import KnnError
from knn_cli.core.limits import MAX_ROWS
from knn_cli.core.pool import Pool
from knn_cli.core.strings import Strings
from knn_cli.formats.table.line_numbers import LineNumbers

SHARED_CELLS = 50_000  # fewer are not worth a thread
OVER_READ = declare(Size, 16)  # by the number parser, so the last row takes the careful way
NAN_BITS = declare(Bits, 0x7FF8 << 48)


@inline
@cfunc
@nogil
@exceptval(check=False)
def _mark_word(cell: p_double, place: Size) -> void:
    cast(pointer[Bits], cell)[0] = NAN_BITS | place


@final
@cclass
class Grid:
    """By column: `words` counts the cells that are no numbers, and `spellings` is what the others show."""

    values = declare(Buffer, visibility="readonly")
    rows = declare(Size, visibility="readonly")
    width = declare(Size, visibility="readonly")
    words = declare(list, visibility="readonly")
    spellings = declare(list, visibility="readonly")
    line_jumps = declare(Buffer, visibility="readonly")  # see LineNumbers
    splitter: Splitter
    starts: Buffer
    mark: uchar

    def __init__(self, splitter: Splitter, width: Size) -> None:
        self.splitter, self.width = splitter, width

    def find_rows(self, at: Size) -> None:
        """From that place on. Rows that hold nothing but separators and quotes are none."""
        splitter, text, cell = self.splitter, self.splitter.text, declare(Cell)
        self.starts = Buffer(b"l")
        jumps: Buffer = Buffer(b"l")
        self.line_jumps = jumps
        line: Size = splitter.line_of(at)
        line_after_row: Size = 0
        has_quotes = splitter.has_quote(at, splitter.size)
        while at < splitter.size:
            start, end = at, splitter.line_end(at)
            at = end + 1
            if has_quotes and splitter.has_quote(start, end):
                at, cell.ends_row = start, False
                while at >= 0 and not cell.ends_row:
                    at = splitter.cell(at, address(cell))
                if at < 0:
                    raise splitter.unpaired_quotes(start)
            first = start
            while first < end and (
                text[first] <= 32 or text[first] == splitter.separator or text[first] == 34
            ):
                first += 1
            if first < end or at > end + 1:
                if self.rows == self.starts.size:
                    self.starts.resize(2 * self.rows + 1024)
                self.starts.longs[self.rows] = start
                if line != line_after_row:
                    jumps.resize(jumps.size + 2)
                    jumps.longs[jumps.size - 2], jumps.longs[jumps.size - 1] = self.rows, line
                self.rows, line_after_row = self.rows + 1, line + 1
            line += splitter.data.count(b"\n", start, at) if at > end + 1 else 1
        self.starts.resize(self.rows)
        if self.rows > MAX_ROWS:
            raise KnnError(f"a table may have at most {MAX_ROWS} rows")

    def read(self, mark: str | None, pool: Pool) -> int | None:
        """Without a decimal `mark` each number shows its own. Returns the first row of the wrong length."""
        self.mark = ord(mark) if mark else 0
        self.values = self.values or Buffer(b"d", self.rows * self.width)
        parts = pool.over_range(self._read_rows, self.rows, SHARED_CELLS // self.width)
        self.words, self.spellings = [0] * self.width, [0] * self.width
        for _, words, spellings in parts:
            self.words = [total + own for total, own in zip(self.words, words.view(), strict=True)]
            self.spellings = [
                total | own for total, own in zip(self.spellings, spellings.view(), strict=True)
            ]
        return min([row for row, _, _ in parts if row is not None], default=None)

    def _read_rows(self, start: Size, end: Size) -> tuple[int | None, Buffer, Buffer]:
        words: Buffer = Buffer.zeros(b"i", self.width)
        spellings: Buffer = Buffer.zeros(b"i", self.width)
        edges: Buffer = Buffer(b"i", 2 * self.width + 2)
        kinds: Buffer = Buffer(b"B", self.width)
        with nogil:
            while start < end:
                if self.find_edges(start, edges.ints):
                    self.read_plain_row(start, edges.ints, kinds.chars, words.ints, spellings.ints)
                elif not self.read_row(start, words.ints, spellings.ints):
                    break
                start += 1
        return start if start < end else None, words, spellings

    @cfunc
    @nogil
    @exceptval(check=False)
    def find_edges(self, row: Size, edges: p_int) -> bint:
        """For a row of just `width` cells without quotes, which needs no branch a cell."""
        start = self.starts.longs[row]
        end, text, separator = (
            self.splitter.line_end(start),
            self.splitter.text + start,
            self.splitter.separator,
        )
        if (
            end + OVER_READ > self.splitter.size
            or end - start > INT_MAX
            or self.splitter.has_quote(start, end)
        ):
            return False
        length: int32 = end - start - (text[end - start - 1] == 13)
        edge: p_int = edges + 1
        last = edges + 2 * self.width - 1
        edges[0] = 0
        for at in range(length):
            edge[0], edge[1] = at, at + 1
            edge += 2 * cast(Size, text[at] == separator)
            if last < edge:
                return False
        edge[0] = length
        if separator == 32:  # any run of blanks is one separator
            for at in range(length):
                if text[at] < 32 or (text[at] == 32 and (at == 0 or at == length - 1 or text[at + 1] == 32)):
                    return False
        return edge == last

    @cfunc
    @nogil
    @exceptval(check=False)
    def read_plain_row(self, row: Size, edges: p_int, kinds: p_uchar, words: p_int, spellings: p_int) -> void:
        start, out = self.starts.longs[row], self.values.doubles + row * self.width
        read_numbers(self.splitter.text + start, edges, self.width, out, kinds)
        seen: uchar = 0
        for column in range(self.width):
            seen |= kinds[column]
        for column in range(self.width if seen else 0):
            # A column that has shown a decimal point has nothing more to tell.
            if kinds[column] & NOT_A_NUMBER or (kinds[column] == DECIMAL and not spellings[column] & POINT):
                self.read_one(start + edges[2 * column], out + column, words + column, spellings + column)

    @cfunc
    @nogil
    @exceptval(check=False)
    def read_row(self, row: Size, words: p_int, spellings: p_int) -> bint:
        """False if it has too few cells, or more that are not empty."""
        at, out, cell = self.starts.longs[row], self.values.doubles + row * self.width, declare(Cell)
        column: Size = 0
        cell.ends_row = False
        while not cell.ends_row:
            following = self.splitter.cell(at, address(cell))
            if column < self.width:
                self.read_split(at, address(cell), out + column, words + column, spellings + column)
            elif cell.end > cell.start:
                return False
            at, column = following, column + 1
        return column >= self.width

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def read_one(self, at: Size, out: p_double, words: p_int, spellings: p_int) -> void:
        cell = declare(Cell)
        self.splitter.cell(at, address(cell))
        self.read_split(at, address(cell), out, words, spellings)

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def read_split(
        self, at: Size, cell: pointer[Cell], out: p_double, words: p_int, spellings: p_int
    ) -> void:
        first = self.splitter.text[cell.start]
        may_be_number: bint = cell.end > cell.start and ord("+") <= first <= ord("9")
        shown = (
            read_cell(self.splitter.text + cell.start, cell.end - cell.start, self.mark, out)
            if may_be_number
            else NO_NUMBER
        )
        if shown == NO_NUMBER:
            _mark_word(out, at)
            words[0] += 1
        else:
            spellings[0] |= shown

    def forget_numbers(self, columns: list[int], pool: Pool) -> None:
        """Makes every cell of those columns a word, so that its spelling can be had."""
        chosen = Buffer.of(b"i", sorted(columns))
        if columns:
            self.values.checked((self.rows - 1) * self.width + max(columns))
            pool.over_range(
                lambda start, end: self._locate(chosen, start, end), self.rows, SHARED_CELLS // self.width
            )

    def _locate(self, columns: Buffer, start: Size, end: Size) -> None:
        edges: Buffer = Buffer(b"i", 2 * self.width + 2)
        cell = declare(Cell)
        with nogil:
            for row in range(start, end):
                at, out = self.starts.longs[row], self.values.doubles + row * self.width
                is_plain: bint = columns.ints[columns.size - 1] > 0 and self.find_edges(row, edges.ints)
                passed: Size = 0
                for wanted in range(columns.size):
                    column = columns.ints[wanted]
                    while not is_plain and passed < column:
                        at, passed = self.splitter.cell(at, address(cell)), passed + 1
                    _mark_word(out + column, at + edges.ints[2 * column] if is_plain else at)

    def words_in(self, column: Size, known: list[bytes]) -> tuple[Strings, Buffer, Buffer]:
        """Its distinct words, after the `known` ones; each row's, or -1 for a number; and their counts."""
        table, cell = LabelTable(), declare(Cell)
        content: Buffer = Buffer(b"B")
        codes: Buffer = Buffer(b"i", self.rows)
        for word in known:
            table.make_room(1, len(word))
            table.intern(cast(p_uchar, word), len(word))
        cells = self.values.doubles + (self.values.checked(column) if self.rows else 0)
        with nogil:
            for row in range(self.rows):
                prefetch(cells + (row + 16) * self.width)
                codes.ints[row] = -1
                if isnan(cells[row * self.width]):
                    self.splitter.cell(cast(pointer[Bits], cells)[row * self.width] ^ NAN_BITS, address(cell))
                    length = cell.end - cell.start
                    if length > content.size or not table.has_room(length):
                        with gil:
                            content.resize(max(length, content.size))
                            table.make_room(table.count + 64, table.starts.longs[table.count] + 64 * length)
                    codes.ints[row] = table.intern(
                        content.chars, self.splitter.copy(address(cell), content.chars)
                    )
        counts: Buffer = Buffer.zeros(b"i", table.count)
        for row in range(self.rows):
            if codes.ints[row] >= 0:
                counts.ints[codes.ints[row]] += 1
        return table.tokens(), codes, counts

    def line_of(self, row: Size) -> int:
        return LineNumbers(self.line_jumps).line_of(self.starts.checked(row))

    def cells_of(self, row: Size) -> list[str]:
        return self.splitter.row(self.starts.longs[self.starts.checked(row)])[0]
