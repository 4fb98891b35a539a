"""Divides rows into *cohorts*, which are the rows that agree on some of their tags."""

from __future__ import annotations

from cython import Py_ssize_t as Size, nogil
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.search.kernels.duplicates import PointTable
from cython.cimports.libc.string import memcpy


class Cohorts:
    """Some rows of the points, divided by the tags on `axes`. Building it takes linear time.

    The rows that will make up a cohort must come in ascending order.
    """

    def __init__(self, points: Points, rows: Buffer, axes: list[int]) -> None:
        tags = points.select(rows, axes)
        groups = PointTable(tags).groups()
        self.axes = axes
        self.count = groups.count
        self.starts = groups.starts
        self.rows = rows.take(groups.rows)
        self.table = PointTable(tags.take(groups.first_rows()))

    def rows_of(self, cohorts: list[int]) -> Buffer:
        """Return the rows of those cohorts, one cohort after another."""
        rows: Buffer = Buffer(b"i")
        for cohort in cohorts:
            first: Size = self.starts.ints[self.starts.checked(cohort)]
            count: Size = self.starts.ints[self.starts.checked(cohort + 1)] - first
            rows.resize(rows.size + count)
            memcpy(rows.ints + rows.size - count, self.rows.ints + first, count * rows.item_bytes)
        return rows

    def larger_than(self, size: Size) -> list[int]:
        """Return the cohorts that have more than so many rows."""
        starts = self.starts.ints
        return [cohort for cohort in range(self.count) if starts[cohort + 1] - starts[cohort] > size]

    def sort_queries(self, queries: Points) -> tuple[Buffer, Buffer]:
        """Return `order` and `starts`, where order[starts[c] : starts[c + 1]] are the queries of cohort c.

        A query belongs to the cohort that has its tags, and is left out if none does.
        """
        tags: Points = queries.select(Buffer.arange(queries.count), self.axes)
        cohorts: Buffer = Buffer(b"i", queries.count)
        order: Buffer = Buffer(b"i", queries.count)
        starts: Buffer = Buffer.zeros(b"i", self.count + 2)
        with nogil:  # a counting sort, in which starts[c + 1] moves from the start of cohort c to its end
            for query in range(queries.count):
                cohorts.ints[query] = self.table.find(tags.values.doubles + query * tags.dims)
            for query in range(queries.count):
                starts.ints[cohorts.ints[query] + 2] += cohorts.ints[query] >= 0
            for cohort in range(self.count):
                starts.ints[cohort + 2] += starts.ints[cohort + 1]
            for query in range(queries.count):
                if cohorts.ints[query] >= 0:
                    order.ints[starts.ints[cohorts.ints[query] + 1]] = query
                    starts.ints[cohorts.ints[query] + 1] += 1
        starts.size = self.count + 1
        order.size = starts.ints[self.count]
        return order, starts
