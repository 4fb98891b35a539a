"""The help of the solving commands. `cli/solving.py` has their options and their work."""

from typing import Any

import click

from knn_cli.cli.click_options import Command, input_file
from knn_cli.cli.solving import options_of, run_solver


class DefaultCommand(Command):
    """The command that runs when none is named."""

    def format_usage(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Write a usage line that shows the command's name as optional."""
        formatter.write_usage(f"knn [{self.name}]", " ".join(self.collect_usage_pieces(ctx)))


@click.command(cls=DefaultCommand, options=options_of("solve"), hidden=True)
@input_file
def solve(file: str, **values: Any) -> None:
    """Solve FILE, or stdin, in either judge format. This is what knn does without a command.

    A first line of two numbers means `closest`, and one of four means `classify`. Only the second takes -k,
    --scale and the options for prediction. For a table, name one of those commands.

    \b
    Example:
      knn --time < samples/hdu4347.in
    """
    run_solver("solve", file, values)


@click.command(cls=Command, options=options_of("closest"))
@input_file
def closest(file: str, **values: Any) -> None:
    """Print each query's closest points.

    FILE, or stdin, holds cases in the HDU 4347 format: `n K`, n points of K numbers, `t`, and then t
    queries, each a point and the number `m` of neighbours that it asks for. With --points, a table is
    searched instead.

    \b
    Examples:
      knn closest samples/hdu4347.in
      knn closest --points samples/cities.csv --self -k 1 --metric haversine
    """
    run_solver("closest", file, values)


@click.command(cls=Command, options=options_of("classify"))
@input_file
def classify(file: str, **values: Any) -> None:
    """Print the label that each query's neighbours vote for.

    FILE, or stdin, is in the training format: `n d k m`, n rows of d numbers and a label, and then m queries
    of d numbers. With --train, the rows come from a table instead.

    \b
    Examples:
      knn classify samples/fruit.in
      knn classify --train samples/birds.csv samples/sightings.csv -k 3 --scale zscore
    """
    run_solver("classify", file, values)


@click.command(cls=Command, options=options_of("regress"))
@input_file
def regress(file: str, **values: Any) -> None:
    """Print the mean target of each query's neighbours.

    The input is that of `classify`, with a number to average, the target, in place of each label.

    \b
    Example:
      knn makedata regress -m 5 --seed 1 | knn regress --weights inverse
    """
    run_solver("regress", file, values)
