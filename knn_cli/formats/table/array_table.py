"""An array in the shape of a table, so that its columns get their roles by the same rules."""

from collections.abc import Callable

import numpy as np

from knn_cli.core.arrays import as_matrix, to_buffer
from knn_cli.core.buffer import Buffer
from knn_cli.core.dataset import by_number
from knn_cli.core.points import Points
from knn_cli.core.pool import Pool
from knn_cli.core.strings import Strings
from knn_cli.formats.table.columns import Column, Table
from knn_cli.formats.table.dialect import Dialect
from knn_cli.formats.write.number_printer import shortest

STRETCH_VALUES = 1 << 16


class ArrayGrid:
    """Offers what Grid does. The only word is the empty one, for a NaN, until a column is spelled out."""

    def __init__(self, points: Points) -> None:
        self.values, self.rows, self.width = points.values, points.count, points.dims
        self.matrix = as_matrix(points)
        self.spelled: set[int] = set()
        gaps, has_fractions = np.zeros(self.width, int), np.zeros(self.width, bool)
        step = STRETCH_VALUES // self.width + 1
        for first in range(0, self.rows, step):
            part = self.matrix[first : first + step]
            if np.isnan(part.min()):
                gaps += np.isnan(part).sum(0)
            if not has_fractions.all():
                has_fractions |= (np.floor(part) < part).any(0)
        self.words, self.spellings = gaps.tolist(), has_fractions.tolist()

    def forget_numbers(self, columns: list[int], pool: Pool) -> None:
        self.spelled.update(columns)

    def words_in(self, column: int, known: list[bytes]) -> tuple[Strings, Buffer, Buffer]:
        values = self.matrix[:, column]
        filled, words = ~np.isnan(values), list(known)
        codes = np.where(filled, -1, known.index(b""))
        if column in self.spelled:
            distinct, places = np.unique(values[filled], return_inverse=True)
            words += [shortest(value + 0.0).encode() for value in distinct.tolist()]
            codes[filled] = len(known) + places
        counts = np.bincount(codes[codes >= 0], minlength=len(words))
        return Strings.of(words), to_buffer(b"i", codes), to_buffer(b"i", counts)

    def line_of(self, row: int) -> int:
        return row + 1

    def cells_of(self, row: int) -> list[str]:
        return ["nan" if value != value else shortest(value) for value in self.matrix[row].tolist()]


class ArrayTable(Table):
    def __init__(self, name: str, points: Points) -> None:
        self.name = name
        self.dialect = Dialect(b"", ",")
        self.dialect.width = self.dialect.padded_width = points.dims
        self.dialect.is_array = True
        self.grid = ArrayGrid(points)  # type: ignore[assignment]
        self.columns = [Column(self.dialect, self.grid, number) for number in range(points.dims)]

    def row_describer(self) -> Callable[[int], str]:
        """Return a function that gives a row's file and number for a message."""
        return by_number(f"{self.name}: row")
