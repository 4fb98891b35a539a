"""Exact ranking of integer points whose distances float64 would round.

The index finds one neighbour more than wanted, and those are ranked again in 128 bits. If the last two
lie within rounding of each other, so is everything that close.
"""

from __future__ import annotations

from knn_cli.core.buffer import Buffer
from knn_cli.core.metrics.metric import LINF
from knn_cli.search.exact.refining_index import RefiningIndex
from knn_cli.search.exact.wide_ranking import WideRanking

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.neighbours import Neighbours
    from knn_cli.core.points import Points
    from knn_cli.search.exact.tie_set_search import TieSetSearch
    from knn_cli.search.index import Index, Workload


class LargeIntegerIndex(RefiningIndex):
    def __init__(self, inner: Index, tie_sets: TieSetSearch, work: Workload) -> None:
        super().__init__(inner, tie_sets, work)
        self.box = work.points.bounds()

    def search(self, queries: Points, k_per_query: Buffer, limit: float) -> Neighbours:
        """`limit` is an exact integer, or infinite."""
        points = self.work.points
        ranking = WideRanking(points, queries, k_per_query, self.work.metric, min(limit, 1 << 127))
        spare, reach = k_per_query.capped(points.count, 1), limit * ranking.stretch
        pulled = ranking.clamp_to_box(*self.box) if self.work.metric.norm != LINF else queries
        found = self.inner.search(pulled, spare, reach)
        misled = ranking.queries_to_retry(pulled, found)
        if misled.size:
            found.replace(misled, self.inner.search(queries.take(misled), spare.take(misled), reach))
        doubtful, limits = ranking.rank_clear_cuts(found)
        if doubtful.size:
            for places, bands in self.tie_sets.within(queries.take(doubtful), limits):
                ranking.rank_bands(found, doubtful.take(places), bands, self.tie_sets.groups())
        return found
