"""`knn package`."""

import os
from typing import Any

import click

from knn_cli.cli import options as shared
from knn_cli.cli.console import Console
from knn_cli.cli.files import write_new_files
from knn_cli.core.errors import KnnError, UsageError, counted
from knn_cli.core.pool import Pool
from knn_cli.judge.package.problem import prepare_problem
from knn_cli.judge.package.registry import PACKAGE_FORMATS
from knn_cli.judge.run.languages import LANGUAGE_NAMES
from knn_cli.judge.run.programs import SourceProgram
from knn_cli.judge.run.settings import RunSettings
from knn_cli.judge.run.stored_tests import find_tests
from knn_cli.judge.run.submissions import program_in
from knn_cli.judge.run.workspace import Workspace
from knn_cli.solve.settings import Settings

ANY_PATH = click.Path(readable=False)


@click.command()
@click.argument("judge", type=click.Choice(list(PACKAGE_FORMATS), case_sensitive=False))
@click.argument("tests_path", metavar="TESTS", type=ANY_PATH)
@click.option(
    "-o", "--output", type=ANY_PATH, required=True, metavar="OUT", help="A new folder, or a new .zip."
)
@click.option(
    "--solution", type=ANY_PATH, required=True, metavar="FILE", help=f"A right one, in {LANGUAGE_NAMES}."
)
@shared.bundle(shared.declared(RunSettings, "memory_limit"), shared.declared(Settings, "metric", "power"))
def package(judge: str, tests_path: str, output: str, solution: str, **options: Any) -> None:
    """Pack tests as a problem to upload.

    TESTS is a folder, a zip or one input, in the HDU 4347 format or for classify. They are validated, and the
    solution is judged on them; its time sets the limit. DOMjudge imports the kattis layout too.

    \b
    Example:
      knn package kattis suite -o nearest.zip --solution solution.cpp
    """
    settings, form = shared.values_of(Settings, options), PACKAGE_FORMATS[judge]
    shared.refuse_sphere(settings)
    program = program_in(solution, shared.values_of(RunSettings, options).limits())
    if not isinstance(program, SourceProgram):
        raise UsageError(f"--solution must be a source file in {LANGUAGE_NAMES}")
    if os.path.lexists(output) and not (os.path.isdir(output) and not os.listdir(output)):
        raise KnnError(f"{output} exists already; nothing was written")
    with Workspace() as workspace, Pool() as pool, Console() as console:
        tests = find_tests(tests_path, workspace)
        problem = prepare_problem(tests, program, settings, workspace, pool, console)
        files = form.files(problem)
        if output.lower().endswith(".zip"):
            write_new_files({output: form.zipped(files)})
        else:
            write_new_files({os.path.join(output, path): content for path, content in files.items()})
        limits = f"{problem.seconds} s and {problem.memory_mb} MB"
        console.note(f"wrote {output}: {counted(len(tests), 'test')}, with limits of {limits}")
