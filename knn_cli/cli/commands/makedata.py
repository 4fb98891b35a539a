"""`knn makedata`, which writes random tests."""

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
from knn_cli.generate.options import ClosestDataOptions, DataOptions
from knn_cli.generate.training import training_text
from knn_cli.solve.settings import Settings


def _test_text(command: str, random: RandomSource, options: DataOptions, pool: Pool) -> Iterator[bytes]:
    """Yield one test for that solving command, a case or a block of lines at a time."""
    if command != "closest":
        k = options.k if "k" in options.given else min(options.k, options.n)
        yield from training_text(
            random, options.shape, options.n, options.d, k, options.m, regress=command == "regress"
        )
        return
    from knn_cli.generate.arrangements import of_shape
    from knn_cli.generate.closest import case_text

    for _ in range(options.cases):
        sampler = of_shape(options.shape, random, options.n, options.d)
        yield case_text(random, sampler, options.n, options.k, options.m, pool, allows_ties=options.ties)


def _write_suite(command: str, random: RandomSource, folder: str, pool: Pool, console: Console) -> None:
    """Write each test of that solving command's suite, with its answer and its purpose, as new files."""
    from knn_cli.generate.suites import closest_suite, training_suite
    from knn_cli.solve.streaming import answer_text

    settings = Settings(regress=command == "regress")
    files = {}
    tests = closest_suite(random, pool) if command == "closest" else training_suite(random, settings, pool)
    for number, (purpose, test) in enumerate(tests, 1):
        files[os.path.join(folder, f"{number}.desc")] = f"{purpose}\n".encode()
        files[os.path.join(folder, f"{number}.in")] = test
        files[os.path.join(folder, f"{number}.out")] = answer_text(test, settings, pool)
        console.progress("tests made", number)
    if taken := next(filter(os.path.lexists, files), None):
        raise KnnError(f"{taken} exists already; nothing was written")
    write_new_files(files)
    console.note(f"wrote {number} tests to {folder}")


@click.command(cls=Command, options=DataOptions.declared | ProcessOptions.only("output"))
@click.argument("command", type=click.Choice(["classify", "closest", "regress"]), default="classify")
def makedata(command: str, **values: Any) -> None:
    """Write a random test, or a whole suite.

    The argument names the command that is to solve it, and is `classify` by default.

    \b
    Examples:
      knn makedata closest -n 50000 -d 5 --cases 3 --seed 7 -o big.in
      knn makedata closest --suite tests --seed 7
    """
    options = (ClosestDataOptions if command == "closest" else DataOptions).from_values(values)
    path = ProcessOptions.from_values(values).output
    if options.suite and path:
        raise UsageError("--output does not go with --suite, which names its own files")
    with Console() as console, Pool() as pool:
        random = RandomSource(seed_or_new(options.seed, console))
        if options.suite:
            _write_suite(command, random, options.suite, pool, console)
            return
        with open_output(path) as output:
            written = 0
            for text in _test_text(command, random, options, pool):
                console.write(output, text)
                written += len(text)
                console.progress("bytes written", written)
