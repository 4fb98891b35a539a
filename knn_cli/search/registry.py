"""The table of indexes. Each is imported only when it is chosen."""

from __future__ import annotations

import sys

from knn_cli.core.metrics import SUM_OF_SIZES, SUM_OF_SQUARES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.metrics import Metric
    from knn_cli.search.index import Index, Workload


class IndexKind:
    """`builder` is a function in `module`. It serves the metrics of the given `folds`, or else all."""

    def __init__(
        self, module: str, builder: str, *, exact: bool, cuts: bool = False, folds: tuple[int, ...] = ()
    ) -> None:
        self.module = f"knn_cli.search.{module}"
        self.builder = builder
        self.exact = exact
        self.cuts = cuts  # whether it takes a rule for cutting across an axis
        self.folds = folds

    def serves(self, metric: Metric) -> bool:
        return not self.folds or metric.fold in self.folds

    def build(self, work: Workload) -> Index:
        __import__(self.module)  # waits if another thread is importing it
        index: Index = getattr(sys.modules[self.module], self.builder)(work)
        return index


INDEXES = {
    "auto": IndexKind("auto", "build_fastest", exact=True, cuts=True),
    "kd": IndexKind("tree.index", "build_kd", exact=True, cuts=True),
    "ball": IndexKind("tree.index", "build_ball", exact=True),
    "brute": IndexKind("brute.index", "build_brute", exact=True),
    "lsh": IndexKind("lsh.index", "build_lsh", exact=False, folds=(SUM_OF_SQUARES, SUM_OF_SIZES)),
}
