"""A table as a list of columns, each with the summary from which its role is decided."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import starmap
from math import isnan

from knn_cli.core.pool import Pool
from knn_cli.formats.table.dialect import Dialect
from knn_cli.formats.table.grid import Grid, Words
from knn_cli.formats.table.header import MISSING

# Among numbers these can only mark a missing value. In a column of text they may be categories.
MISSING_NUMBER = ("-", "--", ".", "None", "none", "NAN")
# The first words of every column, so that missing values have the lowest codes. The empty word is code 0.
MARKERS = [marker.encode() for marker in (*MISSING, *MISSING_NUMBER)]
BLOCK_ROWS = 4096  # so many rows are quick to look at, and not worth a thread


class Column:
    """One column of a table. Its summaries are computed on first use. grid.py says what a word is."""

    def __init__(self, dialect: Dialect, grid: Grid, index: int) -> None:
        self.dialect = dialect
        self.grid = grid
        self.index = index  # in the table, from 0
        self.name = dialect.name_of(index)  # empty if it has none
        self.is_kept = False  # see Table.keep
        self.is_converted = False  # see Table.convert_to_words

    def __str__(self) -> str:
        return self.dialect.describe(self.index)

    def place(self, row: int) -> str:
        """Return where that row's cell is, for a message, as in "line 3, column 2 ('age')"."""
        return f"{self.dialect.row_noun} {self.grid.line_numbers.line_of(row)}, {self}"

    def cell(self, row: int) -> str:
        """Return the text of that row's cell. It splits the whole row again, so it is slow."""
        return self.grid.cells_of(row)[self.index]

    @property
    def values(self) -> Sequence[float]:
        """Each row's number, or NaN for a word. This is a view of the grid, and not a copy."""
        return self.grid.values.view()[self.index :: self.grid.width]  # type: ignore[no-any-return]

    @cached_property
    def words(self) -> Words:
        """The column's words, which begin with the MARKERS whether those occur or not."""
        return self.grid.words_in(self.index, MARKERS)

    @cached_property
    def number_count(self) -> int:
        """How many cells are numbers."""
        return self.grid.row_count - self.grid.word_counts[self.index]

    @cached_property
    def text_count(self) -> int:
        """How many cells are neither numbers nor any of the MARKERS."""
        if self.number_count == self.grid.row_count:
            return 0
        return self.words.counts.total(len(MARKERS), self.words.counts.size)

    @cached_property
    def is_text(self) -> bool:
        """Whether this is a column of text: it has more text than numbers or, if it is kept, any text."""
        if self.is_kept and not self.number_count:
            return self.words.counts.total(1, self.words.counts.size) > 0
        return self.text_count > (0 if self.is_kept else self.number_count)

    @cached_property
    def is_integer(self) -> bool:
        """Whether this is a column of numbers, none of which has a fraction."""
        if self.is_text:
            return False
        if not self.grid.marks_shown[self.index]:
            return True
        return all(value.is_integer() or isnan(value) for value in self.values)

    @cached_property
    def is_constant(self) -> bool:
        """Whether all cells that are not missing hold the same value."""
        return self.distinct_count(1) <= 1

    def missing_codes(self, *, as_text: bool) -> range:
        """Return the codes of the words that mark a missing value, among text or else among numbers.

        The caller says which, because a query table's column is read as its reference column is.
        """
        if not as_text:
            return range(len(MARKERS))
        return range(1 if self.is_kept else len(MISSING))

    def missing_count(self, *, as_text: bool) -> int:
        """Return how many cells hold one of the `missing_codes`."""
        if self.number_count == self.grid.row_count:
            return 0
        return self.words.counts.total(0, self.missing_codes(as_text=as_text).stop)

    def first_row_with(self, codes: range) -> int:
        """Return the first row whose word has one of those codes. There must be one."""
        return next(row for row, code in enumerate(self.words.codes.view()) if code in codes)

    def distinct_count(self, max_count: int) -> int:
        """Count the different values that are not missing. Counting may stop anywhere above `max_count`."""
        count = 0
        if self.is_text:
            counts = self.words.counts.part(self.missing_codes(as_text=True).stop, self.words.counts.size)
            count += counts.size - counts.indices_of(0).size
        if self.number_count and not self.is_converted:
            count += len(self.distinct_numbers(max_count))
        return count

    def distinct_numbers(self, max_count: int) -> set[float]:
        """Return the different numbers. If there are more than `max_count`, the rest may be left out."""
        seen: set[float] = set()
        for start in range(0, self.grid.row_count, BLOCK_ROWS):
            seen.update(value for value in set(self.values[start : start + BLOCK_ROWS]) if not isnan(value))
            if len(seen) > max_count:
                break
        return seen

    def has_padded_numbers(self) -> bool:
        """Return whether some sampled cell has a leading zero, as in 038.1, which marks it as a code."""
        rows = range(0, self.grid.row_count, self.grid.row_count // BLOCK_ROWS + 1)
        return any(re.match(r"0[0-9]", self.cell(row)) for row in rows)

    def _prepare_for_conversion(self) -> None:
        """Settle `is_text` and `is_integer` while the numbers are there, and forget the cached words."""
        _ = self.is_text, self.is_integer
        vars(self).pop("words", None)
        self.is_converted = True


class Table:
    """A file's cells, by column. `name` is the file's, for messages.

    To save memory a table is changed in place, so its steps have an order:
    1. `keep`, before any column is asked whether it is text.
    2. The questions that decide the roles, which may read both a column's `values` and its `words`.
    3. `convert_to_words`, after which those columns' `values` mean nothing.
    4. Building the points, which uses up all the numbers. Only `words` that were read before remain.
    """

    def __init__(self, name: str, dialect: Dialect, grid: Grid) -> None:
        self.name = name
        self.dialect = dialect
        self.grid = grid
        self.columns = [Column(dialect, grid, index) for index in range(dialect.width)]

    def with_decimal_mark(self, mark: str, pool: Pool) -> "Table":
        """Return the table read again with that decimal mark. This one and its columns become invalid."""
        table = Table(self.name, self.dialect, self.grid.with_decimal_mark(mark, pool))
        table.keep(column.index for column in self.columns if column.is_kept)
        return table

    def keep(self, indexes: Iterable[int]) -> None:
        """Take those columns as they are, as --keep asks. Among their text, only an empty cell is missing.

        This changes what `Column.is_text` decides, so it must come before that is asked.
        """
        for index in indexes:
            self.columns[index].is_kept = True

    def row_describer(self) -> Callable[[int], str]:
        """Return a function that gives a row's file and line for a message, and keeps no table alive."""
        prefix, line_numbers = f"{self.name}: {self.dialect.row_noun}", self.grid.line_numbers
        return lambda row: f"{prefix} {line_numbers.line_of(row)}"

    def convert_to_words(self, columns: list[Column], pool: Pool) -> None:
        """Turn the numbers in those columns into words, as they were written, and collect the words.

        Labels, categories and row names need this. The columns' `values` must not be read afterwards.
        """
        with_numbers = [column for column in columns if column.number_count and not column.is_converted]
        for column in with_numbers:
            column._prepare_for_conversion()
        self.grid.convert_to_words([column.index for column in with_numbers], pool)
        self.collect_words(columns, pool)

    def collect_words(self, columns: list[Column], pool: Pool) -> None:
        """Compute `words` now, on all threads, for each of those columns that has any.

        Building points overwrites the grid's values, after which words can no longer be found.
        """
        calls = [
            (column.index, MARKERS)
            for column in columns
            if (column.is_converted or column.number_count < self.grid.row_count)
            and "words" not in vars(column)
        ]
        if self.grid.row_count > BLOCK_ROWS:
            found = pool.map(self.grid.words_in, calls)
        else:
            found = list(starmap(self.grid.words_in, calls))
        for (index, _), words in zip(calls, found, strict=True):
            self.columns[index].words = words
