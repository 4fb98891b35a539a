"""The options that shape a search."""

from __future__ import annotations

from knn_cli.core.limits import MAX_POWER
from knn_cli.core.metrics import METRICS
from knn_cli.core.options import Options, amount, fraction, option, integer_in
from knn_cli.search.registry import INDEXES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.metrics import Metric
    from knn_cli.search.registry import IndexKind


class SearchSettings(Options):
    metric: str = option(
        "--metric",
        "How distance is measured.",
        "euclidean",
        choices=METRICS,
        unless=[
            (lambda self: self.metric == "minkowski" and not self.power, "minkowski needs -p"),
            (
                lambda self: not self.index_kind.serves(self.build_metric()),
                "{metric} is not served by --index {index}; use an exact index",
            ),
        ],
    )
    power: int | None = option(
        "-p",
        "The power of the Minkowski distance.",
        check=integer_in(1, MAX_POWER),
        metavar="P",
        unless=[(lambda self: self.metric != "minkowski", "needs --metric minkowski")],
    )
    radius: float | None = option(
        "--radius", "Use only neighbours within this distance.", check=amount, metavar="R"
    )
    index: str = option(
        "--index", "All but lsh are exact, and print the same bytes.", "auto", choices=INDEXES
    )
    split: str = option(
        "--split",
        "How the kd-tree cuts.",
        "auto",
        choices=["auto", "cycle", "variance"],
        unless=[
            (
                lambda self: not self.index_kind.cuts,
                "is how the kd-tree cuts, and --index {index} has no such cuts",
            )
        ],
    )
    recall: float = option(
        "--recall",
        "The share of true neighbours that lsh must find.",
        0.9,
        check=fraction,
        metavar="SHARE",
        unless=[(lambda self: self.index_kind.exact, "needs --index lsh: the other indexes are exact")],
    )
    seed: int = option(
        "--seed",
        "For random choices.",
        0,
        check=integer_in(0),
        metavar="N",
        unless=[(lambda self: not self.draws_at_random(), "has nothing to decide: no choice here is random")],
    )

    @property
    def index_kind(self) -> IndexKind:
        return INDEXES[self.index]

    def build_metric(self, per_unit: float = 1) -> Metric:
        return METRICS[self.metric](per_unit, self.power)  # type: ignore[no-untyped-call]

    def draws_at_random(self) -> bool:
        return not self.index_kind.exact
