"""`knn closest`, `knn classify` and `knn regress`."""

from typing import Any

import click

from knn_cli.cli import options as shared
from knn_cli.cli.console import Console, open_input, write_error
from knn_cli.cli.files import PATH, open_output
from knn_cli.core.pool import Pool
from knn_cli.formats.judge import CLASSIFY, CLOSEST
from knn_cli.solve.streaming import Run

reporting: shared.Decorator = shared.bundle(
    click.option(
        "--json", "as_json", is_flag=True, help="One object a query, with its neighbours, votes and ties."
    ),
    shared.timed,
    shared.output_file,
)
predicting: shared.Decorator = shared.bundle(
    shared.input_file,
    shared.neighbour_count,
    shared.distance,
    shared.weighing,
    shared.no_answer,
    shared.indexing,
    click.option(
        "--train", type=PATH, metavar="TABLE", help="Learn from this table; FILE is then a table of queries."
    ),
    shared.table_columns,
    reporting,
)


def _solve(form: str | None, options: shared.Options) -> None:
    settings = shared.settings_from(options)
    file, train = options["file"], options.get("train")
    if train is None:
        shared.refuse(["label", "ignore", "keep", "header"], "describes a table, and needs --train")
    elif train == file == "-":
        shared.refuse(["train"], "and the queries cannot both come from stdin")
    elif settings.k is None and not settings.centroid:
        shared.refuse(["train"], "needs -k; `knn evaluate` helps to choose it")
    with Console() as console, open_output(options["output"], file, train) as output:
        run = Run(settings, Pool(options["threads"]), output, console, options["as_json"])
        if train is None:
            with open_input(file) as source:
                run.solve_stream(source, form)
        else:
            from knn_cli.cli.table_files import read_table_prediction

            run.solve([read_table_prediction(train, file, settings, options, console)])
    if options["timed"]:
        phases = "  ".join(f"{phase} {seconds:.3f} s" for phase, seconds in run.seconds.items())
        write_error(f"{phases}  index {', '.join(run.indexes) or 'none'}\n")


@click.command(hidden=True)
@shared.bundle(shared.input_file, shared.answer_rules, shared.indexing, reporting)
def solve(**options: Any) -> None:
    """Solve either judge format, as the first line says.

    \b
    Example:
      knn --time < samples/hdu4347.in
    """
    _solve(None, options)


@click.command()
@shared.bundle(shared.input_file, shared.distance, shared.indexing, reporting)
def closest(**options: Any) -> None:
    """Print the closest points (HDU 4347).

    FILE, or stdin, holds cases: `n K`, n points, `t`, then t times a point and `m`.

    \b
    Example:
      knn closest samples/hdu4347.in
    """
    _solve(CLOSEST, options)


@click.command()
@shared.bundle(shared.centroid, predicting)
def classify(**options: Any) -> None:
    """Print each query's voted label.

    FILE, or stdin, holds `n d k m`, n rows of d numbers and a label, then m rows of d numbers.

    \b
    Examples:
      knn classify samples/fruit.in
      knn classify --train samples/birds.csv samples/sightings.csv -k 3 --scale zscore
    """
    _solve(CLASSIFY, options)


@click.command()
@predicting
def regress(**options: Any) -> None:
    """Print the mean of each query's neighbours.

    The input is that of `classify`, with a number in the label's place.

    \b
    Example:
      knn makedata regress -m 5 --seed 1 | knn regress --weights inverse
    """
    _solve(CLASSIFY, {**options, "regress": True})
