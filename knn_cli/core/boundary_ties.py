"""What ties with each query's neighbours.

The *cut* lies after a query's last neighbour. Its *band* is every point that could fall on either side
of it: the neighbours that are not sure, and the points that could replace them.
"""

from __future__ import annotations

from cython import Py_ssize_t as Size, bint, cast, pointer, sizeof
from cython.cimports.knn_cli.core.boundary_ties import JOINED, SURE, Boundary, TiedRun
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.neighbours import Neighbours


class DuplicateGroups:
    """Copies of one point. Group g is rows[starts[g] : starts[g + 1]], ascending."""

    def __init__(self, starts: Buffer, rows: Buffer) -> None:
        self.starts = starts
        self.rows = rows
        self.count = starts.size - 1

    def first_rows(self) -> Buffer:
        return self.rows.take(self.starts.part(0, self.count))


class BoundaryTies:
    """Bands can be as large as the input, so they arrive a few at a time, for the queries in `ready`.

    A band lists `groups`. `nears` and `fars` bound each slot's reduced distance.
    """

    def __init__(self, found: Neighbours) -> None:
        self.found = found
        self.ready = Buffer(b"i")
        self.band = Buffer(b"i")
        self.groups: DuplicateGroups = None  # type: ignore[assignment]  # until there is a band
        self.marks = Buffer(b"B", found.rows.size)
        self.nears = Buffer(b"d", found.rows.size)
        self.fars = Buffer(b"d", found.rows.size)
        self.cut_bytes = Buffer.zeros(b"B", found.size * sizeof(Boundary))
        self.cuts: pointer[Boundary] = cast(pointer[Boundary], self.cut_bytes.chars)

    def run_across(self, query: Size, k: Size, run: pointer[TiedRun]) -> bint:
        """Whether the k-th neighbour ties with the next. The query must have k, and at least one."""
        marks, count = self.marks.chars + self.found.starts.longs[query], self.found.counts.ints[query]
        run.in_band = not marks[k - 1] & SURE
        if run.in_band:
            run.start, run.end = self.cuts[query].sure, count
            return True
        if k == count or not marks[k] & JOINED:
            return False
        run.start, run.end = k - 1, k + 1
        while run.start > 0 and marks[run.start] & JOINED:
            run.start -= 1
        while run.end < count and marks[run.end] & JOINED:
            run.end += 1
        return True

    def note_first_ties(self, ranks: Buffer) -> None:
        """For each ready query, the first rank from 1 that ties with the next or with the radius, or 0."""
        for at in range(self.ready.size):
            query = ranks.checked(self.ready.ints[at])
            marks, count = self.marks.chars + self.found.starts.longs[query], self.found.counts.ints[query]
            rank: Size = 1
            while rank < count and not marks[rank] & JOINED:
                rank += 1
            ranks.ints[query] = rank if rank < count or self.cuts[query].rows else 0
