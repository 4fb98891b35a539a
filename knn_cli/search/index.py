"""What an index is given, and what it offers."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.buffer import Buffer
    from knn_cli.core.metrics import Metric
    from knn_cli.core.neighbours import Neighbours
    from knn_cli.core.points import Points
    from knn_cli.core.pool import Pool
    from knn_cli.search.exact.tie_set_search import TieSetSearch
    from knn_cli.search.settings import SearchSettings

UNLIMITED = float("inf")


class Workload:
    """The search to prepare for: typically `k` neighbours and at `max_k` so many, within `limit`.

    If `is_integer`, every coordinate is a whole number.
    """

    def __init__(
        self, points: Points, queries: Points, k: int, metric: Metric, settings: SearchSettings, pool: Pool
    ) -> None:
        self.points = points
        self.queries = queries
        self.k = self.max_k = k
        self.metric = metric
        self.settings = settings
        self.pool = pool
        self.limit = UNLIMITED
        self.is_integer = False

    def replace(self, **changes: object) -> Workload:
        changed = object.__new__(Workload)
        vars(changed).update(vars(self), **changes)
        return changed


class Index:
    """Distances and limits are reduced. Searches are safe across threads."""

    name = ""  # as `--time` reports it
    # A batch is one thread's job. More of them balance the threads; larger ones share more work.
    batches_per_thread = 4
    largest_batch = 1 << 17
    values_per_point = 1  # neighbours that a batch may hold for each point

    def search(self, queries: Points, k_per_query: Buffer, limit: float) -> Neighbours:
        """For each query its `k_per_query` smallest (distance, row) pairs up to `limit`."""
        raise NotImplementedError

    def radius_search(self, queries: Points, limits: Buffer, room: int) -> Neighbours:
        """Every point up to each query's own limit, unsorted. Its count is -1 if they are `room` or more."""
        raise NotImplementedError


class RefiningIndex(Index):
    """Ranks what another index finds again, with `bands` for the ties at a list's end."""

    def __init__(self, inner: Index, bands: TieSetSearch, work: Workload) -> None:
        self.inner = inner
        self.bands = bands
        self.work = work
        self.name = inner.name
        self.batches_per_thread = inner.batches_per_thread
        self.largest_batch = inner.largest_batch
        self.values_per_point = inner.values_per_point
