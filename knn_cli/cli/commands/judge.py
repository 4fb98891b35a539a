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
from knn_cli.cli.feedback import FeedbackFolder
from knn_cli.cli.judging import ANSWER_RULES, RunningCommand, judging_settings
from knn_cli.core.errors import counted
from knn_cli.core.limits import MAX_THREADS
from knn_cli.core.options import OUTPUT, Options, integer_in, option
from knn_cli.core.pool import Pool
from knn_cli.judge.run.grading import Grader, RunResult
from knn_cli.judge.run.options import RunOptions
from knn_cli.judge.run.runner import UNLIMITED
from knn_cli.judge.run.stored_answers import StoredAnswers
from knn_cli.judge.run.stored_tests import StoredTest, assignment_of, find_tests
from knn_cli.judge.run.verdicts import OutputChecker
from knn_cli.judge.run.workspace import Workspace
from knn_cli.judge.submissions.classroom import read_submissions, told_apart
from knn_cli.judge.submissions.submission import Submission, command_submission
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
    single: bool = option(
        "--single", "Take each folder or zip as one submission, not as a class.", default=False
    )
    as_json: bool = option(
        "--json",
        "Print a JSON object for each run.",
        default=False,
        heading=OUTPUT,
        refused_if=[(lambda self: self.as_csv, "and --csv are two ways to print; pick one")],
    )
    as_csv: bool = option("--csv", "Print a CSV row for each submission.", default=False, heading=OUTPUT)
    feedback: str | None = option(
        "--feedback",
        "Write a short text for each submission to this folder, to hand to its author.",
        check=os.fspath,
        metavar="DIR",
        heading=OUTPUT,
    )


def _knn_itself(settings: Settings) -> Submission:
    """Return knn as a submission, with the same settings."""
    script = os.path.join(knn_cli.__path__[0], "__main__.py")
    return Submission("knn", command=(sys.executable, script, *settings.command_line()))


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
@click.argument("paths", nargs=-1, type=PATH, metavar="[SOURCE|CLASS]... [-- COMMAND...]")
def judge(tests_path: str, paths: tuple[str, ...], command: list[str], **values: Any) -> int:
    """Run solutions on tests, and give verdicts.

    TESTS is a folder, a zip or one input. A SOURCE is compiled and run in a sandbox. A CLASS is a folder or
    a zip with a source file, a folder or a zip for each student. A COMMAND runs as it is. With none of these,
    knn judges itself.

    \b
    Examples:
      knn judge samples solution.cpp
      knn judge suite class.zip --jobs 4 --csv --feedback notes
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
        submissions, is_class = read_submissions(paths, console, may_be_class=not options.single)
        if command:
            submissions.append(command_submission(command))
        if not submissions:
            submissions.append(_knn_itself(settings))
            run_settings = RunOptions(**{"memory_limit": UNLIMITED, **run_settings.given})
        submissions = told_apart(submissions)
        feedback = FeedbackFolder(options.feedback, submissions) if options.feedback else None
        private_paths = [*paths, *(path for test in tests for path in test.files())]
        grader = Grader(
            run_settings.builder(submissions, private_paths, console, is_class=is_class),
            answers.verdict,
            checker.passing,
            workspace,
            jobs=options.jobs,
            fail_fast=options.fail_fast,
        )
        seen: list[RunResult] = []

        def results() -> Generator[RunResult, None, None]:
            for result in grader.results(submissions, tests):
                seen.append(result)
                console.progress("tests judged", len(seen), len(submissions) * len(tests))
                yield result

        report = _chosen_report(options, is_for_many=is_class or len(submissions) > 1)
        # A report may stop early, and the runners must then be stopped before the workspace can close.
        with closing(results()) as pending:
            for line in report(answers.once_checked(pending), tests):
                console.clear()
                click.echo(line)
        if feedback:
            feedback.write(seen, tests)
        if unjudged := {result.submission.name for result in seen if result.verdict.code == "NJ"}:
            console.note(f"{counted(len(unjudged), 'submission')} could not be judged; see the verdict NJ")
    return int(not all(result.passed for result in seen))
