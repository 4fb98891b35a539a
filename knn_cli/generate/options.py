"""The options that shape random tests."""

import os

from knn_cli.core.limits import MAX_DIMENSIONS, MAX_ROWS
from knn_cli.core.options import OUTPUT, Options, integer_in, option
from knn_cli.generate.assignment import LABEL_KINDS
from knn_cli.generate.shapes import SHAPES

NOT_WITH_SUITE = (lambda self: self.suite, "does not go with --suite, which picks its own tests")


class LabelOptions(Options):
    """The option that `makedata` and `stress` share."""

    labels: str | None = option(
        "--labels", "For classify: what the labels look like.  [default: digits]", choices=LABEL_KINDS
    )


class DataOptions(LabelOptions):
    """The options of `makedata`, as they apply to the training format."""

    is_for_closest = False

    n: int = option(
        "-n",
        "Number of points; in a suite, the most.  [default: 1000; a suite has its own]",
        1000,
        check=integer_in(1, MAX_ROWS),
        metavar="N",
    )
    d: int = option(
        "-d",
        "Number of dimensions; in a suite, the most.  [default: 2; a suite has its own]",
        2,
        check=integer_in(1, MAX_DIMENSIONS),
        metavar="D",
    )
    k: int = option(
        "-k",
        "Number of neighbours; for closest, the most that a query asks for.  "
        "[default: 10; in a suite it varies]",
        10,
        check=integer_in(1, MAX_ROWS),
        metavar="K",
    )
    m: int = option(
        "-m",
        "Number of queries; in a suite, the most.  [default: 10000]",
        10000,
        check=integer_in(0, MAX_ROWS),
        metavar="M",
    )
    seed: int | None = option(
        "--seed",
        "The same seed gives the same bytes.  [default: a new one, shown on stderr]",
        check=integer_in(0),
        metavar="N",
    )
    shape: str = option(
        "--shape", "How the points lie.", "uniform", choices=SHAPES, refused_if=[NOT_WITH_SUITE]
    )
    cases: int = option(
        "--cases",
        "For closest: number of cases.",
        1,
        check=integer_in(1),
        metavar="N",
        refused_if=[
            (lambda self: not self.is_for_closest and self.cases > 1, "is for closest only"),
            NOT_WITH_SUITE,
        ],
    )
    ties: bool = option(
        "--ties",
        "For closest: allow ties among a query's nearest distances, which the statement rules out.",
        default=False,
        refused_if=[(lambda self: not self.is_for_closest, "is for closest only"), NOT_WITH_SUITE],
    )
    suite: str | None = option(
        "--suite",
        "Write a whole suite to this folder: 1.in, 1.out and so on, and a record of these options.",
        check=os.fspath,
        metavar="DIR",
        heading=OUTPUT,
    )


class ClosestDataOptions(DataOptions):
    """The options of `makedata closest`, for which --cases and --ties are allowed."""

    is_for_closest = True
