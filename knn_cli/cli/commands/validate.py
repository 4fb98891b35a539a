"""`knn validate`."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import click

from knn_cli.cli.click_options import PATH_OR_DASH, Command
from knn_cli.cli.console import Console, printable
from knn_cli.cli.files import read_input
from knn_cli.cli.judging import ANSWER_RULES
from knn_cli.cli.process_options import ProcessOptions
from knn_cli.core.errors import InputError
from knn_cli.core.options import Options, option
from knn_cli.core.pool import Pool
from knn_cli.judge.check.validator import validate_input
from knn_cli.judge.run.stored_tests import find_tests, holds_many
from knn_cli.judge.run.workspace import Workspace
from knn_cli.solve.settings import Settings

EXIT_CODES = {"testlib": (0, 1), "kattis": (42, 43)}


class ValidateOptions(Options):
    """The options of `validate` itself."""

    protocol: str = option("--protocol", "Exit with 0 or 1, or with 42 or 43.", "testlib", choices=EXIT_CODES)
    testset: str | None = option("--testset", "Polygon's; ignored.", check=str, metavar="NAME")
    group: str | None = option("--group", "Polygon's; ignored.", check=str, metavar="NAME")


def _inputs(paths: tuple[str, ...], stack: ExitStack) -> Iterator[tuple[str, str]]:
    """Each input's path, after the words that name it in a message."""
    for path in paths:
        if holds_many(path):
            for test in find_tests(path, stack.enter_context(Workspace())):
                yield f"{path.rstrip('/')}/{test.name}: ", test.input_path
        else:
            yield f"{path}: " if len(paths) > 1 else "", path


@click.command(cls=Command, options=ValidateOptions.declared | ANSWER_RULES | ProcessOptions.only("threads"))
@click.argument("paths", nargs=-1, type=PATH_OR_DASH, metavar="[TESTS]...")
def validate(paths: tuple[str, ...], **values: Any) -> int:
    """Say whether inputs are legal tests.

    TESTS are files, folders or zips, or else stdin. Each must be laid out exactly. An HDU 4347 input must
    keep the statement's limits and its guarantee against ties; in the training format no answer may hang
    on a tie.

    \b
    Example:
      knn validate samples/hdu4347.in
    """
    settings, any_illegal = Settings.from_values(values), False
    with Pool(ProcessOptions.from_values(values).threads) as pool, ExitStack() as stack:
        for name, path in _inputs(paths or ("-",), stack):
            try:
                click.echo(f"{printable(name)}ok: {validate_input(read_input(path), settings, pool)}")
            except InputError as error:
                Console().note(f"{name}{error}")
                any_illegal = True
    return EXIT_CODES[ValidateOptions.from_values(values).protocol][any_illegal]
