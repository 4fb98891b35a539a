"""Brute force: every query against every point, behind the float32 screen."""

from __future__ import annotations

from knn_cli.core.buffer import Buffer
from knn_cli.search.base.copies import rows_without_late_copies
from knn_cli.search.brute.screen import Screen
from knn_cli.search.brute.sweep import Sweep
from knn_cli.search.index import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.neighbours import Neighbours
    from knn_cli.core.points import Points
    from knn_cli.search.index import Workload


class BruteIndex(Index):
    name = "brute"
    batches_per_thread = 2
    largest_batch = 1024

    def __init__(self, work: Workload) -> None:
        self.screen = Screen(work.points, work.settings.metric_code, work.pool)
        self.k = work.k
        # Copies tie, and ties pass the screen. A sample tells whether looking for them would pay.
        sample = work.points.sample(2048)
        has_copies = rows_without_late_copies(sample, 1).size < sample.count
        self.all_rows = Buffer.counting(work.points.count)
        self.rows_up_to_k = rows_without_late_copies(work.points, work.k) if has_copies else self.all_rows

    def sweep(self, queries: Points, wanted: Buffer, limit: float) -> Sweep:
        sweep = Sweep(self.screen, queries, wanted, limit, False)
        rows = self.rows_up_to_k if wanted.largest() <= self.k else self.all_rows
        sweep.compare_all(rows, Buffer.counting(queries.count))
        return sweep

    def search(self, queries: Points, wanted: Buffer, limit: float) -> Neighbours:
        return self.sweep(queries, wanted, limit).result()
