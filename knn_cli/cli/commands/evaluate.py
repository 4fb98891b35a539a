"""`knn evaluate`."""

import json
import re
from time import perf_counter
from typing import Any

import click

from knn_cli.cli import options as shared
from knn_cli.cli.console import Console, printable, write_error
from knn_cli.cli.files import PATH, open_output, read_input, refuse_to_overwrite
from knn_cli.cli.pictures import PICTURE, require_matplotlib, save_picture
from knn_cli.cli.table_files import Tables, read_plain_test
from knn_cli.core.pool import Pool
from knn_cli.core.problem import Training
from knn_cli.evaluate.evaluation import Evaluation, swamping_column
from knn_cli.evaluate.report import report_lines, report_of
from knn_cli.formats.table.detection import training_format
from knn_cli.formats.table.reader import TrainingTable
from knn_cli.solve.settings import Settings


def _ranges(ctx: click.Context, param: click.Parameter, text: str) -> list[range]:
    matches = [re.fullmatch(r"\s*([0-9]{1,18})(?:-([0-9]{1,18}))?\s*", part) for part in text.split(",")]
    ranges = [range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0) for match in matches]
    if not all(ks and ks[0] >= 1 for ks in ranges):
        raise click.BadParameter("expected numbers from 1, as in 5 or 1-25 or 1,3,10-12")
    return ranges


def _read(
    options: shared.Options, settings: Settings, pool: Pool, console: Console
) -> tuple[Training, Training | None]:
    """The training rows, and the test rows if any."""
    file, test = options["file"], options["test"]
    data = read_input(file)
    training = (
        None
        if shared.given("label", "ignore", "keep", "header")
        else training_format(data, settings.regress, pool)
    )
    if training is None:
        tables = Tables(file, data, settings, options)
        training, names = tables.table.training, tables.table.feature_names()
        held_out = tables.read(test, TrainingTable.read_test) if test else None
        tables.report(console)
    else:
        names = [f"column {axis + 1}" for axis in range(training.points.dims)]
        held_out = read_plain_test(test, training, settings, console) if test else None
    if settings.scale == "none" and (column := swamping_column(training)) is not None:
        console.note(f"the range of {names[column]} swamps the others; try --scale minmax or --scale zscore")
    return training, held_out


@click.command()
@shared.input_file
@click.option(
    "-k",
    "ranges",
    default="1-25",
    show_default=True,
    callback=_ranges,
    metavar="K",
    help="The k to try: 5, 1-25 or 1,3,10-12.",
)
@click.option(
    "--folds",
    type=click.IntRange(2),
    metavar="N",
    help="Stratified cross-validation.  [default: leave-one-out]",
)
@click.option("--test", type=PATH, metavar="TABLE", help="Score on this table's rows.")
@shared.bundle(shared.regress, shared.distance, shared.weighing, shared.indexing, shared.table_columns)
@click.option("--centroid", is_flag=True, hidden=True)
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
    shared.refuse(["centroid"], "has no k to choose")
    file, test, folds = options["file"], options["test"], options["folds"]
    if test:
        shared.refuse(["folds"], "and --test are two ways to score; pick one")
    if test == file == "-":
        shared.refuse(["test"], "and the training rows cannot both come from stdin")
    settings, pool, started = shared.settings_from(options), Pool(options["threads"]), perf_counter()
    if options["plot"]:
        require_matplotlib()
        refuse_to_overwrite(options["plot"], file, test)
    with Console() as console, open_output(options["output"], file, test) as output:
        training, held_out = _read(options, settings, pool, console)
        read = perf_counter()
        evaluation = Evaluation(training, options["ranges"], settings, pool, console)
        if held_out:
            report = report_of(evaluation.test(held_out), "test table")
        elif folds:
            report = report_of(evaluation.cross_validate(folds, options["seed"]), f"{folds} folds")
        else:
            report = report_of(evaluation.leave_one_out(), "leave-one-out")
        console.clear()
        if options["timed"]:
            phases = f"read {read - started:.3f} s  score {perf_counter() - read:.3f} s"
            write_error(f"{phases}  index {evaluation.index_name}\n")
        if options["plot"]:
            from knn_cli.plot.scores import scores_figure

            save_picture(scores_figure(report), options["plot"])
        lines = [json.dumps(report)] if options["as_json"] else map(printable, report_lines(report))
        output.write("".join(line + "\n" for line in lines).encode())
