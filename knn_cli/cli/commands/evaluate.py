"""`knn evaluate`, which scores each k on rows whose outcomes are known."""

import json
import os
from time import perf_counter
from typing import Any

import click

from knn_cli.cli.click_options import Command, input_file
from knn_cli.cli.console import Console, printable
from knn_cli.cli.output_file import open_output, refuse_to_overwrite
from knn_cli.cli.pictures import picture_path, require_matplotlib, save_picture
from knn_cli.cli.process_options import ProcessOptions
from knn_cli.cli.streams import write_error
from knn_cli.cli.table_files import (
    load_tables,
    note_swamping,
    read_test_for_training_format,
    source_at,
    use_for_predicting,
)
from knn_cli.core.dataset import Dataset
from knn_cli.core.errors import UsageError
from knn_cli.core.options import OUTPUT, Options, option
from knn_cli.core.pool import Pool
from knn_cli.evaluate.evaluation import Evaluation
from knn_cli.evaluate.report_text import report_lines
from knn_cli.evaluate.settings import EvaluationSettings
from knn_cli.formats.table.detection import read_if_training_format
from knn_cli.formats.table.options import TableOptions


class ReportOptions(Options):
    """The options that choose how the scores are shown."""

    heading = OUTPUT

    as_json: bool = option("--json", "Print the report as one JSON object.", default=False)
    plot: str | None = option(
        "--plot", "Also draw the scores, to a .png or .svg file.", check=picture_path, metavar="FILE"
    )


def _read_datasets(
    file: str, table_options: TableOptions, settings: EvaluationSettings, pool: Pool, console: Console
) -> tuple[Dataset, Dataset | None, str]:
    """Return the training rows, any rows of --test, and the name of what is predicted."""
    source = source_at(file)
    training = None if table_options.given else read_if_training_format(source.data, settings.regress, pool)
    if training is None:
        use = use_for_predicting(settings, is_test=True)
        tables = load_tables(source, settings.test, table_options, use, settings, pool, console)
        return tables.reference, tables.queries if settings.test else None, tables.outcome_name
    if settings.scale == "none":
        training.validate(settings.build_metric(), training.points)
    test = (
        read_test_for_training_format(settings.test, training, settings, pool, console)
        if settings.test
        else None
    )
    note_swamping(training, [f"column {axis + 1}" for axis in range(training.points.dims)], settings, console)
    return training, test, f"column {training.points.dims + 1}"


@click.command(
    cls=Command,
    options=EvaluationSettings.without("k", "none")
    | TableOptions.without("no_id", "query_id")
    | ReportOptions.declared
    | ProcessOptions.declared,
)
@input_file
def evaluate(file: str, **values: Any) -> None:
    """Score each k on a table, to choose one.

    FILE, or stdin, is a table or in the training format. By default, each row is predicted from the others.

    \b
    Example:
      knn evaluate samples/birds.csv -k 1-9 --scale zscore
    """
    settings, started = EvaluationSettings.from_values(values), perf_counter()
    report_options = ReportOptions.from_values(values)
    process = ProcessOptions.from_values(values)
    if settings.test == file == "-":
        raise UsageError("--test and the training rows cannot both come from stdin")
    if report_options.plot:
        require_matplotlib()
        refuse_to_overwrite(report_options.plot, file, settings.test)
        if process.output and os.path.realpath(process.output) == os.path.realpath(report_options.plot):
            raise UsageError("--plot and --output name the same file")
    with (
        Console() as console,
        open_output(process.output, file, settings.test) as output,
        Pool(process.threads) as pool,
    ):
        training, test, outcome_name = _read_datasets(
            file, TableOptions.from_values(values), settings, pool, console
        )
        loaded = perf_counter()
        evaluation = Evaluation(settings, pool, console)
        feature_count = training.points.dims - sum(len(axes) - 1 for axes in training.one_hot_ranges)
        report = evaluation.report(training, test)
        report |= {"predicts": outcome_name, "features": feature_count}
        console.clear()
        if process.timed:
            phases = f"read {loaded - started:.3f} s  score {perf_counter() - loaded:.3f} s"
            write_error(f"{phases}  index {evaluation.index_names[0]}\n")
        if report_options.plot:
            from knn_cli.plot.scores import scores_figure

            predicted_means = (
                evaluation.predicted_means(training, test, report["best_k"]) if settings.regress else None
            )
            save_picture(scores_figure(report, predicted_means), report_options.plot, console)
        lines = [json.dumps(report)] if report_options.as_json else map(printable, report_lines(report))
        output.write("".join(line + "\n" for line in lines).encode())
