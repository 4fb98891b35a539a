"""The options that choose how answers are printed."""

from knn_cli.core.options import OUTPUT, Options, option

ARRAY_ENDINGS = (".npy", ".ivecs", ".ibin")
ONE_WAY = (
    lambda self: self.as_json,
    "and --json are two ways to print; pick one",
)


class OutputOptions(Options):
    """How to print answers. By default they are as a judge expects, and a table's nearest rows are CSV."""

    heading = OUTPUT
    array_ending: str | None = None  # one of ARRAY_ENDINGS, if the output's name asks for row numbers

    as_json: bool = option(
        "--json", "Print a JSON object for each query, with its neighbours, votes and ties.", default=False
    )
    as_csv: bool = option(
        "--csv", "Print CSV: each query's identifier and prediction.", default=False, refused_if=[ONE_WAY]
    )
    probabilities: bool = option(
        "--probabilities",
        "As --csv, with each class's share of the vote.",
        default=False,
        refused_if=[ONE_WAY],
    )
