"""The options that shape an evaluation."""

import os
import re
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any

from knn_cli.core.errors import UsageError, quoted
from knn_cli.core.metrics import metric_class
from knn_cli.core.options import Options, fraction, integer_in, option
from knn_cli.search.registry import INDEXES
from knn_cli.solve.settings import Settings

# The solver's options that take a list here, with the names of those lists.
COMPARED = {"scale": "scales", "weights": "weightings", "metric": "metrics"}
# Options that go with one choice of a compared option only.
COMPANIONS = {
    "power": ("metric", "minkowski"),
    "offset": ("weights", "inverse"),
    "sigma": ("weights", "gaussian"),
}


class WrittenList(list[Any]):
    """The items of an option's value, which prints as the user wrote it."""

    def __init__(self, items: Iterable[Any], text: str) -> None:
        super().__init__(items)
        self.text = text

    def __str__(self) -> str:
        return self.text


def _ranges(text: str) -> list[range]:
    """Check the value of -k, such as `1,3,10-12`, and return a range for each of its parts."""
    matches = [re.fullmatch(r"\s*([0-9]{1,18})(?:-([0-9]{1,18}))?\s*", part) for part in text.split(",")]
    ranges = [range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0) for match in matches]
    if not all(ks and ks[0] >= 1 for ks in ranges):
        raise ValueError("expected numbers from 1, as in 5 or 1-25 or 1,3,10-12")
    return WrittenList(ranges, text)


def _list_of(name: str) -> Any:
    """Declare the solver's option of that name again, to take a list of its choices."""
    single = Settings.declared[name]

    def check(text: str) -> list[str]:
        items = [part.strip().casefold() for part in text.split(",")]
        for item in items:
            if item not in single.choices:
                raise ValueError(f"{quoted(item)} is not one of {', '.join(single.choices)}")
        return WrittenList(dict.fromkeys(items), text)

    help_text = f"{single.help} A list compares them.  [default: {single.default}]"
    metavar = f"[{'|'.join(single.choices)}],..."
    return option(
        single.flag, help_text, [single.default], check=check, metavar=metavar, heading=single.heading
    )


class EvaluationSettings(Options):
    """What to compare, what to choose by, and the way to split the rows."""

    ks: list[range] = option(
        "-k",
        "The k to try: 5, 1-25 or 1,3,10-12.  [default: 1-25]",
        [range(1, 26)],
        check=_ranges,
        metavar="K",
    )
    scales: list[str] = _list_of("scale")
    weightings: list[str] = _list_of("weights")
    metrics: list[str] = _list_of("metric")
    score: str = option(
        "--score",
        "What the best k has most of. Balanced accuracy is the mean of the classes' recalls.",
        "accuracy",
        choices=["accuracy", "balanced"],
        refused_if=[(lambda self: self.regress, "is for labels; under --regress the lowest RMSE is best")],
    )
    folds: int | None = option(
        "--folds",
        "Score by stratified cross-validation, with this many folds.  [default: leave-one-out]",
        check=integer_in(2),
        metavar="N",
        refused_if=[(lambda self: self.test, "and --test are two ways to score; pick one")],
    )
    holdout: float | None = option(
        "--holdout",
        "Score on this share of the rows, stratified, and learn from the rest.",
        check=fraction,
        metavar="FRACTION",
        refused_if=[
            (lambda self: self.test or self.folds, "is a way to score, as --folds and --test are; pick one")
        ],
    )
    test: str | None = option("--test", "Score on this table's rows.", check=os.fspath, metavar="TABLE")
    # Hidden, and declared only so that its refusal can give the reason.
    centroid: bool = option(
        "--centroid", "", default=False, refused_if=[(lambda self: True, "has no k to choose")]
    )
    # These two reach the solver's settings too, which have their rules.
    regress: bool = Settings.declared["regress"].replace(refused_if=())  # type: ignore[assignment]
    seed: int = Settings.declared["seed"].replace(refused_if=())  # type: ignore[assignment]

    def combinations(self, values: Mapping[str, Any]) -> list[Settings]:
        """Return the solver's settings for each combination, given all the values on the command line.

        Those that differ only in their weights follow each other. Raise UsageError if one is not valid.
        """
        if len(self.metrics) > 1 and any(metric_class(name).is_lat_lon for name in self.metrics):
            raise UsageError(
                "--metric haversine reads other columns than the rest do, so it must stand alone"
            )
        if values.get("radius") is not None and len(self.scales) * len(self.metrics) > 1:
            raise UsageError("--radius is another distance under each --scale and --metric; give one of each")
        shared = dict(values)
        if (self.folds or self.holdout) and INDEXES[values.get("index") or "auto"].is_exact:
            shared["seed"] = None  # it only shuffles the rows
        combinations = []
        for scale, metric, weights in product(self.scales, self.metrics, self.weightings):
            own = shared | {"scale": scale, "metric": metric, "weights": weights}
            for companion, (name, choice) in COMPANIONS.items():
                if own[name] != choice and choice in getattr(self, COMPARED[name]):
                    own[companion] = None
            combinations.append(Settings.from_values(own))
        return combinations
