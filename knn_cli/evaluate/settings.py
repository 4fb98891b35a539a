"""The options that shape an evaluation."""

import os
import re

from knn_cli.core.options import fraction, integer_in, option
from knn_cli.solve.settings import Settings


def _ranges(text: str) -> list[range]:
    """Check the value of -k, such as `1,3,10-12`, and return a range for each of its parts."""
    matches = [re.fullmatch(r"\s*([0-9]{1,18})(?:-([0-9]{1,18}))?\s*", part) for part in text.split(",")]
    ranges = [range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0) for match in matches]
    if not all(ks and ks[0] >= 1 for ks in ranges):
        raise ValueError("expected numbers from 1, as in 5 or 1-25 or 1,3,10-12")
    return ranges


class EvaluationSettings(Settings):
    """The solver's settings, with several k in place of one, and the way to split the rows."""

    ks: list[range] = option(
        "-k",
        "The k to try: 5, 1-25 or 1,3,10-12.  [default: 1-25]",
        [range(1, 26)],
        check=_ranges,
        metavar="K",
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
    centroid: bool = option(
        "--centroid", "", default=False, refused_if=[(lambda self: True, "has no k to choose")]
    )

    def draws_at_random(self) -> bool:
        """Return whether --seed has an effect, as it does when the rows are shuffled to split them."""
        return bool(self.folds or self.holdout or super().draws_at_random())
