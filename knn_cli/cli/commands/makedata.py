"""`knn makedata`."""

import os
from collections.abc import Iterator
from typing import Any

import click

from knn_cli.cli import options as shared
from knn_cli.cli.console import Console
from knn_cli.cli.files import open_output, write_new_files
from knn_cli.core import limits
from knn_cli.core.errors import KnnError
from knn_cli.core.pool import Pool
from knn_cli.core.random_source import RandomSource
from knn_cli.formats.judge import CLASSIFY, CLOSEST
from knn_cli.generate.shapes import SHAPES
from knn_cli.generate.training import training_text
from knn_cli.solve.settings import Settings


def _test_text(form: str, random: RandomSource, options: shared.Options) -> Iterator[bytes]:
    shape, count, dims, k, queries = (options[name] for name in ("shape", "n", "d", "k", "m"))
    if form != CLOSEST:
        k = k if shared.given("k") else min(k, count)
        yield from training_text(random, shape, count, dims, k, queries, form == "regress")
        return
    from knn_cli.generate.closest import case_text, shape_sources

    pool = Pool()
    for _ in range(options["cases"]):
        yield case_text(
            random, shape_sources(random, shape, count, dims), count, k, queries, options["ties"], pool
        )


def _write_suite(form: str, random: RandomSource, folder: str, console: Console) -> None:
    from knn_cli.generate.suites import closest_suite, training_suite
    from knn_cli.solve.streaming import answer_text

    pool, settings = Pool(), Settings(regress=form == "regress")
    files = {}
    tests = closest_suite(random, pool) if form == CLOSEST else training_suite(random, settings, pool)
    for number, test in enumerate(tests, 1):
        files[os.path.join(folder, f"{number}.in")] = test
        files[os.path.join(folder, f"{number}.out")] = answer_text(test, settings, pool)
        console.progress("tests made", number)
    if taken := next(filter(os.path.lexists, files), None):
        raise KnnError(f"{taken} exists already; nothing was written")
    write_new_files(files)
    console.note(f"wrote {len(files) // 2} tests to {folder}")


@click.command()
@click.argument("form", type=click.Choice([CLASSIFY, CLOSEST, "regress"]), default=CLASSIFY)
@click.option("-n", type=click.IntRange(1, limits.MAX_ROWS), default=1000, show_default=True, help="Points.")
@click.option(
    "-d", type=click.IntRange(1, limits.MAX_DIMENSIONS), default=2, show_default=True, help="Dimensions."
)
@click.option(
    "-k",
    type=click.IntRange(1, limits.MAX_ROWS),
    default=10,
    show_default=True,
    help="Neighbours; for closest, the most that a query asks for.",
)
@click.option(
    "-m", type=click.IntRange(0, limits.MAX_ROWS), default=10000, show_default=True, help="Queries."
)
@click.option("--cases", type=click.IntRange(1), default=1, show_default=True, help="Cases, for closest.")
@shared.choice("--shape", list(SHAPES), "How the points lie.")
@click.option(
    "--ties",
    is_flag=True,
    help="For closest: drop the guarantee that a query's nearest m+1 distances differ.",
)
@click.option(
    "--seed",
    type=click.IntRange(0),
    help="The same seed gives the same bytes.  [default: a new one, shown on stderr]",
)
@click.option(
    "--suite",
    type=click.Path(file_okay=False),
    metavar="DIR",
    help="Write twenty tests with answers: 1.in, 1.out and so on.",
)
@shared.output_file
def makedata(form: str, **options: Any) -> None:
    """Write a random test, or a whole suite.

    \b
    Examples:
      knn makedata closest -n 50000 -d 5 --cases 3 --seed 7 -o big.in
      knn makedata closest --suite tests --seed 7
    """
    if form != CLOSEST:
        shared.refuse(["ties", "cases"] if options["cases"] > 1 else ["ties"], "is for closest only")
    if options["suite"]:
        shared.refuse(
            ["n", "d", "k", "m", "cases", "shape", "ties", "output"],
            "does not go with --suite, which picks its own tests",
        )
    with Console() as console:
        random = RandomSource(shared.seed_or_new(options["seed"], console))
        if options["suite"]:
            _write_suite(form, random, options["suite"], console)
            return
        with open_output(options["output"]) as output:
            written = 0
            for text in _test_text(form, random, options):
                console.write(output, text)
                written += len(text)
                console.progress("bytes written", written)
