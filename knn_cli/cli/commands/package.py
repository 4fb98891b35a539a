"""`knn package`, which packs tests and solutions as a problem for a real judge."""

import os
from typing import Any

import click

from knn_cli.cli.click_options import PATH, Command
from knn_cli.cli.console import Console
from knn_cli.cli.files import write_new_files
from knn_cli.cli.judging import ANSWER_RULES, judging_settings
from knn_cli.core.errors import KnnError, UsageError, counted
from knn_cli.core.options import Options, option
from knn_cli.core.pool import Pool
from knn_cli.judge.files.listing import readable_path
from knn_cli.judge.languages.registry import LANGUAGE_NAMES, language_of
from knn_cli.judge.package.limits import MIN_SECONDS, TIME_MULTIPLIER, PackageLimits
from knn_cli.judge.package.problem import prepare_problem
from knn_cli.judge.package.registry import PACKAGE_FORMATS, PackageFormat
from knn_cli.judge.package.solutions import accepted_runs, dialect_notes, refuse_slow_runs
from knn_cli.judge.run.options import RunOptions
from knn_cli.judge.run.stored_tests import assignment_of, find_tests
from knn_cli.judge.run.workspace import Workspace
from knn_cli.judge.submissions.classroom import told_apart
from knn_cli.judge.submissions.submission import Submission, is_container, submission_at

RUN_OPTIONS = RunOptions.only("time_limit", "memory_limit", "no_sandbox") | {
    "time_limit": RunOptions.declared["time_limit"].replace(
        help="The package's limit on CPU time, for every language.  "
        f"[default: {TIME_MULTIPLIER} times the slowest run of any solution]"
    )
}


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
    solutions: tuple[str, ...] = option(
        "--solution",
        f"A correct solution in {LANGUAGE_NAMES}: a source file, or a folder or zip of one program's files. "
        "May be repeated.",
        check=os.fspath,
        metavar="FILE",
        repeats=True,
        required=True,
    )


def _solution_at(path: str, package_format: PackageFormat) -> Submission:
    """Return the solution, in the form in which it is packed."""
    if not os.path.exists(path):
        raise UsageError(f"--solution {readable_path(path)} does not exist")
    if not (is_container(path) or language_of(path)):
        raise UsageError(f"--solution must be a source file in {LANGUAGE_NAMES}, or a folder or zip of them")
    solution = submission_at(path)
    assert solution.sources
    try:
        return solution._replace(sources=package_format.arranged(solution.sources))
    except KnnError as error:
        raise KnnError(f"{solution.name}: {error}") from None


@click.command(cls=Command, options=PackageOptions.declared | RUN_OPTIONS | ANSWER_RULES)
@click.argument("judge", type=click.Choice(list(PACKAGE_FORMATS), case_sensitive=False))
@click.argument("tests_path", metavar="TESTS", type=PATH)
def package(judge: str, tests_path: str, **values: Any) -> None:
    """Pack tests as a problem to upload.

    TESTS is a folder, a zip or one input, all in one judge format. The statement gives the rules in a suite's
    record, or else those of the options. The tests are validated, and every solution must pass them all; the
    slowest sets the time limit. DOMjudge imports the kattis layout too.

    \b
    Example:
      knn package kattis suite -o nearest.zip --solution fast.cpp --solution java/
    """
    options, run_options = PackageOptions.from_values(values), RunOptions.from_values(values)
    output, package_format = options.output, PACKAGE_FORMATS[judge]
    solutions = told_apart([_solution_at(path, package_format) for path in dict.fromkeys(options.solutions)])
    is_empty_folder = os.path.isdir(output) and not os.listdir(output)
    if os.path.lexists(output) and not is_empty_folder:
        raise KnnError(f"{output} exists already; nothing was written")
    chosen_seconds = run_options.given.get("time_limit")
    memory_mb = package_format.memory_mb(run_options.memory_limit)
    limits = PackageLimits(chosen_seconds or MIN_SECONDS, memory_mb, is_time_chosen=bool(chosen_seconds))
    with Workspace() as workspace, Pool() as pool, Console() as console:
        tests = find_tests(tests_path, workspace)
        recorded = assignment_of(tests)
        problem = prepare_problem(tests, recorded, judging_settings(values, recorded), pool, console)
        package_format.check(problem, limits)  # most refusals need not wait for the solutions to run
        test_paths = (path for test in tests for path in test.files())
        builder = run_options.builder(solutions, [*options.solutions, *test_paths], console)
        runs = accepted_runs(solutions, problem, builder, workspace, pool, console)
        limits = limits.fitted_to(runs)
        refuse_slow_runs(runs, limits.seconds)
        package_format.check(problem, limits)
        files = package_format.files(problem, solutions, limits)
        if output.lower().endswith(".zip"):
            write_new_files({output: package_format.zipped(files)})
        else:
            write_new_files({os.path.join(output, path): content for path, content in files.items()})
        for note in [*dialect_notes(runs), *package_format.notes(problem, solutions, limits)]:
            console.note(note)
        console.note(
            f"wrote {output}: {counted(len(tests), 'test')}, with limits of {limits.seconds:g} s and "
            f"{limits.memory_mb} MB; the slowest run took {max(run.seconds for run in runs):.2f} s"
        )
