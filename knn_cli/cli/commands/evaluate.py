"""`knn evaluate`, which scores each k on rows whose outcomes are known."""

import json
import os
from time import perf_counter
from typing import Any, NamedTuple

import click

from knn_cli.cli.click_options import Command, input_file
from knn_cli.cli.console import Console, printable
from knn_cli.cli.output_file import open_output, refuse_to_overwrite
from knn_cli.cli.pictures import picture_path, require_matplotlib, save_picture
from knn_cli.cli.process_options import ProcessOptions
from knn_cli.cli.streams import write_error
from knn_cli.cli.suggested_commands import comparing_command, predicting_command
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
from knn_cli.evaluate.settings import COMPARED, EvaluationSettings
from knn_cli.formats.table.columns import Column
from knn_cli.formats.table.detection import read_if_training_format
from knn_cli.formats.table.options import TableOptions
from knn_cli.solve.settings import Settings


class ReportOptions(Options):
    """The options that choose how the scores are shown."""

    heading = OUTPUT

    as_json: bool = option("--json", "Print the report as one JSON object.", default=False)
    plot: str | None = option(
        "--plot", "Also draw the scores, to a .png or .svg file.", check=picture_path, metavar="FILE"
    )


class ScoredRows(NamedTuple):
    """The rows that an evaluation reads."""

    training: Dataset
    test: Dataset | None
    outcome: Column | None  # None if the rows came in the training format

    @property
    def outcome_name(self) -> str:
        """What the report calls the column that is predicted."""
        return (
            (self.outcome.name or str(self.outcome))
            if self.outcome
            else f"column {self.training.points.dims + 1}"
        )


def _read_rows(
    file: str,
    table_options: TableOptions,
    settings: EvaluationSettings,
    combinations: list[Settings],
    pool: Pool,
    console: Console,
) -> ScoredRows:
    """Read the training rows and any rows of --test, and tell the user how they were understood."""
    first, source = combinations[0], source_at(file)
    # Of several metrics, one that refuses a row is only left out, so none may refuse the file.
    checked = first if len(settings.scales) * len(settings.metrics) == 1 else Settings(regress=first.regress)
    training = None if table_options.given else read_if_training_format(source.data, first.regress, pool)
    if training is None:
        uses = [use_for_predicting(each, is_test=True) for each in combinations]
        use = max(uses, key=lambda each: each.needs_one_hot)
        tables = load_tables(source, settings.test, table_options, use, checked, pool, console)
        rows = ScoredRows(tables.reference, tables.queries if settings.test else None, tables.outcome)
        axis_names = tables.encoding.axis_names()
    else:
        if checked.scale == "none":
            training.validate(checked.build_metric(), training.points)
        test = settings.test and read_test_for_training_format(settings.test, training, first, pool, console)
        rows = ScoredRows(training, test or None, None)
        axis_names = [f"column {axis + 1}" for axis in range(training.points.dims)]
    if len(settings.scales) == 1 and not any(each.build_metric().is_signed for each in combinations):
        comparison = comparing_command(file, table_options, rows.outcome, *combinations, settings)
        note_swamping(rows.training, axis_names, first, comparison, console)
    return rows


@click.command(
    cls=Command,
    options=Settings.without("k", "none", *COMPARED)
    | EvaluationSettings.declared
    | TableOptions.without("no_id", "query_id")
    | ReportOptions.declared
    | ProcessOptions.declared,
)
@input_file
def evaluate(file: str, **values: Any) -> None:
    """Score each k on a table, to choose one.

    FILE, or stdin, is a table or in the training format. By default, each row is predicted from the others.

    \b
    Examples:
      knn evaluate samples/birds.csv -k 1-9 --scale zscore
      knn evaluate samples/birds.csv --scale none,minmax,zscore --weights uniform,inverse
    """
    settings, started = EvaluationSettings.from_values(values), perf_counter()
    combinations = settings.combinations(values)
    report_options, table_options = ReportOptions.from_values(values), TableOptions.from_values(values)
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
        training, test, outcome = rows = _read_rows(
            file, table_options, settings, combinations, pool, console
        )
        loaded = perf_counter()
        evaluation = Evaluation(settings, pool, console)
        feature_count = training.points.dims - sum(len(axes) - 1 for axes in training.one_hot_ranges)
        report, best = evaluation.report(training, test, combinations)
        command = predicting_command(file, table_options, outcome, best, report["best_k"])
        report |= {
            "predicts": rows.outcome_name,
            "features": feature_count,
            "command": command if report["beats_baseline"] else None,
        }
        console.clear()
        if process.timed:
            phases = f"read {loaded - started:.3f} s  score {perf_counter() - loaded:.3f} s"
            write_error(f"{phases}  index {evaluation.index_names[0]}\n")
        if report_options.plot:
            from knn_cli.plot.scores import scores_figure

            predicted_means = (
                evaluation.predicted_means(training, test, best, report["best_k"])
                if settings.regress
                else None
            )
            save_picture(scores_figure(report, predicted_means), report_options.plot, console)
        heading = "to predict, add a file of queries to this command:" if outcome else "to predict:"
        lines = (
            [json.dumps(report)] if report_options.as_json else map(printable, report_lines(report, heading))
        )
        output.write("".join(line + "\n" for line in lines).encode())
