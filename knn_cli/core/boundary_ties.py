"""What ties with each query's neighbours, and the terms that all the code for ties uses.

    tie               Two distances tie if they are equal, or if rounding could put them in either order.
                      An ErrorModel bounds each distance by an Interval, and they tie if those overlap.
    boundary          The point in a query's ranking just after its k-th neighbour, or at the radius if
                      that comes first.
    certain           A neighbour is certain if no way of breaking ties drops it.
    tie set           The rows that could fall on either side of the boundary: the neighbours that are not
                      certain, and the other rows that could replace them. Most queries have none.
    remaining slots   k less the certain neighbours: how many neighbours the tie set must supply.
    duplicate group   Rows that hold the same point. A tie set is a list of such groups, so that a million
                      duplicates cost no more than one.

For example, take k = 3 and a query at 0, among points on a line:

    row          0    1    2  |  3    4
    coordinate   1    2   -2  |  2    5
    distance     1    2    2  |  2    5
                           boundary

The earlier row wins a tie, so the neighbours are rows 0, 1 and 2. Only row 0 is certain. The tie set is rows
1, 2 and 3, in the duplicate groups {1, 3} and {2}, and any two of them could fill the 2 remaining slots.

search/ties.py finds all this. The predict package reads it, either to share the remaining slots equally,
which here gives each tied row 2/3 of a vote, or to find every answer that some choice of rows would give.
"""

from __future__ import annotations

from cython import Py_ssize_t as Size, bint, cast, pointer, sizeof
from cython.cimports.knn_cli.core.boundary_ties import CERTAIN, TIES_WITH_PREVIOUS, Boundary, TiedRun
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.neighbours import Neighbours


class DuplicateGroups:
    """The rows, divided into groups of equal points. Group g is rows[starts[g] : starts[g + 1]], ascending.

    Where duplicates are too few to be worth merging, each row is a group of its own.
    """

    def __init__(self, starts: Buffer, rows: Buffer) -> None:
        self.starts = starts
        self.rows = rows
        self.count = starts.size - 1

    def first_rows(self) -> Buffer:
        """Return the earliest row of each group."""
        return self.rows.take(self.starts.part(0, self.count))


class BoundaryTies:
    """The neighbours of a batch of queries, with their marks, boundaries and tie sets. TieMarker fills it in.

    One tie set can be as large as the input, so they are never all held at once. The object is filled in
    steps, each of which completes the queries in `ready`: first all those without a tie set, and then the
    others a few at a time. Each step replaces `ready`, `tied_groups` and `groups`, so a query's tie set can
    be read only during its own step.
    """

    def __init__(self, found: Neighbours) -> None:
        self.found = found
        self.marks = Buffer(b"B", found.rows.size)
        self.nears = Buffer(b"d", found.rows.size)
        self.fars = Buffer(b"d", found.rows.size)
        self.boundary_bytes = Buffer.zeros(b"B", found.size * sizeof(Boundary))
        self.boundaries: pointer[Boundary] = cast(pointer[Boundary], self.boundary_bytes.chars)
        self.ready = Buffer(b"i")
        self.tied_groups = Buffer(b"i")
        self.groups = DuplicateGroups(Buffer.zeros(b"i", 1), Buffer(b"i"))

    def run_across(self, query: Size, k: Size, run: pointer[TiedRun]) -> bint:
        """Return whether the k-th neighbour ties with the next row, and if so write their whole run to `run`.

        k is from 1 to the query's count of neighbours, so one search can serve each smaller k too.
        """
        marks, count = self.marks.chars + self.found.starts.longs[query], self.found.counts.ints[query]
        run.is_tie_set = not marks[k - 1] & CERTAIN
        if run.is_tie_set:
            run.start, run.end = self.boundaries[query].certain_count, count
            return True
        if k == count or not marks[k] & TIES_WITH_PREVIOUS:
            return False
        run.start, run.end = k - 1, k + 1
        while run.start > 0 and marks[run.start] & TIES_WITH_PREVIOUS:
            run.start -= 1
        while run.end < count and marks[run.end] & TIES_WITH_PREVIOUS:
            run.end += 1
        return True

    def write_counts_with_ties(self, counts: Buffer) -> None:
        """Write for each ready query how many rows are certain or in its tie set.

        `counts` is an int32 buffer with an item for each query of the batch.
        """
        for at in range(self.ready.size):
            query = counts.checked(self.ready.ints[at])
            counts.ints[query] = self.boundaries[query].certain_count + self.boundaries[query].tied_rows

    def write_first_tied_ranks(self, ranks: Buffer) -> None:
        """Write for each ready query the first rank that ties with the next row or the radius, or else 0.

        These ranks count from 1. `ranks` is an int32 buffer with an item for each query of the batch.
        """
        for at in range(self.ready.size):
            query = ranks.checked(self.ready.ints[at])
            marks, count = self.marks.chars + self.found.starts.longs[query], self.found.counts.ints[query]
            rank: Size = 1
            while rank < count and not marks[rank] & TIES_WITH_PREVIOUS:
                rank += 1
            ranks.ints[query] = rank if rank < count or self.boundaries[query].tied_rows else 0
