"""The interface to a table's data cells, which `TextGrid` provides for text and `ArrayGrid` for an array.

Every cell is either a number or a *word*. A word is anything else: text, an empty cell, or a marker of a
missing value such as `NA`.
"""

from typing import NamedTuple, Protocol

from knn_cli.core.buffer import Buffer
from knn_cli.core.pool import Pool
from knn_cli.core.strings import Strings
from knn_cli.formats.table.line_numbers import LineNumbers


class Words(NamedTuple):
    """The words of one column. A word's *code* is its index in `texts`."""

    texts: Strings  # the distinct words
    codes: Buffer  # each row's int32 code, or -1 if its cell is a number
    counts: Buffer  # how many rows have each code


class RowText(NamedTuple):
    """The text of a table's rows."""

    text: bytes
    separator: str
    row_starts: Buffer  # each row's int64 offset


class Grid(Protocol):
    """A table's data cells, without its titles and its header. Rows and columns count from 0."""

    row_count: int
    width: int
    values: Buffer  # a float64 for each cell, row by row; NaN for a word
    empty_cell: float  # the value that an empty cell has
    # For each column, the decimal marks that its numbers show, as the bits of cells.pxd. It is 0 if none
    # has a decimal mark.
    marks_shown: list[int]
    mark: int  # the byte of the decimal mark, or 0 if each number is read by its own
    line_numbers: LineNumbers  # where each row is, for messages

    def cells_of(self, row: int) -> list[str]:
        """Return the text of each of that row's cells."""

    def as_text(self) -> RowText:
        """Return the rows as text for a `Splitter`. Requires that `values` has not been overwritten."""

    def words_in(self, column: int, known: list[bytes]) -> Words:
        """Return that column's words. Requires that `values` has not been overwritten yet.

        The `known` words, which must include the empty one, get the first codes whether they occur or not.
        """

    def convert_to_words(self, columns: list[int], pool: Pool) -> None:
        """Make `words_in` treat the numbers in those columns as words too. Their `values` may be lost."""

    def with_decimal_mark(self, mark: str, pool: Pool) -> "Grid":
        """Return the same cells, read with that decimal mark. This grid must not be used afterwards."""
