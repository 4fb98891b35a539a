"""A table as a list of columns, each with a summary of its cells."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from math import isnan

from knn_cli.core.buffer import Buffer
from knn_cli.core.dataset import RowNames
from knn_cli.core.pool import Pool
from knn_cli.formats.table.cells import cell_number
from knn_cli.formats.table.dialect import Dialect
from knn_cli.formats.table.grid import Grid, Words
from knn_cli.formats.table.header import MISSING
from knn_cli.formats.table.matrix import count_distinct, replace_value, summarise_columns

# Among numbers these can only mark a missing value. In a column of text they may be categories.
MISSING_NUMBER = ("-", "--", ".", "None", "none", "NAN")
FIRST_ROWS = 3  # from so many rows on, more never turn numbers into text without a question
BLOCK_ROWS = 1024  # so many rows are quick to look at, and not worth a thread


class Markers:
    """The words that mark a missing value, with those that --na names. They get a column's lowest codes."""

    def __init__(self, named: Sequence[str]) -> None:
        self.named = named
        self.words = [word.encode() for word in dict.fromkeys(["", *named, *MISSING, *MISSING_NUMBER])]
        self.count_in_text = len({*named, *MISSING})
        self.count_if_kept = len({"", *named})


class Column:
    """One column of a table. grid.py says what a word is.

    `low` and `high` bound its numbers, and are infinite if it has none.
    """

    def __init__(
        self,
        dialect: Dialect,
        grid: Grid,
        markers: Markers,
        index: int,
        summary: tuple[float, float, int, bool],
    ) -> None:
        self.dialect = dialect
        self.grid = grid
        self.markers = markers
        self.index = index  # in the table, from 0
        self.name = dialect.name_of(index)  # empty if it has none
        self.row_count = grid.row_count
        self.low, self.high, self.number_count, self.has_fractions = summary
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
        """The column's words, which begin with the markers whether those occur or not."""
        return self.grid.words_in(self.index, self.markers.words)

    @cached_property
    def text_count(self) -> int:
        """How many cells are neither numbers nor markers."""
        return self.row_count - self.number_count - self._count_below(len(self.markers.words))

    @cached_property
    def is_text(self) -> bool:
        """Whether this is a column of text: it has more text than numbers or, if it is kept, any text."""
        if self.is_kept and not self.number_count:
            return self._count_below(self.markers.count_if_kept) < self.row_count
        return self.text_count > (0 if self.is_kept else self.number_count)

    @property
    def is_integer(self) -> bool:
        """Whether this is a column of numbers, none of which has a fraction."""
        return bool(self.number_count) and not (self.is_text or self.has_fractions)

    @property
    def is_empty(self) -> bool:
        """Whether every cell is blank or a marker."""
        return not (self.number_count or self.text_count)

    @property
    def is_constant(self) -> bool:
        """Whether all cells that are not missing hold the same value."""
        return self.distinct_count(1) <= 1

    @property
    def starts_with_numbers(self) -> bool:
        """Whether its first few rows alone would be read as a column of numbers."""
        return not any(map(isnan, self.values[:FIRST_ROWS]))

    @property
    def missing_codes(self) -> range:
        """The codes of the words that mark a missing value here."""
        if not self.is_text:
            return range(len(self.markers.words))
        return range(self.markers.count_if_kept if self.is_kept else self.markers.count_in_text)

    @property
    def missing_count(self) -> int:
        """How many cells hold one of the `missing_codes`."""
        return self._count_below(len(self.missing_codes))

    def read_as(self, reference: "Column") -> "Column":
        """Have this column of a query table read as text or as numbers, as its reference column is."""
        self.is_kept, self.is_text = reference.is_kept, reference.is_text
        return self

    def first_row_with(self, codes: range) -> int:
        """Return the first row whose word has one of those codes. There must be one."""
        return next(row for row, code in enumerate(self.words.codes.view()) if code in codes)

    def categories(self) -> Iterator[tuple[int, str]]:
        """Yield the code and the text of each word that occurs and marks no missing value."""
        words, _, counts = self.words
        codes = range(len(self.missing_codes), len(words))
        return ((code, words[code].decode()) for code in codes if counts.view()[code])

    def category_counts(self) -> Buffer:
        """Return how many rows hold each word that marks no missing value."""
        return self.words.counts.part(len(self.missing_codes), self.words.counts.size)

    def distinct_count(self, max_count: int) -> int:
        """Count the different values that are not missing. Counting may stop anywhere above `max_count`."""
        count = 0
        if self.is_text or self.is_converted:
            counts = self.category_counts()
            count = counts.size - counts.indices_of(0).size
        if self.number_count and not self.is_converted:
            count += count_distinct(self.grid.values, self.grid.width, self.index, max_count)
        return count

    def has_distinct_integers(self) -> bool:
        """Return whether every row holds an integer, and no two hold the same."""
        may_differ = self.is_integer and self.number_count == self.row_count <= self.high - self.low + 1
        return may_differ and self.distinct_count(self.row_count) == self.row_count

    def rows_counted_in_order(self) -> int:
        """Return for how many rows the column counts 0, 1, 2 or 1, 2, 3 and so on, from the first row."""
        first = self.values[0]
        for row, value in enumerate(self.values):
            if first not in (0, 1) or value != first + row:
                return row
        return self.row_count

    def _count_below(self, code: int) -> int:
        """Return how many cells hold a word with a lower code. Numbers alone need no search for words."""
        has_words = self.number_count < self.row_count or self.is_converted
        return self.words.counts.total(0, code) if has_words else 0


