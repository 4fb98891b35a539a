"""`knn package`, which packs tests and a solution as a problem for a real judge."""

import os
from typing import Any

import click

from knn_cli.cli.click_options import PATH, Command
from knn_cli.cli.console import Console
from knn_cli.cli.files import write_new_files
from knn_cli.cli.judging import p_norm_metric
from knn_cli.core.errors import KnnError, UsageError, counted
from knn_cli.core.options import Options, option
from knn_cli.core.pool import Pool
from knn_cli.judge.package.problem import prepare_problem
from knn_cli.judge.package.registry import PACKAGE_FORMATS
from knn_cli.judge.run.languages import LANGUAGE_NAMES
from knn_cli.judge.run.options import RunOptions
from knn_cli.judge.run.programs import SourceProgram
from knn_cli.judge.run.stored_tests import find_tests
from knn_cli.judge.run.submissions import program_in
from knn_cli.judge.run.workspace import Workspace
from knn_cli.solve.settings import Settings


class PackageOptions(Options):
    """The options of `package` itself."""

    output: str = option(
        "--output",
        "The new folder or .zip file to write.",
        short="-o",
        check=os.fspath,
        metavar="OUT",
        required=True,
    )
    solution: str = option(
        "--solution",
        f"A correct solution, in {LANGUAGE_NAMES}.",
        check=os.fspath,
        metavar="FILE",
        required=True,
    )


@click.command(
    cls=Command,
    options=PackageOptions.declared
    | RunOptions.only("memory_limit")
    | p_norm_metric()
    | Settings.only("power"),
)
@click.argument("judge", type=click.Choice(list(PACKAGE_FORMATS), case_sensitive=False))
@click.argument("tests_path", metavar="TESTS", type=PATH)
def package(judge: str, tests_path: str, **values: Any) -> None:
    """Pack tests as a problem to upload.

    TESTS is a folder, a zip or one input, all in the format of `closest` or all in that of `classify`. They
    are validated, and the solution is judged on them; its time sets the time limit. DOMjudge imports the
    kattis layout too.

    \b
    Example:
      knn package kattis suite -o nearest.zip --solution solution.cpp
    """
    settings, package_format = Settings.from_values(values), PACKAGE_FORMATS[judge]
    options = PackageOptions.from_values(values)
    output = options.output
    program = program_in(options.solution, RunOptions.from_values(values).limits())
    if not isinstance(program, SourceProgram):
        raise UsageError(f"--solution must be a source file in {LANGUAGE_NAMES}")
    is_empty_folder = os.path.isdir(output) and not os.listdir(output)
    if os.path.lexists(output) and not is_empty_folder:
        raise KnnError(f"{output} exists already; nothing was written")
    with Workspace() as workspace, Pool() as pool, Console() as console:
        tests = find_tests(tests_path, workspace)
        problem = prepare_problem(tests, program, settings, workspace, pool, console)
        files = package_format.files(problem)
        if output.lower().endswith(".zip"):
            write_new_files({output: package_format.zipped(files)})
        else:
            write_new_files({os.path.join(output, path): content for path, content in files.items()})
        limits = f"{problem.seconds} s and {problem.memory_mb} MB"
        console.note(f"wrote {output}: {counted(len(tests), 'test')}, with limits of {limits}")
