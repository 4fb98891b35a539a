"""`knn validate`, which serves as the input validator of an online judge."""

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
from knn_cli.generate.assignment import Assignment, settings_in_force
from knn_cli.judge.check.validator import validate_input
from knn_cli.judge.run.stored_tests import assignment_of, bare_test, find_tests, is_folder_or_zip
from knn_cli.judge.run.workspace import Workspace

EXIT_CODES = {"testlib": (0, 1), "kattis": (42, 43)}  # if every input is legal, and if one is not


class ValidateOptions(Options):
    """The options of `validate` itself."""

    protocol: str = option(
        "--protocol",
        "Which judge's exit codes to use: 0 for legal and 1 if not, or 42 and 43.",
        "testlib",
        choices=EXIT_CODES,
    )
    testset: str | None = option("--testset", "Ignored; Polygon passes it.", check=str, metavar="NAME")
    group: str | None = option("--group", "Ignored; Polygon passes it.", check=str, metavar="NAME")


def _inputs(paths: tuple[str, ...], stack: ExitStack) -> Iterator[tuple[str, str, Assignment | None]]:
    """Yield the words that start a message about each input, its path, and the assignment of its suite.

    A zip is unpacked into a workspace, which `stack` closes.
    """
    for path in paths:
        if is_folder_or_zip(path):
            tests = find_tests(path, stack.enter_context(Workspace()))
            assignment = assignment_of(tests)
            for test in tests:
                yield f"{path.rstrip('/')}/{test.name}: ", test.input_path, assignment
        else:
            assignment = None if path == "-" else assignment_of([bare_test(path)])
            yield f"{path}: " if len(paths) > 1 else "", path, assignment


@click.command(cls=Command, options=ValidateOptions.declared | ANSWER_RULES | ProcessOptions.only("threads"))
@click.argument("paths", nargs=-1, type=PATH_OR_DASH, metavar="[TESTS]...")
def validate(paths: tuple[str, ...], **values: Any) -> int:
    """Say whether inputs are legal tests.

    TESTS are files, folders or zips, or else stdin. Each must be laid out exactly. An HDU 4347 input must
    keep the statement's limits and its guarantee against ties; in the training format no answer may depend
    on how a tie is broken. A suite's record supplies the options, and limits the sizes and the labels.

    \b
    Example:
      knn validate samples/hdu4347.in
    """
    any_illegal = False
    with Pool(ProcessOptions.from_values(values).threads) as pool, ExitStack() as stack:
        # Every record is read first, so that a contradiction stops the command before it prints.
        inputs = [
            (prefix, path, assignment, settings_in_force(assignment, values))
            for prefix, path, assignment in _inputs(paths or ("-",), stack)
        ]
        for prefix, path, assignment, settings in inputs:
            try:
                summary = validate_input(read_input(path), settings, pool, assignment).summary
                click.echo(f"{printable(prefix)}ok: {summary}")
            except InputError as error:
                Console().note(f"{prefix}{error}")
                any_illegal = True
    if_legal, if_illegal = EXIT_CODES[ValidateOptions.from_values(values).protocol]
    return if_illegal if any_illegal else if_legal
