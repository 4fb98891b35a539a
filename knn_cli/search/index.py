"""What an index is given, and what it offers."""

from __future__ import annotations

from knn_cli.search.base.distances import METRICS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.buffer import Buffer
    from knn_cli.core.neighbours import Neighbours
    from knn_cli.core.points import Points
    from knn_cli.core.pool import Pool

UNLIMITED = float("inf")


class SearchSettings:
    def __init__(
        self,
        index: str = "auto",
        metric: str = "euclidean",
        split: str = "auto",
        radius: float | None = None,
        recall: float = 0.9,
        seed: int = 0,
    ) -> None:
        self.index = index
        self.metric = metric
        self.split = split
        self.radius = radius
        self.recall = recall
        self.seed = seed
        self.metric_code = METRICS[metric]
        self.squared = metric == "euclidean"


class Workload:
    """The search to prepare for: up to `k` neighbours, at reduced distances up to `limit`."""

    def __init__(
        self, points: Points, queries: Points, k: int, limit: float, settings: SearchSettings, pool: Pool
    ) -> None:
        self.points = points
        self.queries = queries
        self.k = k
        self.limit = limit
        self.settings = settings
        self.pool = pool


class Index:
    name = ""  # as `--time` reports it
    # A batch is one thread's job. More of them balance the threads; larger ones share more work.
    batches_per_thread = 4
    largest_batch = 1 << 17

    def search(self, queries: Points, wanted: Buffer, limit: float) -> Neighbours:
        """For each query its `wanted` smallest (distance, row) pairs up to `limit`. Safe across threads."""
        raise NotImplementedError
