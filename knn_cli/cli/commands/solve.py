"""The help of the solving commands. `cli/solving.py` has their options and their work."""

from typing import Any

import click

from knn_cli.cli.click_options import Command, input_file
from knn_cli.cli.solving import options_of, run_solver


@click.command(cls=Command, options=options_of("solve"), hidden=True)
@input_file
def solve(file: str, **values: Any) -> None:
    """Solve either judge format, as the first line says.

    \b
    Example:
      knn --time < samples/hdu4347.in
    """
    run_solver("solve", file, values)


@click.command(cls=Command, options=options_of("closest"))
@input_file
def closest(file: str, **values: Any) -> None:
    """Print the closest points, of HDU 4347 or a table.

    FILE, or stdin, holds cases: `n K`, n points, `t`, then t times a point and `m`.

    \b
    Examples:
      knn closest samples/hdu4347.in
      knn closest --points samples/cities.csv --self -k 1 --metric haversine
    """
    run_solver("closest", file, values)


@click.command(cls=Command, options=options_of("classify"))
@input_file
def classify(file: str, **values: Any) -> None:
    """Print each query's voted label.

    FILE, or stdin, holds `n d k m`, n rows of d numbers and a label, then m rows of d numbers.

    \b
    Examples:
      knn classify samples/fruit.in
      knn classify --train samples/birds.csv samples/sightings.csv -k 3 --scale zscore
    """
    run_solver("classify", file, values)


@click.command(cls=Command, options=options_of("regress"))
@input_file
def regress(file: str, **values: Any) -> None:
    """Print the mean of each query's neighbours.

    The input is that of `classify`, with a number in the label's place.

    \b
    Example:
      knn makedata regress -m 5 --seed 1 | knn regress --weights inverse
    """
    run_solver("regress", file, values)
