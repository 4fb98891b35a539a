"""Exact ranking of integer points whose distances float64 would round.

The index finds one neighbour more than wanted. Where two of them, or one and the radius, lie within
rounding of each other, everything that close is ranked again with Python's integers.
"""

from __future__ import annotations

from knn_cli.core.buffer import Buffer
from knn_cli.core.limits import EXACT_INTEGERS
from knn_cli.core.neighbours import Neighbours
from knn_cli.core.points import Points
from knn_cli.search.exact.ties import Ties
from knn_cli.search.index import Index, Workload
from knn_cli.search.registry import build_index


class IntegerIndex(Index):
    def __init__(self, work: Workload) -> None:
        self.count = work.points.count
        self.ties = Ties(work.points, work.queries, work.k, work.settings)
        wider = Workload(
            work.points, work.queries, min(work.k + 1, self.count), work.limit, work.settings, work.pool
        )
        self.inner = build_index(work.settings.index, wider)
        self.name = self.inner.name
        self.batches_per_thread = self.inner.batches_per_thread
        self.largest_batch = self.inner.largest_batch

    def search(self, queries: Points, wanted: Buffer, limit: float) -> Neighbours:
        slack = 2 * self.ties.relative if limit >= EXACT_INTEGERS else 0
        found = self.inner.search(queries, wanted.capped(self.count, 1), limit * (1 + slack))
        doubtful = set(found.close_calls(1, self.ties.relative, 0, EXACT_INTEGERS))
        if slack and limit < float("inf"):
            edge = limit * (1 - slack)
            doubtful.update(
                query for query in range(found.size) if any(pair[0] >= edge for pair in found.of(query)[-1:])
            )
        if doubtful:
            numbers = Buffer.of(b"i", sorted(doubtful))
            for at, ranked in self.ties.ranked(queries.take(numbers), wanted.take(numbers).view()):
                found.replace(numbers.view()[at], [pair for pair in ranked if pair[0] <= limit])
        found.keep_nearest(wanted)
        return found
