"""The table of indexes. It is plain data, so that an index is imported only when it is chosen."""

from __future__ import annotations

from knn_cli.core.metrics.metric import L1, L2, LINF, LP

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.metrics.metric import Metric

EVERY_NORM = (L1, L2, LINF, LP)


class IndexKind:
    """One choice of --index. `builder` names a function in `module` that makes an Index from a Workload."""

    def __init__(
        self,
        module: str,
        builder: str,
        *,
        is_exact: bool = True,
        takes_split: bool = False,
        norms: tuple[int, ...] | None = None,
    ) -> None:
        self.module = f"knn_cli.search.{module}"
        self.builder = builder
        self.is_exact = is_exact
        self.takes_split = takes_split  # whether --split applies
        self.norms = norms  # those that it serves; None if it serves every metric, even one without a norm

    def serves(self, metric: Metric) -> bool:
        """Return whether this index can search under that metric."""
        return self.norms is None or metric.norm in self.norms


INDEXES = {
    "auto": IndexKind("planner", "build_fastest", takes_split=True),
    "kd": IndexKind("tree.index", "build_kd", takes_split=True, norms=EVERY_NORM),
    "ball": IndexKind("tree.index", "build_ball", norms=EVERY_NORM),
    "brute": IndexKind("planner", "build_brute_force"),
    "lsh": IndexKind("lsh.index", "build_lsh", is_exact=False, norms=(L1, L2)),
}
