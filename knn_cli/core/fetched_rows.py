"""What is kept in memory of a base that has been searched in blocks."""

from __future__ import annotations

from cython import NULL, Py_ssize_t as Size, cast, cclass, cfunc, exceptval, final, nogil, p_double
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.points import Points, PointSet


@final
@cclass
class FetchedRows(PointSet):
    """`count` points, of which only the ascending `rows` can be read.

    `held` has those rows, and then any other points that stand for the rest in bounds on all of them.
    """

    rows: Buffer

    def __init__(self, count: Size, rows: Buffer, held: Points) -> None:
        rows.require_int32()
        if rows.size > held.count:
            raise ValueError(f"{held.count} points for {rows.size} rows")
        PointSet.__init__(self, held.values, count, held.dims)
        self.rows = rows

    @cfunc
    @nogil
    @exceptval(check=False)
    def point(self, row: Size, scratch: p_double) -> p_double:
        """Return where that row's coordinates are, by binary search, or NULL if they are not held."""
        low: Size = 0
        high: Size = self.rows.size
        while low < high:
            middle = (low + high) // 2
            if self.rows.ints[middle] < row:
                low = middle + 1
            else:
                high = middle
        if low < self.rows.size and self.rows.ints[low] == row:
            return self.values.doubles + low * self.dims
        return cast(p_double, NULL)

    def held(self) -> Points:
        """Return the points that are in memory."""
        return Points(self.values, self.dims)
