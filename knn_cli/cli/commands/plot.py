"""`knn plot`."""

from itertools import islice
from typing import Any

import click

from knn_cli.cli import options as shared
from knn_cli.cli.files import refuse_to_overwrite
from knn_cli.cli.pictures import PICTURE, require_matplotlib, save_picture
from knn_cli.cli.streams import open_input
from knn_cli.core.errors import KnnError, counted
from knn_cli.core.pool import Pool
from knn_cli.formats.scan.stream import TokenStream
from knn_cli.solve.problems import read_problems
from knn_cli.solve.settings import Settings


def _axes(ctx: click.Context, param: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    numbers = [int(part) for part in text.split(",") if part.strip().isdecimal() and len(part) < 10]
    if text.count(",") != 1 or len(set(numbers) - {0}) != 2:
        raise click.BadParameter("expected two different axes from 1, as in 1,3")
    return numbers[0] - 1, numbers[1] - 1


@click.command()
@shared.input_file
@click.option("-o", "--output", type=PICTURE, required=True, metavar="FILE", help="A .png or .svg file.")
@shared.choice(
    "--index",
    ["kd", "ball", "brute", "auto"],
    "Draw the kd-tree's cuts (also for auto), the ball tree's balls, or neither.",
)
@click.option(
    "--leaf-size", type=click.IntRange(1), help="Most points in a leaf.  [default: 4, or n/200 if more]"
)
@click.option(
    "--query", type=click.IntRange(1), metavar="N", help="Show this query's neighbours and search radius."
)
@click.option(
    "--case", type=click.IntRange(1), default=1, show_default=True, metavar="N", help="Which case to draw."
)
@click.option("--axes", callback=_axes, metavar="X,Y", help="Which two dimensions to draw.  [default: 1,2]")
@shared.bundle(
    shared.declared(Settings, "split"), shared.distance, shared.declared(Settings, "k", "scale", "regress")
)
def plot(file: str, output: str, case: int, **options: Any) -> None:
    """Draw the points, the tree and a query.

    FILE, or stdin, is in either judge format.

    \b
    Example:
      knn plot samples/fruit.in --query 1 -o fruit.png
    """
    settings, pool = shared.values_of(Settings, options), click.get_current_context().with_resource(Pool())
    require_matplotlib()
    refuse_to_overwrite(output, file)
    with open_input(file) as source:
        problem = next(
            islice(read_problems(TokenStream(source, pool), None, settings), min(case - 1, 1 << 62), None),
            None,
        )
    if problem is None:
        raise KnnError(f"the input has no case {case}")
    if (options["query"] or 0) > problem.queries.count:
        raise KnnError(
            f"--query {options['query']}: there are only {counted(problem.queries.count, 'query', 'queries')}"
        )
    dims = problem.queries.dims
    if max(options["axes"] or [0]) >= dims:
        raise KnnError(f"--axes: the points have only {counted(dims, 'dimension')}")
    from knn_cli.plot.points import points_figure
    from knn_cli.plot.scene import Scene

    scene = Scene(problem, settings, options["axes"] or (0, 1), options["leaf_size"], pool)
    save_picture(points_figure(scene, options["query"]), output)
