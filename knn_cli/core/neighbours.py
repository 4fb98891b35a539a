"""What a search returns for a batch of queries."""

from __future__ import annotations

from cython import Py_ssize_t as Size, int as int32
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.metrics.metric import Metric


class Neighbours:
    """A list of neighbours for each of `size` queries. A new one has k_per_query[q] empty slots for query q.

    A *slot* is an index into `rows` and `distances`, and a *rank* is a position in one query's list. Query
    q owns the slots from starts[q] to starts[q + 1], of which the first counts[q] are filled. A list
    ascends by (distance, row), and its distances are in the reduced form of `metric`.
    """

    def __init__(self, k_per_query: Buffer, metric: Metric) -> None:
        k_per_query.require_int32()
        self.metric = metric
        self.size = k_per_query.size
        self.counts = Buffer.zeros(b"i", self.size)
        self.starts = Buffer(b"l", self.size + 1)
        starts, ks = self.starts.longs, k_per_query.ints
        total: Size = 0
        for query in range(k_per_query.size):
            starts[query] = total
            total += ks[query]
        starts[self.size] = total
        self.max_k = k_per_query.largest()
        self.rows = Buffer(b"i", self.starts.longs[self.size])
        self.distances = Buffer(b"d", self.rows.size)

    def of(self, query: Size) -> list[tuple[float, int]]:
        """Return one query's neighbours as (reduced distance, row) pairs, nearest first."""
        start = self.starts.longs[self.counts.checked(query)]
        end = start + self.counts.ints[query]
        return [(self.distances.doubles[at], self.rows.ints[at]) for at in range(start, end)]

    def overwrite_lists(self, queries: Buffer, others: Neighbours) -> None:
        """Overwrite the list of queries[i] with list i of `others`, as far as it fits that query's slots."""
        queries.require_int32()
        for at in range(others.size):
            query = self.counts.checked(queries.ints[queries.checked(at)])
            start, source = self.starts.longs[query], others.starts.longs[at]
            self.counts.ints[query] = min(others.counts.ints[at], self.starts.longs[query + 1] - start)
            for rank in range(self.counts.ints[query]):
                self.rows.ints[start + rank] = others.rows.ints[source + rank]
                self.distances.doubles[start + rank] = others.distances.doubles[source + rank]

    def leave_out(self, query: Size, row: int32, k: Size) -> Size:
        """Remove `row` from the query's list if it is there, and keep at most `k` of the rest.

        Return the rank that `row` had, or the list's former length if it was not there.
        """
        start, count = self.starts.longs[query], self.counts.ints[query]
        rows, distances = self.rows.ints + start, self.distances.doubles + start
        rank: Size = 0
        while rank < count and rows[rank] != row:
            rank += 1
        for at in range(rank + 1, count):
            rows[at - 1], distances[at - 1] = rows[at], distances[at]
        self.counts.ints[query] = min(count - (rank < count), k)
        return rank

    def leave_out_own_rows(self, first_row: Size, k_per_query: Buffer) -> None:
        """Remove each query's own row, which is first_row + query, and keep at most its k of the rest."""
        for query in range(self.size):
            self.leave_out(query, first_row + query, k_per_query.ints[k_per_query.checked(query)])