class Table:
    """A file's cells, by column. `name` is the file's, for messages. A number that --na names becomes empty.

    To save memory a table is changed in place, so its steps have an order:
    1. `keep`, before any column is asked whether it is text.
    2. The roles and the checks, which may read both a column's `values` and its `words`.
    3. `convert_to_words`, after which those columns' `values` mean nothing.
    4. Building the points, which uses up all the numbers. Only `words` that were read before remain.
    """

    def __init__(self, name: str, dialect: Dialect, grid: Grid, markers: Markers, pool: Pool) -> None:
        self.name = name
        self.dialect = dialect
        self.grid = grid
        self.row_names: RowNames | None = None  # names that are no column, as those of word vectors
        self._markers = markers
        self._pool = pool
        for marker in markers.named:
            if (value := cell_number(marker)) is not None:
                replace_value(grid.values, value, grid.empty_cell)
        summaries = summarise_columns(grid.values, grid.width, pool)[: dialect.width]
        self.columns = [Column(dialect, grid, markers, *each) for each in enumerate(summaries)]

    def with_decimal_mark(self, mark: str) -> "Table":
        """Return the table read again with that decimal mark. This one and its columns become invalid."""
        grid = self.grid.with_decimal_mark(mark, self._pool)
        table = Table(self.name, self.dialect, grid, self._markers, self._pool)
        table.keep(column.index for column in self.columns if column.is_kept)
        return table

    def keep(self, indexes: Iterable[int]) -> None:
        """Take those columns as they are, as --keep asks. Among their text, `NA` and its like are words."""
        for index in indexes:
            self.columns[index].is_kept = True

    def row_describer(self) -> Callable[[int], str]:
        """Return a function that gives a row's file and line for a message, and keeps no table alive."""
        prefix, line_numbers = f"{self.name}: {self.dialect.row_noun}", self.grid.line_numbers
        return lambda row: f"{prefix} {line_numbers.line_of(row)}"

    def convert_to_words(self, columns: list[Column]) -> None:
        """Turn the numbers in those columns into words, as they were written, and collect the words.

        Labels, categories and row names need this. The columns' `values` must not be read afterwards.
        """
        pending = [
            column
            for column in columns
            if not column.is_converted and (column.number_count or self._markers.named)
        ]
        for column in pending:
            _ = column.text_count, column.is_text  # which must be settled while the numbers are there
            vars(column).pop("words", None)
            column.is_converted = True
        self.grid.convert_to_words([column.index for column in pending], self._pool)
        self.collect_words(columns)

    def collect_words(self, columns: list[Column]) -> None:
        """Compute `words` now, on all threads, for each of those columns that has any."""
        calls = [
            (column.index, self._markers.words)
            for column in columns
            if (column.is_converted or column.number_count < column.row_count) and "words" not in vars(column)
        ]
        if len(calls) > 1 and self.grid.row_count > BLOCK_ROWS:
            found = self._pool.map(self.grid.words_in, calls)
        else:
            found = [self.grid.words_in(*call) for call in calls]
        for (index, _), words in zip(calls, found, strict=True):
            self.columns[index].words = words
