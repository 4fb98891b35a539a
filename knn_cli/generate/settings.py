"""The options that shape random tests."""

import os

from knn_cli.core.limits import MAX_DIMENSIONS, MAX_ROWS
from knn_cli.core.options import Options, integer_in, option
from knn_cli.generate.shapes import SHAPES

OWN_TESTS = (lambda self: self.suite, "does not go with --suite, which picks its own tests")


class DataSettings(Options):
    form = "classify"

    n: int = option("-n", "Points.", 1000, check=integer_in(1, MAX_ROWS), metavar="N", unless=[OWN_TESTS])
    d: int = option(
        "-d", "Dimensions.", 2, check=integer_in(1, MAX_DIMENSIONS), metavar="D", unless=[OWN_TESTS]
    )
    k: int = option(
        "-k",
        "Neighbours; for closest, the most that a query asks for.",
        10,
        check=integer_in(1, MAX_ROWS),
        metavar="K",
        unless=[OWN_TESTS],
    )
    m: int = option("-m", "Queries.", 10000, check=integer_in(0, MAX_ROWS), metavar="M", unless=[OWN_TESTS])
    cases: int = option(
        "--cases",
        "Cases, for closest.",
        1,
        check=integer_in(1),
        metavar="N",
        unless=[(lambda self: self.form != "closest" and self.cases > 1, "is for closest only"), OWN_TESTS],
    )
    shape: str = option("--shape", "How the points lie.", "uniform", choices=SHAPES, unless=[OWN_TESTS])
    ties: bool = option(
        "--ties",
        "For closest: drop the guarantee that a query's nearest m+1 distances differ.",
        False,
        unless=[(lambda self: self.form != "closest", "is for closest only"), OWN_TESTS],
    )
    seed: int | None = option(
        "--seed",
        "The same seed gives the same bytes.  [default: a new one, shown on stderr]",
        check=integer_in(0),
        metavar="N",
    )
    suite: str | None = option(
        "--suite",
        "Write a suite of tests with answers: 1.in, 1.out and so on.",
        check=os.fspath,
        metavar="DIR",
    )


class ClosestDataSettings(DataSettings):
    form = "closest"
