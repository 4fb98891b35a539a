"""The options of `knn recall`."""

import os

from knn_cli.core.options import NEIGHBOURS, OUTPUT, Options, fraction, option
from knn_cli.evaluate.settings import EvaluationSettings


class RecallOptions(Options):
    """What to judge a result by, and how to report on it."""

    ks: list[range] | None = EvaluationSettings.declared["ks"].replace(  # type: ignore[assignment]
        help="The k to judge at: 10, 1-5 or 1,10,100.  [default: the result's width]",
        default=None,
        heading=NEIGHBOURS,
    )
    truth: str | None = option(
        "--truth",
        "Take the true neighbours from this file, instead of searching for them.",
        check=os.fspath,
        metavar="FILE",
    )
    rows_from: str | None = option(
        "--rows-from",
        "The number that the result's array gives the first row.  [default: 0, unless that looks wrong]",
        choices=["0", "1"],
    )
    at_least: float | None = option(
        "--at-least", "Exit with 1 if the recall at any k is lower.", check=fraction, metavar="SHARE"
    )
    # Hidden, and declared only because a table's messages name it.
    missing: str | None = option(
        "--missing",
        "",
        choices=["drop", "impute"],
        refused_if=[
            (lambda self: True, "would change the problem that was searched; mend those rows in the files")
        ],
    )
    as_json: bool = option("--json", "Print the report as one JSON object.", default=False, heading=OUTPUT)
