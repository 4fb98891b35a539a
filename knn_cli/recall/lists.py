"""A matrix with a list of rows for each query, in which rows may repeat and NO_ROW marks an empty place."""

import numpy as np

from knn_cli.core.arrays import NO_ROW, Array
from knn_cli.core.errors import KnnError, counted

PLACE_BITS = 32  # a row and its place are sorted as one integer, which is far quicker than argsort
PLACE_MASK = (1 << PLACE_BITS) - 1


def sorted_with_places(rows: Array, places: Array) -> tuple[Array, Array]:
    """Return the int64 rows in ascending order along the last axis, and the place that goes with each."""
    packed = rows << PLACE_BITS | places
    packed.sort()
    return packed >> PLACE_BITS, packed & PLACE_MASK


def require_width(rows: Array, k: int) -> None:
    """Raise KnnError if the lists have fewer than k places."""
    if rows.shape[1] < k:
        raise KnnError(f"it has {counted(rows.shape[1], 'neighbour')} a query, too few for k = {k}; lower -k")


class Lists:
    """The matrix `rows`, with where each row first occurs in its list."""

    def __init__(self, rows: Array) -> None:
        self.rows = rows
        columns = np.arange(rows.shape[1])
        ascending, places = sorted_with_places(rows, columns)
        run_starts = np.maximum.accumulate((np.diff(ascending, prepend=NO_ROW) != 0) * columns, axis=1)
        self.first_places = np.empty_like(places)  # for each place, the first that holds the same row
        np.put_along_axis(self.first_places, places, np.take_along_axis(places, run_starts, axis=1), axis=1)
        self.is_first: Array = (self.first_places == columns) & (rows != NO_ROW)
