"""`knn makedata`."""

import os
from collections.abc import Iterator
from typing import Any

import click

from knn_cli.cli.click_options import Command
from knn_cli.cli.console import Console
from knn_cli.cli.files import write_new_files
from knn_cli.cli.judging import seed_or_new
from knn_cli.cli.output_file import open_output
from knn_cli.cli.process_options import ProcessOptions
from knn_cli.core.errors import KnnError, UsageError
from knn_cli.core.pool import Pool
from knn_cli.core.random_source import RandomSource
from knn_cli.generate.settings import ClosestDataSettings, DataSettings
from knn_cli.generate.training import training_text
from knn_cli.solve.settings import Settings


def _test_text(form: str, random: RandomSource, data: DataSettings, pool: Pool) -> Iterator[bytes]:
    if form != "closest":
        k = data.k if "k" in data.given else min(data.k, data.n)
        yield from training_text(random, data.shape, data.n, data.d, k, data.m, form == "regress")
        return
    from knn_cli.generate.closest import case_text, shape_sources

    for _ in range(data.cases):
        sources = shape_sources(random, data.shape, data.n, data.d)
        yield case_text(random, sources, data.n, data.k, data.m, data.ties, pool)


def _write_suite(form: str, random: RandomSource, folder: str, pool: Pool, console: Console) -> None:
    from knn_cli.generate.suites import closest_suite, training_suite
    from knn_cli.solve.streaming import answer_text

    settings = Settings(regress=form == "regress")
    files = {}
    tests = closest_suite(random, pool) if form == "closest" else training_suite(random, settings, pool)
    for number, (purpose, test) in enumerate(tests, 1):
        files[os.path.join(folder, f"{number}.desc")] = f"{purpose}\n".encode()
        files[os.path.join(folder, f"{number}.in")] = test
        files[os.path.join(folder, f"{number}.out")] = answer_text(test, settings, pool)
        console.progress("tests made", number)
    if taken := next(filter(os.path.lexists, files), None):
        raise KnnError(f"{taken} exists already; nothing was written")
    write_new_files(files)
    console.note(f"wrote {number} tests to {folder}")


@click.command(cls=Command, options=DataSettings.declared | ProcessOptions.only("output"))
@click.argument("form", type=click.Choice(["classify", "closest", "regress"]), default="classify")
def makedata(form: str, **values: Any) -> None:
    """Write a random test, or a whole suite.

    \b
    Examples:
      knn makedata closest -n 50000 -d 5 --cases 3 --seed 7 -o big.in
      knn makedata closest --suite tests --seed 7
    """
    data = (ClosestDataSettings if form == "closest" else DataSettings).from_values(values)
    path = ProcessOptions.from_values(values).output
    if data.suite and path:
        raise UsageError("--output does not go with --suite, which names its own files")
    with Console() as console, Pool() as pool:
        random = RandomSource(seed_or_new(data.seed, console))
        if data.suite:
            _write_suite(form, random, data.suite, pool, console)
            return
        with open_output(path) as output:
            written = 0
            for text in _test_text(form, random, data, pool):
                console.write(output, text)
                written += len(text)
                console.progress("bytes written", written)
