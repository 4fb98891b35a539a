"""The brute-force index: every query against every point, behind a screen."""

from __future__ import annotations

from knn_cli.core.buffer import Buffer
from knn_cli.search.brute.query_lists import NearestLists, RadiusLists
from knn_cli.search.brute.screen_choice import cheapest_screen
from knn_cli.search.brute.stages import stages_of
from knn_cli.search.brute.sweep import Sweep, sweep_in_stages
from knn_cli.search.index import Index
from knn_cli.search.kernels.duplicates import PointTable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.neighbours import Neighbours
    from knn_cli.core.points import Points
    from knn_cli.search.brute.screen import Screen
    from knn_cli.search.index import Workload

DUPLICATE_SAMPLE = 2048  # points that tell whether looking for duplicates among all of them would pay
SPARE_NEIGHBOURS = 2  # that a search for ties may ask for, beyond the workload's largest k


class BruteIndex(Index):
    """An index that sweeps all the points of a screen.

    `early_rows` leave out each duplicate group's rows after its first `max_k`, which no query with a k up to
    `max_k` can find. They are None if every row is to be swept.
    """

    name = "brute"
    batches_per_thread = 2
    largest_batch = 1024  # queries whose lists and panels stay in the second-level cache

    def __init__(self, screen: Screen, early_rows: Buffer | None, max_k: int) -> None:
        self.screen = screen
        self.all_rows = Buffer.arange(screen.points.count)
        self.early_rows = early_rows or self.all_rows
        self.max_k = max_k
        self.stages = stages_of(self.early_rows, max_k - SPARE_NEIGHBOURS)

    def with_screen(self, screen: Screen) -> BruteIndex:
        """Return this index behind another screen of the same points, without seeking duplicates again."""
        return BruteIndex(screen, None if self.early_rows is self.all_rows else self.early_rows, self.max_k)

    def search(self, queries: Points, k_per_query: Buffer, limit: float | Buffer) -> Neighbours:
        """Return each query's k smallest (distance, row) pairs, in order, leaving out any beyond `limit`."""
        rows, stages = self.early_rows, self.stages
        if (max_k := k_per_query.largest()) > self.max_k:
            rows, stages = self.all_rows, stages_of(self.all_rows, max_k)
        lists = NearestLists(k_per_query, self.screen.metric, limit)
        sweep_in_stages(self.screen, queries, lists, rows, stages)
        return lists.to_neighbours()

    def search_within(self, queries: Points, k_per_query: Buffer, limits: Buffer) -> Neighbours:
        """Search with a limit for each query, all of which the screen makes use of."""
        return self.search(queries, k_per_query, limits)

    def radius_search(self, queries: Points, limits: Buffer, capacity: int) -> Neighbours:
        """Return all points within each query's own limit, or a count of -1 for `capacity` or more."""
        lists = RadiusLists(limits, self.screen.metric, capacity)
        sweep = Sweep(self.screen, queries, lists, rows_ascend=True)
        sweep.compare_all(self.all_rows, Buffer.arange(queries.count))
        return lists.to_neighbours()


def build_screened(work: Workload, screen: Screen | None = None) -> BruteIndex:
    """Build brute force behind that screen, or by default behind the cheapest. The metric needs a norm.

    Duplicates tie, and ties may pass a screen, so those that come too late to be found are left out.
    """
    screen = screen or cheapest_screen(work)
    max_k = work.max_k + SPARE_NEIGHBOURS
    has_duplicates = PointTable(work.points.sample(DUPLICATE_SAMPLE)).max_duplicates > 1
    early_rows = PointTable(work.points).without_late_duplicates(max_k) if has_duplicates else None
    return BruteIndex(screen, early_rows, max_k)
