"""Brute force: every query against every point, behind a screen."""

from __future__ import annotations

from knn_cli.core.buffer import Buffer
from knn_cli.core.neighbours import Neighbours
from knn_cli.search.brute.screen_choice import cheapest_screen
from knn_cli.search.brute.sweep import Sweep
from knn_cli.search.index import Index
from knn_cli.search.kernels.duplicates import PointTable
from knn_cli.search.kernels.top_k import radius_search_slots

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.points import Points
    from knn_cli.search.brute.screen import Screen
    from knn_cli.search.index import Workload


COPY_SAMPLE = 2048  # points that tell whether looking for copies would pay


class BruteIndex(Index):
    """`early_rows` hold the neighbours of any query that wants no more than `max_k`."""

    name = "brute"
    batches_per_thread = 2
    largest_batch = 1024  # queries whose lists and panels stay in the second-level cache

    def __init__(self, screen: Screen, early_rows: Buffer | None, max_k: int) -> None:
        self.screen = screen
        self.all_rows = Buffer.arange(screen.points.count)
        self.early_rows = early_rows or self.all_rows
        self.max_k = max_k

    def search(self, queries: Points, k_per_query: Buffer, limit: float) -> Neighbours:
        sweep = Sweep(self.screen, queries, Neighbours(k_per_query, self.screen.metric))
        sweep.start_lists(limit, True)
        rows = self.early_rows if k_per_query.largest() <= self.max_k else self.all_rows
        sweep.compare_all(rows, Buffer.arange(queries.count))
        return sweep.result()

    def radius_search(self, queries: Points, limits: Buffer, room: int) -> Neighbours:
        sweep = Sweep(
            self.screen, queries, Neighbours(radius_search_slots(queries.count, room), self.screen.metric)
        )
        sweep.start_radius_search(limits)
        sweep.compare_all(self.all_rows, Buffer.arange(queries.count))
        return sweep.result()


def build_screened(work: Workload, screen: Screen | None = None) -> BruteIndex:
    screen = screen or cheapest_screen(work)
    # Copies tie, and ties may pass the screen. Looking for ties takes a spare neighbour or two.
    max_k, has_copies = work.max_k + 2, PointTable(work.points.sample(COPY_SAMPLE)).max_duplicates > 1
    return BruteIndex(
        screen, PointTable(work.points).without_late_duplicates(max_k) if has_copies else None, max_k
    )
