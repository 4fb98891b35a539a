"""The options that decide an answer."""

from __future__ import annotations

import os

from knn_cli.core.options import (
    NEIGHBOURS,
    PREDICTION,
    SPEED,
    integer_in,
    non_negative_number,
    option,
    positive_number,
)
from knn_cli.search.options import SearchOptions

NEEDS_EXACT = "needs every tied row, which only an exact index finds"
ONE_CENTRE = (
    lambda self: self.centroid,
    "has no meaning with --centroid, which takes the one nearest class centre",
)


def _one_line(text: str) -> str:
    if "\n" in text or "\r" in text:
        raise ValueError("must fit on one line")
    return text


class Settings(SearchOptions):
    """Every option that decides an answer, or the way in which it is found."""

    heading = PREDICTION
    block_rows: int | None = None  # an option only where a base can be searched in blocks

    k: int | None = option(
        "-k",
        "Number of neighbours; overrides the k on the input's first line.",
        check=integer_in(1),
        metavar="K",
        heading=NEIGHBOURS,
        refused_if=[ONE_CENTRE],
        needs_outcomes=True,
    )
    weights: str = option(
        "--weights",
        "How much each neighbour counts.",
        "uniform",
        choices=["uniform", "inverse", "gaussian"],
        refused_if=[
            ONE_CENTRE,
            (
                lambda self: self.weights != "uniform" and self.build_metric().is_signed,
                "{weights} needs distances from 0 up, and those of --metric {metric} can be negative",
            ),
        ],
        needs_outcomes=True,
    )
    offset: float = option(
        "--offset",
        "With --weights inverse: weights are 1/(distance + X).",
        0,
        check=non_negative_number,
        metavar="X",
        refused_if=[(lambda self: self.weights != "inverse", "needs --weights inverse")],
        needs_outcomes=True,
    )
    sigma: float | None = option(
        "--sigma",
        "With --weights gaussian: their width.  [default: the farthest neighbour's distance]",
        check=positive_number,
        metavar="X",
        refused_if=[(lambda self: self.weights != "gaussian", "needs --weights gaussian")],
        needs_outcomes=True,
    )
    ties: str | None = option(
        "--ties",
        "Whether rows tied with the k-th neighbour share its vote.  [default: share for a table, else first]",
        choices=["first", "share"],
        refused_if=[
            ONE_CENTRE,
            (lambda self: self.ties == "share" and not self.index_kind.is_exact, f"share {NEEDS_EXACT}"),
        ],
        needs_outcomes=True,
    )
    scale: str = option(
        "--scale",
        "Scale each column, fitted on the training rows.",
        "none",
        choices=["none", "minmax", "zscore"],
        heading=NEIGHBOURS,
        refused_if=[
            (
                lambda self: self.build_metric().is_lat_lon,
                "would move the latitudes and longitudes that --metric {metric} measures",
            ),
            (
                lambda self: self.scale != "none" and self.build_metric().is_signed,
                "would move the origin, on which the products of --metric {metric} depend",
            ),
        ],
        needs_outcomes=True,
    )
    centroid: bool = option(
        "--centroid",
        "Answer with the label of the nearest class centre.",
        default=False,
        refused_if=[
            (
                lambda self: self.build_metric().centre() is None,
                "has no centre under --metric dot, or for -p above 2: neither means nor medians fit those",
            ),
            (
                lambda self: self.radius is not None,
                "takes the one nearest class centre, so --radius has no meaning",
            ),
            (
                lambda self: not self.index_kind.is_exact,
                "has only one centre a class, which leaves {index} nothing to hash; use an exact index",
            ),
        ],
        needs_outcomes=True,
    )
    regress: bool = option(
        "--regress",
        "Average a number instead of voting on a label.",
        default=False,
        refused_if=[ONE_CENTRE],
        needs_outcomes=True,
    )
    none: str = option(
        "--none",
        "What to print for a query without an answer, under --radius, --within or --missing drop.",
        "?",
        check=_one_line,
        metavar="TEXT",
        refused_if=[
            (lambda self: self.radius is None, "needs --radius: without one every query has neighbours")
        ],
        needs_outcomes=True,
    )

    def no_answer(self) -> bytes:
        """Return the text that is printed for a query without neighbours."""
        return os.fsencode(self.none)


class UnansweredSettings(Settings):
    """The settings under --missing drop or --within, where a query can go unanswered without any --radius."""

    none = Settings.declared["none"].replace(refused_if=())  # type: ignore[assignment]


class NearestRowsSettings(Settings):
    """The settings of `closest --points`, where rows that tie are printed or not, instead of voting."""

    ties = option(
        "--ties",
        "With --points: print the first of the rows tied with the last neighbour, or all.  [default: first]",
        choices=["first", "all"],
        heading=NEIGHBOURS,
        refused_if=[(lambda self: self.ties == "all" and not self.index_kind.is_exact, f"all {NEEDS_EXACT}")],
    )
    block_rows = option(
        "--block-rows",
        "With a binary --points: search about so many rows at a time.  [default: 64 MB, if it is large]",
        check=integer_in(1),
        metavar="N",
        heading=SPEED,
        refused_if=[(lambda self: not self.index_kind.is_exact, "needs an exact index")],
    )
