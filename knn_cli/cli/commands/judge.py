"""`knn judge`, which runs programs on stored tests and reports their verdicts."""

import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from typing import Any

import click

import knn_cli
from knn_cli.cli import grade_reports
from knn_cli.cli.click_options import PATH
from knn_cli.cli.console import Console
from knn_cli.cli.judging import ANSWER_RULES, RunningCommand, judging_settings
from knn_cli.core.limits import MAX_THREADS
from knn_cli.core.options import OUTPUT, Options, integer_in, option
from knn_cli.core.pool import Pool
from knn_cli.judge.run.grading import Grader, RunResult
from knn_cli.judge.run.options import RunOptions
from knn_cli.judge.run.programs import Program
from knn_cli.judge.run.runner import UNLIMITED
from knn_cli.judge.run.stored_answers import StoredAnswers
from knn_cli.judge.run.stored_tests import StoredTest, assignment_of, find_tests
from knn_cli.judge.run.submissions import programs_in
from knn_cli.judge.run.verdicts import OutputChecker
from knn_cli.judge.run.workspace import Workspace
from knn_cli.solve.settings import Settings


class JudgeOptions(Options):
    """The options of `judge` itself."""

    jobs: int = option(
        "--jobs",
        "Number of programs to run at the same time.",
        1,
        check=integer_in(1, MAX_THREADS),
        metavar="N",
    )
    fail_fast: bool = option("--fail-fast", "Stop each submission at its first failure.", default=False)
    diff: bool = option(
        "--diff",
        "Compare with the stored answers alone, for an assignment that knn cannot solve.",
        default=False,
    )
    as_json: bool = option(
        "--json",
        "Print a JSON object for each run.",
        default=False,
        heading=OUTPUT,
        refused_if=[(lambda self: self.as_csv, "and --csv are two ways to print; pick one")],
    )
    as_csv: bool = option("--csv", "Print a CSV row for each submission.", default=False, heading=OUTPUT)


def _knn_itself(settings: Settings, run_settings: RunOptions) -> Program:
    """Return knn as a program to judge, with the same settings and no limit on memory unless one is given."""
    limits = run_settings.limits()
    if "memory_limit" not in run_settings.given:
        limits = limits._replace(memory_mb=UNLIMITED)
    script = os.path.join(knn_cli.__path__[0], "__main__.py")
    return Program([sys.executable, script, *settings.command_line()], limits, "knn")


def _chosen_report(
    options: JudgeOptions, *, is_for_many: bool
) -> Callable[[Iterable[RunResult], list[StoredTest]], Iterator[str]]:
    """Return the report that the options ask for, or else the one that suits one submission or many."""
    if options.as_json:
        return grade_reports.json_lines
    if options.as_csv:
        return grade_reports.csv_lines
    return grade_reports.line_per_submission if is_for_many else grade_reports.line_per_test


@click.command(cls=RunningCommand, options=JudgeOptions.declared | RunOptions.declared | ANSWER_RULES)
@click.argument("tests_path", metavar="TESTS", type=PATH)
@click.argument("submissions", nargs=-1, type=PATH, metavar="[SOURCE|FOLDER]... [-- COMMAND...]")
def judge(tests_path: str, submissions: tuple[str, ...], command: list[str], **values: Any) -> int:
    """Run solutions on tests, and give verdicts.

    TESTS is a folder, a zip or one input. A SOURCE in C, C++, Python or Java is compiled, a FOLDER stands for
    the sources in it, and a COMMAND is run as it is. With none of these, knn judges itself. This is no
    sandbox: run only programs that you trust.

    \b
    Examples:
      knn judge samples solution.cpp
      knn judge tests.zip class/ --jobs 4 --csv
      knn judge samples -- ./solution --fast
    """
    options = JudgeOptions.from_values(values)
    run_settings = RunOptions.from_values(values)
    threads = 1 if options.jobs > 1 else None  # several jobs keep the cores busy already
    with Workspace() as workspace, Console() as console, Pool(threads) as pool, ExitStack() as stack:
        tests = find_tests(tests_path, workspace)
        assignment = assignment_of(tests)
        settings = judging_settings(values, assignment)
        checker = OutputChecker(settings, pool, accepts_pe=run_settings.accept_pe)
        answers = stack.enter_context(StoredAnswers(tests, checker, assignment, only_diff=options.diff))
        programs = [
            program for path in submissions for program in programs_in(path, run_settings.limits(), console)
        ]
        if command:
            programs.append(Program(command, run_settings.limits()))
        programs = programs or [_knn_itself(settings, run_settings)]
        grader = Grader(
            answers.verdict,
            checker.passing,
            workspace,
            jobs=options.jobs,
            fail_fast=options.fail_fast,
        )
        passes = []

        def results() -> Generator[RunResult, None, None]:
            for result in grader.results(programs, tests):
                passes.append(result.passed)
                console.progress("tests judged", len(passes), len(programs) * len(tests))
                yield result

        report = _chosen_report(
            options, is_for_many=len(programs) > 1 or any(map(os.path.isdir, submissions))
        )
        # A report may stop early, and the runners must then be stopped before the workspace can close.
        with closing(results()) as pending:
            for line in report(answers.once_checked(pending), tests):
                console.clear()
                click.echo(line)
    return int(not all(passes))
