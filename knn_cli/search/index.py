"""The interface of every index: what it is built from, and what it can be asked."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.buffer import Buffer
    from knn_cli.core.metrics.metric import Metric
    from knn_cli.core.neighbours import Neighbours
    from knn_cli.core.points import Points, PointSet
    from knn_cli.core.pool import Pool
    from knn_cli.search.options import IndexOptions

UNLIMITED = float("inf")


class Workload:
    """The points to index, and the searches to expect, from which an index picks its own parameters."""

    def __init__(
        self,
        points: PointSet,
        queries: Points,
        k: int,
        metric: Metric,
        options: IndexOptions,
        pool: Pool,
        *,
        max_k: int | None = None,
        limit: float = UNLIMITED,
        limits: Buffer | None = None,
        is_integer: bool = False,
    ) -> None:
        self.points = points
        self.queries = queries
        self.k = k  # how many neighbours a typical query asks for
        self.max_k = max_k or k
        self.metric = metric
        self.options = options
        self.pool = pool
        self.limit = limit  # the largest reduced distance that a neighbour may have
        self.limits = limits  # each query's own, if `search_within` is to be called
        self.is_integer = is_integer  # whether every coordinate is an integer

    def replace(self, **changes: object) -> Workload:
        """Return a copy with those fields changed."""
        return Workload(**{**vars(self), **changes})


class Index:
    """A structure that finds neighbours. Distances and limits are reduced, and searches are thread-safe."""

    name = ""  # as --time reports it
    # A batch of queries is one thread's job. More batches balance the threads; larger ones share more work.
    batches_per_thread = 4
    largest_batch = 1 << 17
    values_per_point = 1  # how many neighbours a batch may hold for each indexed point

    def search(self, queries: Points, k_per_query: Buffer, limit: float) -> Neighbours:
        """Return each query's k smallest (distance, row) pairs, in order, leaving out any beyond `limit`."""
        raise NotImplementedError

    def search_within(self, queries: Points, k_per_query: Buffer, limits: Buffer) -> Neighbours:
        """Search with a limit for each query. A list may go on past its own limit, up to the largest."""
        return self.search(queries, k_per_query, max(limits.view()))

    def radius_search(self, queries: Points, limits: Buffer, capacity: int) -> Neighbours:
        """Return all points within each query's own limit, unsorted.

        A query that has `capacity` or more of them gets a count of -1 instead.
        """
        raise NotImplementedError
