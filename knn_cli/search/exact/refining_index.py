"""The base of the indexes that take another index's float64 result and put it in the exact order."""

from __future__ import annotations

from knn_cli.search.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.search.exact.tie_set_search import TieSetSearch
    from knn_cli.search.index import Workload


class RefiningIndex(Index):
    """Ranks again what `inner` finds. `tie_sets` fetches the points that may tie with a k-th neighbour."""

    def __init__(self, inner: Index, tie_sets: TieSetSearch, work: Workload) -> None:
        self.inner = inner
        self.tie_sets = tie_sets
        self.work = work
        self.name = inner.name
        self.batches_per_thread = inner.batches_per_thread
        self.largest_batch = inner.largest_batch
        self.values_per_point = inner.values_per_point
