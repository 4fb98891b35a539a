"""`knn plot`, which draws one problem on two of its axes."""

import os
from io import BytesIO
from itertools import islice
from typing import Any, NamedTuple

import click

from knn_cli.cli.click_options import Command, input_file
from knn_cli.cli.console import Console
from knn_cli.cli.output_file import refuse_to_overwrite
from knn_cli.cli.pictures import picture_path, require_matplotlib, save_picture
from knn_cli.cli.suggested_commands import comparing_command
from knn_cli.cli.table_files import load_tables, note_swamping, source_at, use_for_predicting
from knn_cli.core.dataset import Problem
from knn_cli.core.errors import KnnError, UsageError, counted, quoted
from knn_cli.core.options import Options, integer_in, option
from knn_cli.core.pool import Pool
from knn_cli.formats.scan.stream import TokenStream
from knn_cli.formats.table.detection import read_if_training_format, starts_as_hdu
from knn_cli.formats.table.options import TableOptions
from knn_cli.solve.problems import read_problems
from knn_cli.solve.settings import Settings


class PlotOptions(Options):
    """The options that choose what is drawn."""

    output: str = option(
        "--output",
        "The .png or .svg file to write.",
        short="-o",
        check=picture_path,
        metavar="FILE",
        required=True,
    )
    query: int | None = option(
        "--query", "Show this query's neighbours and search radius.", check=integer_in(1), metavar="N"
    )
    regions: bool = option(
        "--regions",
        "Shade each spot by its prediction, from the two axes shown alone.",
        default=False,
    )
    queries: str | None = option(
        "--queries", "The table of queries, if FILE is a table.", check=os.fspath, metavar="TABLE"
    )
    case: int = option("--case", "Which case to draw.", 1, check=integer_in(1), metavar="N")
    axes: str | None = option(
        "--axes", "The two axes to draw, by name or number.  [default: 1,2]", check=str, metavar="X,Y"
    )
    tree: str | None = option(
        "--index",
        "Draw the kd-tree's cuts or the ball tree's balls; brute and auto draw neither.  "
        "[default: kd, but brute for a table or with --regions]",
        choices=["kd", "ball", "brute", "auto"],
    )
    leaf_size: int | None = option(
        "--leaf-size",
        "The most points in a leaf of the tree.  [default: 4, or n/200 if more]",
        check=integer_in(1),
        metavar="N",
    )


class Drawn(NamedTuple):
    """The problem to draw, and the names by which --axes may pick its axes."""

    problem: Problem
    titles: list[str]  # of the axes
    columns: dict[int, int]  # from each column of numbers in the input to its axis, both counted from 0


def _read_drawn(
    file: str,
    options: PlotOptions,
    table_options: TableOptions,
    settings: Settings,
    pool: Pool,
    console: Console,
) -> Drawn:
    """Read the chosen case of an input in a judge format, or else a table with any queries."""
    source = source_at(file)
    may_be_judge_format = not (table_options.given or options.queries or source.array)
    if may_be_judge_format and (
        starts_as_hdu(source.data)
        or not source.data.strip()
        or read_if_training_format(source.data, settings.regress, pool)
    ):
        problems = read_problems(TokenStream(BytesIO(source.data), pool), settings)
        skipped = min(options.case - 1, 1 << 62)  # islice refuses what a machine word cannot hold
        problem = next(islice(problems, skipped, None), None)
        if problem is None:
            raise KnnError(f"the input has no case {options.case}")
        axes = range(problem.reference.points.dims)
        return Drawn(problem, [f"axis {axis + 1}" for axis in axes], dict(enumerate(axes)))
    if settings.k is None and (options.regions or options.query):
        raise UsageError("--regions and --query need -k for a table")
    if options.query and not options.queries:
        raise UsageError("--query needs --queries for a table")
    use = use_for_predicting(settings)._replace(
        needs_one_hot=True
    )  # any category may be an axis of the picture
    reference, queries, encoding, _, outcome = load_tables(
        source, options.queries, table_options, use, settings, pool, console
    )
    comparison = comparing_command(file, table_options, outcome, settings)
    note_swamping(reference, encoding.axis_names(), settings, comparison, console)
    return Drawn(Problem(reference, queries, 1), encoding.axis_titles(), encoding.number_axes())


def _chosen_axes(text: str | None, drawn: Drawn, settings: Settings) -> tuple[int, int]:
    """Return the horizontal and the vertical axis that --axes names in `text`, counted from 0.

    By default they are the first two, with columns of numbers taken before those of text.
    """
    titles = drawn.titles
    if text is None:
        first, second, *_ = dict.fromkeys([*drawn.columns.values(), 0, 1])
        # A map has the longitude, which comes second, across it.
        return (second, first) if settings.build_metric().is_lat_lon else (first, second)
    known = {str(column + 1): axis for column, axis in drawn.columns.items()}
    known |= {title.casefold(): axis for axis, title in enumerate(titles)}
    parts = [part.strip().casefold() for part in text.split(",")]
    if len(set(parts)) != 2 or len(parts) != 2 or "0" in parts:
        raise UsageError("--axes takes two different axes, by name or from 1, as in 1,3")
    if not set(parts) <= set(known):
        raise KnnError(
            f"--axes: the points have only {counted(len(titles), 'dimension')}, from {quoted(titles[0])} on"
        )
    return known[parts[0]], known[parts[1]]


@click.command(
    cls=Command,
    options=PlotOptions.declared
    | Settings.without("index", "recall", "seed", "centroid", "none")
    | TableOptions.without("no_id", "query_id", "within", "query_within", "group"),
)
@input_file
def plot(file: str, **values: Any) -> None:
    """Draw the points, a tree, a query or regions.

    FILE, or stdin, is a table or in either judge format.

    \b
    Examples:
      knn plot samples/fruit.in --query 1 -o fruit.png
      knn plot samples/birds.csv --regions -k 3 --scale zscore -o birds.png
    """
    settings, options = Settings.from_values(values), PlotOptions.from_values(values)
    if settings.split != "auto" and options.tree in ("ball", "brute"):
        raise UsageError(f"--split is how the kd-tree cuts, and --index {options.tree} has no such cuts")
    require_matplotlib()
    refuse_to_overwrite(options.output, file, options.queries)
    with Pool() as pool, Console() as console:
        drawn = _read_drawn(file, options, TableOptions.from_values(values), settings, pool, console)
        reference, query_count = drawn.problem.reference, drawn.problem.queries.points.count
        if (options.query or 0) > query_count:
            raise KnnError(
                f"--query {options.query}: there are only {counted(query_count, 'query', 'queries')}"
            )
        if options.regions and reference.outcomes is None:
            raise UsageError("--regions needs labels or targets")
        from knn_cli.plot.points import points_figure
        from knn_cli.plot.scene import Scene

        shows_no_tree = (options.regions or reference.is_table) and settings.split == "auto"
        tree = options.tree or ("brute" if shows_no_tree else "kd")
        axes = _chosen_axes(options.axes, drawn, settings)
        scene = Scene(drawn.problem, settings, axes, options.leaf_size, pool)
        figure = points_figure(scene, tree, options.query, options.regions, drawn.titles)
        save_picture(figure, options.output, console)
