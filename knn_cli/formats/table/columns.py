"""The one summary of a table's columns, from which every role is decided."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import starmap
from math import isnan

from knn_cli.core.buffer import Buffer
from knn_cli.core.errors import InputError
from knn_cli.core.pool import Pool
from knn_cli.core.strings import Strings
from knn_cli.formats.table.dialect import Dialect
from knn_cli.formats.table.grid import Grid
from knn_cli.formats.table.header import MISSING
from knn_cli.formats.table.line_numbers import LineNumbers

# Among numbers these can only be gaps. Among words they may be categories.
MISSING_NUMBER = ("-", "--", ".", "None", "none", "NAN")
MARKERS = [marker.encode() for marker in (*MISSING, *MISSING_NUMBER)]
STRETCH = 4096  # rows looked at before asking whether the answer is known


class Column:
    """If it is `kept`, only an empty cell is a gap among its words."""

    def __init__(self, dialect: Dialect, grid: Grid, number: int) -> None:
        self.dialect = dialect
        self.grid = grid
        self.number = number
        self.name = dialect.name_of(number)
        self.kept = self.is_spelled = False

    def __str__(self) -> str:
        return self.dialect.describe(self.number)

    def place(self, row: int) -> str:
        return f"{'row' if self.dialect.is_array else 'line'} {self.grid.line_of(row)}, {self}"

    def cell(self, row: int) -> str:
        return self.grid.cells_of(row)[self.number]

    @property
    def values(self) -> Sequence[float]:
        """NaN for each cell that is no number."""
        return self.grid.values.view()[self.number :: self.grid.width]  # type: ignore[no-any-return]

    @cached_property
    def words(self) -> tuple[Strings, Buffer, Buffer]:
        """The markers of gaps and then its other distinct words; each row's, or -1; and their counts."""
        return self.grid.words_in(self.number, MARKERS)

    @cached_property
    def number_count(self) -> int:
        return int(self.grid.rows - self.grid.words[self.number])

    @cached_property
    def stray_words(self) -> int:
        """Cells that are neither numbers nor mark a gap."""
        if self.number_count == self.grid.rows:
            return 0
        return self.words[2].total(len(MARKERS), self.words[2].size)

    @cached_property
    def is_text(self) -> bool:
        if self.kept and not self.number_count:
            return self.words[2].total(1, self.words[2].size) > 0
        return self.stray_words > (0 if self.kept else self.number_count)

    def gap_codes(self, as_text: bool) -> int:
        """The words before this one are gaps."""
        return (1 if self.kept else len(MISSING)) if as_text else len(MARKERS)

    def gaps(self, as_text: bool) -> int:
        return 0 if self.number_count == self.grid.rows else self.words[2].total(0, self.gap_codes(as_text))

    def first_row(self, codes: range) -> int:
        return next(row for row, code in enumerate(self.words[1].view()) if code in codes)

    def distinct(self, most: int) -> int:
        """Its different values, gaps aside. Any count above `most` stands for all of them."""
        words = 0
        if self.is_text:
            counts = self.words[2].part(self.gap_codes(True), self.words[2].size)
            words = counts.size - counts.indices_of(0).size
        return words + (len(self.numbers(most)) if self.number_count and not self.is_spelled else 0)

    def numbers(self, most: int) -> set[float]:
        """The different ones, or more than `most` of them."""
        seen: set[float] = set()
        for start in range(0, self.grid.rows, STRETCH):
            seen.update(value for value in set(self.values[start : start + STRETCH]) if not isnan(value))
            if len(seen) > most:
                break
        return seen

    @cached_property
    def is_integer(self) -> bool:
        if self.is_text or not self.grid.spellings[self.number]:
            return not self.is_text
        return all(value.is_integer() or isnan(value) for value in self.values)

    @cached_property
    def is_constant(self) -> bool:
        return self.distinct(1) <= 1

    def has_padded_numbers(self) -> bool:
        """Such as 038.1, which is a code and no measurement."""
        rows = range(0, self.grid.rows, self.grid.rows // STRETCH + 1)
        return any(re.match(r"0[0-9]", self.cell(row)) for row in rows)


class Table:
    def __init__(self, name: str, dialect: Dialect) -> None:
        self.name = name  # of its file
        self.dialect = dialect
        self.grid = Grid(dialect.splitter, max(dialect.width, 1))
        self.columns: list[Column] = []

    def read(self, mark: str | None, pool: Pool) -> None:
        """May come again, once the decimal mark is known."""
        if self.grid.values is None:
            self.grid.find_rows(self.dialect.start)
        if (row := self.grid.read(mark, pool)) is not None:
            cells = self.grid.cells_of(row)
            filled = (
                max(at + 1 for at, cell in enumerate(cells) if cell)
                if len(cells) > self.dialect.width
                else len(cells)
            )
            place = self.dialect.describe(min(filled, self.dialect.width))
            raise InputError(self.grid.line_of(row), self.dialect.wrong_width(filled), place)
        self.columns = [Column(self.dialect, self.grid, number) for number in range(self.dialect.width)]

    def row_describer(self) -> Callable[[int], str]:
        """Return a function that gives a row's file and line for a message, and keeps no table alive."""
        name, line_of = self.name, LineNumbers(self.grid.line_jumps).line_of
        return lambda row: f"{name}: line {line_of(row)}"

    def spell_out(self, columns: list[Column], pool: Pool) -> None:
        """From now on those columns hold words alone, as they were written."""
        with_numbers = [column for column in columns if column.number_count and not column.is_spelled]
        for column in with_numbers:
            _ = column.is_text, column.is_integer  # as they were
            vars(column).pop("words", None)
            column.is_spelled = True
        self.grid.forget_numbers([column.number for column in with_numbers], pool)
        self.look_at_words(columns, pool)

    def look_at_words(self, columns: list[Column], pool: Pool) -> None:
        """Now, on all threads, and before the grid's numbers are used up."""
        wordy = [column for column in columns if column.is_spelled or column.number_count < self.grid.rows]
        unread = [(column.number, MARKERS) for column in wordy if "words" not in vars(column)]
        read = (
            pool.map(self.grid.words_in, unread)
            if self.grid.rows > STRETCH
            else starmap(self.grid.words_in, unread)
        )
        for (number, _), words in zip(unread, read, strict=True):
            self.columns[number].words = words
