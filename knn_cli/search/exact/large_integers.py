"""Exact ranking of integer points whose distances float64 would round.

The index finds k + 1 neighbours in float64, and any that are within rounding of each other are ranked again
in 128 bits. If the last two are that close, the true k-th neighbour may not have been found at all, so
every point that is as close is fetched and ranked too.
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
    """Makes a float64 index exact for integers whose reduced distances pass 2^53."""

    def __init__(self, inner: Index, tie_sets: TieSetSearch, work: Workload) -> None:
        super().__init__(inner, tie_sets, work)
        self.box = work.points.bounds()

    def search(self, queries: Points, k_per_query: Buffer, limit: float) -> Neighbours:
        """Return each query's neighbours in their exact order. `limit` is an exact integer, or infinite."""
        points = self.work.points.held()
        ranking = WideRanking(points, queries, k_per_query, self.work.metric, min(limit, 1 << 127))
        with_spare = k_per_query.capped(points.count, added=1)
        loose_limit = limit * ranking.rounding_factor
        # Clamping relies on the distance being a sum over the axes.
        clamped = ranking.clamp_to_box(*self.box) if self.work.metric.norm != LINF else queries
        found = self.inner.search(clamped, with_spare, loose_limit)
        retried = ranking.queries_to_retry(clamped, found)
        if retried.size:
            found.overwrite_lists(
                retried, self.inner.search(queries.take(retried), with_spare.take(retried), loose_limit)
            )
        pending, limits = ranking.rank_lists(found)
        if pending.size:
            for positions, candidates in self.tie_sets.within(queries.take(pending), limits):
                ranking.rank_candidates(found, pending.take(positions), candidates, self.tie_sets.groups())
        return found
