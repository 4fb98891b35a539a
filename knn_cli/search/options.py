"""The options that shape a search: how distance is measured, and which index measures it."""

from __future__ import annotations

from knn_cli.core.errors import UsageError
from knn_cli.core.limits import MAX_POWER
from knn_cli.core.metrics import METRICS, metric_class
from knn_cli.core.options import NEIGHBOURS, SPEED, Options, fraction, integer_in, non_negative_number, option
from knn_cli.search.registry import INDEXES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.metrics.metric import Metric
    from knn_cli.search.registry import IndexKind


class IndexOptions(Options):
    """The options that choose and tune an index. Commands that judge answers do not offer them."""

    heading = SPEED

    index: str = option(
        "--index",
        "How neighbours are found. All but lsh are exact, and print the same bytes.",
        "auto",
        choices=INDEXES,
        refused_if=[
            (
                lambda self: not self.index_kind.serves(self.build_metric()),
                "{index} does not serve --metric {metric}; use --index auto",
            )
        ],
    )
    split: str = option(
        "--split",
        "How the kd-tree chooses where to cut.",
        "auto",
        choices=["auto", "cycle", "variance"],
        refused_if=[
            (
                lambda self: not self.index_kind.takes_split,
                "is how the kd-tree cuts, and --index {index} has no such cuts",
            ),
            (
                lambda self: not INDEXES["kd"].serves(self.build_metric()),
                "is how the kd-tree cuts, which does not serve --metric {metric}",
            ),
        ],
    )
    recall: float = option(
        "--recall",
        "With --index lsh: the share of true neighbours to find.",
        0.9,
        check=fraction,
        metavar="SHARE",
        refused_if=[
            (lambda self: self.index_kind.is_exact, "needs --index lsh: the other indexes are exact")
        ],
    )
    seed: int = option(
        "--seed",
        "The same seed makes the same random choices.",
        0,
        check=integer_in(0),
        metavar="N",
        refused_if=[
            (lambda self: not self.draws_at_random(), "has nothing to decide: no choice here is random")
        ],
    )

    @property
    def index_kind(self) -> IndexKind:
        """The registry's entry for the chosen index."""
        return INDEXES[self.index]

    def draws_at_random(self) -> bool:
        """Return whether anything depends on --seed."""
        return not self.index_kind.is_exact


class SearchOptions(IndexOptions):
    """Every option that a search needs, except for the number of neighbours."""

    heading = NEIGHBOURS

    metric: str = option(
        "--metric",
        "How distance is measured.",
        "euclidean",
        choices=METRICS,
    )
    power: int | None = option(
        "-p",
        "With --metric minkowski: its power.",
        check=integer_in(1, MAX_POWER),
        metavar="P",
        refused_if=[(lambda self: not metric_class(self.metric).takes_power, "needs --metric minkowski")],
    )
    radius: float | None = option(
        "--radius",
        "Use only neighbours within this distance.",
        check=non_negative_number,
        metavar="R",
        refused_if=[
            (lambda self: self.build_metric().is_signed, "is a length, and --metric {metric} measures none")
        ],
    )

    def __init__(self, **values: object) -> None:
        super().__init__(**values)
        self.build_metric()  # refuses a metric that lacks its power

    def build_metric(self) -> Metric:
        """Return the chosen metric. Raise UsageError if it needs a power and none is given."""
        chosen = metric_class(self.metric)
        if chosen.takes_power and self.power is None:
            raise UsageError(f"--metric {self.metric} needs -p")
        return chosen(self.power) if chosen.takes_power else chosen()  # type: ignore[arg-type]
