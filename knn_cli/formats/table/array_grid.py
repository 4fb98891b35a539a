"""An array in the shape of a table's cells, so that its columns get their roles by the same rules."""

import numpy as np

from knn_cli.core.arrays import as_matrix, to_buffer
from knn_cli.core.buffer import Buffer
from knn_cli.core.points import Points
from knn_cli.core.pool import Pool
from knn_cli.core.strings import Strings
from knn_cli.formats.table.grid import Grid, RowText, Words
from knn_cli.formats.table.line_numbers import LineNumbers
from knn_cli.formats.write.input_rows import rows_text
from knn_cli.formats.write.number_printer import shortest


class ArrayGrid(Grid):
    """The Grid of an array. A NaN is an empty cell, and a number reads as if it were printed."""

    def __init__(self, points: Points) -> None:
        self.row_count = points.count
        self.width = points.dims
        self.values = points.values
        self._matrix = as_matrix(points)
        self.empty_cell = np.nan
        self.marks_shown = [0] * self.width
        self.mark = 0
        self.line_numbers = LineNumbers(Buffer.of(b"l", [0, 1]))  # row 0 is called 1, and so on
        self._word_columns: set[int] = set()

    def cells_of(self, row: int) -> list[str]:
        """Return that row's numbers, printed."""
        return ["nan" if value != value else shortest(value) for value in self._matrix[row].tolist()]

    def as_text(self) -> RowText:
        """Return the rows printed, a line for each."""
        text = rows_text(Points(self.values, self.width))
        line_ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n"))
        return RowText(text, " ", to_buffer(b"l", np.append(0, line_ends + 1)[:-1]))

    def words_in(self, column: int, known: list[bytes]) -> Words:
        """Return the column's NaNs as the empty word, and its numbers as printed if it was converted."""
        values = self._matrix[:, column]
        is_number, texts = ~np.isnan(values), list(known)
        codes = np.where(is_number, -1, known.index(b""))
        if column in self._word_columns:
            distinct, indexes = np.unique(values[is_number], return_inverse=True)
            texts += [shortest(value + 0.0).encode() for value in distinct.tolist()]
            codes[is_number] = len(known) + indexes
        counts = np.bincount(codes[codes >= 0], minlength=len(texts))
        return Words(Strings.of(texts), to_buffer(b"i", codes), to_buffer(b"i", counts))

    def convert_to_words(self, columns: list[int], pool: Pool) -> None:
        """Note that `words_in` is to print the numbers in those columns."""
        self._word_columns.update(columns)

    def with_decimal_mark(self, mark: str, pool: Pool) -> Grid:
        """Return this grid, as binary numbers have no decimal mark."""
        return self
