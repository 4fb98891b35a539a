"""`knn evaluate`."""

import json
from time import perf_counter
from typing import Any

import click

from knn_cli.cli import options as shared
from knn_cli.cli.console import Console, printable
from knn_cli.cli.files import open_output, refuse_to_overwrite
from knn_cli.cli.pictures import PICTURE, require_matplotlib, save_picture
from knn_cli.cli.streams import write_error
from knn_cli.cli.table_files import point_out_swamping, read_plain_test, read_tables, source_at
from knn_cli.core.errors import UsageError
from knn_cli.core.pool import Pool
from knn_cli.core.problem import Training
from knn_cli.evaluate.evaluation import Evaluation
from knn_cli.evaluate.report_text import report_lines
from knn_cli.evaluate.settings import EvaluationSettings
from knn_cli.formats.table.options import TableOptions
from knn_cli.formats.table.detection import training_format
from knn_cli.search.placing import refuse_misfit


def _read(
    options: shared.Given, settings: EvaluationSettings, pool: Pool, console: Console
) -> tuple[Training, Training | None]:
    """The training rows, and the test rows if any."""
    source, choices = source_at(options["file"]), shared.values_of(TableOptions, options)
    training = None if choices.given else training_format(source.data, settings.regress, pool)
    if training is None:
        reading = read_tables(source, settings.test, True, choices, settings, pool, console)
        return reading.training, reading.test
    if settings.scale == "none":  # a fold would number the rows afresh
        refuse_misfit(settings.build_metric(), training.points, "point")
    test = read_plain_test(settings.test, training, settings, pool, console) if settings.test else None
    point_out_swamping(
        training, [f"column {axis + 1}" for axis in range(training.points.dims)], settings, console
    )
    return training, test


@click.command()
@shared.input_file
@shared.declared(EvaluationSettings, "ks", "folds", "holdout", "test", "regress", "centroid")
@shared.bundle(shared.distance, shared.weighing, shared.indexing, shared.declared(TableOptions))
@click.option("--json", "as_json", is_flag=True, help="Print one object.")
@click.option("--plot", type=PICTURE, metavar="FILE", help="Also draw the scores, to a .png or .svg file.")
@shared.bundle(shared.timed, shared.output_file)
def evaluate(**options: Any) -> None:
    """Score each k on a table, to choose one.

    FILE, or stdin, is a table or in the training format.

    \b
    Example:
      knn evaluate samples/birds.csv -k 1-9 --scale zscore
    """
    settings, started = shared.values_of(EvaluationSettings, options), perf_counter()
    file, test = options["file"], settings.test
    if test == file == "-":
        raise UsageError("--test and the training rows cannot both come from stdin")
    if options["plot"]:
        require_matplotlib()
        refuse_to_overwrite(options["plot"], file, test)
    with (
        Console() as console,
        open_output(options["output"], file, test) as output,
        Pool(options["threads"]) as pool,
    ):
        training, held_out = _read(options, settings, pool, console)
        read = perf_counter()
        evaluation = Evaluation(settings, pool, console)
        report = evaluation.report(training, held_out)
        console.clear()
        if options["timed"]:
            phases = f"read {read - started:.3f} s  score {perf_counter() - read:.3f} s"
            write_error(f"{phases}  index {evaluation.index_name}\n")
        if options["plot"]:
            from knn_cli.plot.scores import scores_figure

            pairs = evaluation.pairs(training, held_out, report["best_k"]) if settings.regress else None
            save_picture(scores_figure(report, pairs), options["plot"], console)
        lines = [json.dumps(report)] if options["as_json"] else map(printable, report_lines(report))
        output.write("".join(line + "\n" for line in lines).encode())
