"""An exact index of unit vectors, whose ties go to the earlier row. near_ties.py has the rule."""

from __future__ import annotations

from knn_cli.search.exact.near_ties import finish_runs, order_runs
from knn_cli.search.exact.refining_index import RefiningIndex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.buffer import Buffer
    from knn_cli.core.neighbours import Neighbours
    from knn_cli.core.points import Points


class NearTieIndex(RefiningIndex):
    """Treats lengths within the metric's tie tolerance as equal, so rounding cannot decide their order."""

    def search(self, queries: Points, k_per_query: Buffer, limit: float) -> Neighbours:
        """Return each query's neighbours, with those that tie in row order and at one distance."""
        found = self.inner.search(queries, k_per_query.capped(self.work.points.count, added=1), limit)
        tolerance = self.work.metric.tie_tolerance(queries.measured_dims)
        pending, limits = order_runs(found, k_per_query, tolerance, limit)
        if pending.size:
            for positions, candidates in self.tie_sets.within(queries.take(pending), limits):
                finish_runs(found, pending.take(positions), candidates, self.tie_sets.groups())
        return found
