"""`knn closest`, `knn classify` and `knn regress`."""

import os
from typing import Any

import click

from knn_cli.cli import options as shared
from knn_cli.cli.console import Console
from knn_cli.cli.files import open_output
from knn_cli.cli.quick_start import settings_of_command
from knn_cli.cli.streams import open_input, write_error
from knn_cli.core.errors import UsageError
from knn_cli.core.pool import Pool
from knn_cli.core.problem import Prediction
from knn_cli.formats.input_format import InputFormat
from knn_cli.formats.registry import HDU, TRAINING
from knn_cli.formats.table.options import PointsOptions, TableOptions, TrainOptions
from knn_cli.solve.settings import Settings
from knn_cli.solve.streaming import AnswerStream
from knn_cli.solve.styles import CsvStyle, JsonStyle, LookupStyle, Style

reporting: shared.Decorator = shared.bundle(
    click.option(
        "--json", "as_json", is_flag=True, help="One object a query, with its neighbours, votes and ties."
    ),
    shared.timed,
    shared.output_file,
)
predicting: shared.Decorator = shared.bundle(
    shared.declared(TrainOptions, "train", *TableOptions.declared),
    click.option(
        "--csv", "as_csv", is_flag=True, help="A header, then each query's identifier and prediction."
    ),
)


def _settings(command: str | None) -> shared.Decorator:
    return shared.bundle(
        shared.input_file, shared.declared(Settings, *settings_of_command(command)), shared.threads
    )


def _solve(form: InputFormat | None, options: shared.Given) -> None:
    settings, choices = shared.values_of(Settings, options), shared.values_of(TrainOptions, options)
    file, train, has_shares = options["file"], choices.train, options.get("probabilities", False)
    as_csv = options.get("as_csv") or has_shares
    if as_csv and options["as_json"]:
        raise UsageError(
            "--json and --csv are two ways to print, and --probabilities is part of --csv; pick one"
        )
    if train == file == "-":
        raise UsageError("--train and the queries cannot both come from stdin")
    if train and settings.k is None and not settings.centroid:
        raise UsageError("--train needs -k; `knn evaluate` helps to choose it")
    with (
        Console() as console,
        open_output(options["output"], file, train) as output,
        Pool(options["threads"]) as pool,
    ):
        style = JsonStyle() if options["as_json"] else CsvStyle(has_shares) if as_csv else Style()
        run = AnswerStream(settings, pool, output, console, style)
        if train is None:
            with open_input(file) as source:
                run.solve_stream(source, form)
        else:
            from knn_cli.cli.table_files import read_tables, source_at

            reading = read_tables(source_at(train), file, False, choices, settings, pool, console)
            if as_csv:
                run.style = CsvStyle(has_shares, reading.label_name, reading.query_names)
            run.solve([Prediction(reading.training, reading.queries, settings.k or 1)])
    _report_time(run, options)


def _look_up(choices: PointsOptions, options: shared.Given) -> None:
    from knn_cli.cli.table_files import read_points

    settings, path, file = shared.values_of(Settings, options), str(choices.points), options["file"]
    if settings.k is None and settings.radius is None:
        raise UsageError("--points needs -k or --radius")
    if choices.among_itself and file != "-":
        raise UsageError("--self takes its queries from --points, so it has no use for a second file")
    if not choices.among_itself and file == "-" and (path == "-" or os.isatty(0)):
        raise UsageError("--points needs a table of queries, or --self")
    queries = None if choices.among_itself else file
    with (
        Console() as console,
        open_output(options["output"], queries, path) as output,
        Pool(options["threads"]) as pool,
    ):
        run = AnswerStream(settings, pool, output, console, LookupStyle(options["as_json"]))
        run.solve([read_points(path, queries, choices, settings, pool, console)])
    _report_time(run, options)


def _report_time(run: AnswerStream, options: shared.Given) -> None:
    if options["timed"]:
        phases = "  ".join(f"{phase} {seconds:.3f} s" for phase, seconds in run.seconds.items())
        write_error(f"{phases}  index {', '.join(run.indexes) or 'none'}\n")


@click.command(hidden=True)
@shared.bundle(_settings(None), reporting)
def solve(**options: Any) -> None:
    """Solve either judge format, as the first line says.

    \b
    Example:
      knn --time < samples/hdu4347.in
    """
    _solve(None, options)


@click.command()
@shared.bundle(_settings("closest"), shared.declared(PointsOptions, "points", "among_itself"))
@shared.declared(Settings, "k", "scale")
@shared.declared(PointsOptions, *(name for name in TableOptions.declared if name != "label"))
@reporting
def closest(**options: Any) -> None:
    """Print the closest points, of HDU 4347 or a table.

    FILE, or stdin, holds cases: `n K`, n points, `t`, then t times a point and `m`.

    \b
    Examples:
      knn closest samples/hdu4347.in
      knn closest --points samples/cities.csv --self -k 1 --metric haversine
    """
    choices = shared.values_of(PointsOptions, options)
    if choices.points is None:
        _solve(HDU, options)
    else:
        _look_up(choices, options)


@click.command()
@shared.bundle(_settings("classify"), predicting)
@click.option("--probabilities", is_flag=True, help="As --csv, with each class's share of the vote.")
@reporting
def classify(**options: Any) -> None:
    """Print each query's voted label.

    FILE, or stdin, holds `n d k m`, n rows of d numbers and a label, then m rows of d numbers.

    \b
    Examples:
      knn classify samples/fruit.in
      knn classify --train samples/birds.csv samples/sightings.csv -k 3 --scale zscore
    """
    _solve(TRAINING, options)


@click.command()
@shared.bundle(_settings("regress"), predicting, reporting)
def regress(**options: Any) -> None:
    """Print the mean of each query's neighbours.

    The input is that of `classify`, with a number in the label's place.

    \b
    Example:
      knn makedata regress -m 5 --seed 1 | knn regress --weights inverse
    """
    _solve(TRAINING, {**options, "regress": True})
