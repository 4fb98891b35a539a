"""`knn plot`."""

from io import BytesIO
from itertools import islice
from typing import Any, NamedTuple

import click

from knn_cli.cli import options as shared
from knn_cli.cli.console import Console
from knn_cli.cli.files import PATH, refuse_to_overwrite
from knn_cli.cli.pictures import PICTURE, require_matplotlib, save_picture
from knn_cli.cli.table_files import read_tables, source_at
from knn_cli.core.errors import KnnError, UsageError, counted, quoted
from knn_cli.core.pool import Pool
from knn_cli.core.problem import Case, Prediction
from knn_cli.formats.scan.stream import TokenStream
from knn_cli.formats.table.options import TableOptions
from knn_cli.formats.table.detection import starts_as_hdu, training_format
from knn_cli.solve.problems import read_problems
from knn_cli.solve.settings import Settings


class Subject(NamedTuple):
    problem: Case | Prediction
    titles: list[str]  # of the axes
    columns: dict[int, int]  # the axis of each column of numbers
    outcome: str = ""


def _read(options: shared.Given, settings: Settings, pool: Pool, console: Console) -> Subject:
    source, choices, case = (
        source_at(options["file"]),
        shared.values_of(TableOptions, options),
        options["case"],
    )
    may_be_judged = not (choices.given or options["queries"] or source.array)
    if may_be_judged and (
        starts_as_hdu(source.data)
        or not source.data.strip()
        or training_format(source.data, settings.regress, pool)
    ):
        problems = read_problems(TokenStream(BytesIO(source.data), pool), None, settings)
        problem = next(islice(problems, min(case - 1, 1 << 62), None), None)
        if problem is None:
            raise KnnError(f"the input has no case {case}")
        axes = range(problem.queries.dims)
        return Subject(problem, [f"axis {axis + 1}" for axis in axes], dict(enumerate(axes)))
    if settings.k is None and (options["regions"] or options["query"]):
        raise UsageError("--regions and --query need -k for a table")
    if options["query"] and not options["queries"]:
        raise UsageError("--query needs --queries for a table")
    reading = read_tables(source, options["queries"], False, choices, settings, pool, console)
    problem = Prediction(reading.training, reading.queries, settings.k or 1)
    return Subject(problem, reading.axes.titles(), reading.axes.of_numbers(), reading.label_name)


def _chosen_axes(text: str | None, subject: Subject, settings: Settings) -> tuple[int, int]:
    titles = subject.titles
    if text is None:
        first, second, *_ = dict.fromkeys([*subject.columns.values(), 0, 1])
        return (second, first) if settings.metric == "haversine" else (first, second)
    known = {str(column + 1): axis for column, axis in subject.columns.items()}
    known |= {title.casefold(): axis for axis, title in enumerate(titles)}
    parts = [part.strip().casefold() for part in text.split(",")]
    if len(set(parts)) != 2 or len(parts) != 2 or "0" in parts:
        raise UsageError("--axes takes two different axes, by name or from 1, as in 1,3")
    if not set(parts) <= set(known):
        raise KnnError(
            f"--axes: the points have only {counted(len(titles), 'dimension')}, from {quoted(titles[0])} on"
        )
    return known[parts[0]], known[parts[1]]


@click.command()
@shared.input_file
@click.option("-o", "--output", type=PICTURE, required=True, metavar="FILE", help="A .png or .svg file.")
@click.option(
    "--index",
    type=click.Choice(["kd", "ball", "brute", "auto"], case_sensitive=False),
    help="Draw the kd-tree's cuts, the balls, or neither.  [default: kd; for a table, neither]",
)
@click.option("--regions", is_flag=True, help="Shade what the two axes shown would answer.")
@click.option("--queries", type=PATH, metavar="TABLE", help="Queries for a table.")
@click.option(
    "--leaf-size", type=click.IntRange(1), help="Most points in a leaf.  [default: 4, or n/200 if more]"
)
@click.option(
    "--query", type=click.IntRange(1), metavar="N", help="Show this query's neighbours and search radius."
)
@click.option(
    "--case", type=click.IntRange(1), default=1, show_default=True, metavar="N", help="Which case to draw."
)
@click.option("--axes", metavar="X,Y", help="Which two to draw, by name or number.  [default: 1,2]")
@shared.bundle(
    shared.declared(Settings, "split"),
    shared.distance,
    shared.declared(Settings, "k", "regress"),
    shared.weighing,
    shared.declared(TableOptions),
)
def plot(**options: Any) -> None:
    """Draw the points, a tree, a query or regions.

    FILE, or stdin, is a table or in either judge format.

    \b
    Examples:
      knn plot samples/fruit.in --query 1 -o fruit.png
      knn plot samples/birds.csv --regions -k 3 --scale zscore -o birds.png
    """
    settings, output = shared.values_of(Settings, options), options["output"]
    require_matplotlib()
    refuse_to_overwrite(output, options["file"], options["queries"])
    with Pool() as pool, Console() as console:
        problem, titles, _, outcome = subject = _read(options, settings, pool, console)
        if (options["query"] or 0) > problem.queries.count:
            queries = counted(problem.queries.count, "query", "queries")
            raise KnnError(f"--query {options['query']}: there are only {queries}")
        if options["regions"] and isinstance(problem, Case):
            raise UsageError("--regions needs labels or targets")
        from knn_cli.plot.points import points_figure
        from knn_cli.plot.scene import Scene

        is_bare = options["regions"] or not (isinstance(problem, Case) or problem.training.ordered)
        tree = options["index"] or ("brute" if is_bare and settings.split == "auto" else "kd")
        scene = Scene(
            problem, settings, _chosen_axes(options["axes"], subject, settings), options["leaf_size"], pool
        )
        save_picture(
            points_figure(scene, tree, options["query"], options["regions"], titles, outcome), output, console
        )
