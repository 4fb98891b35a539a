"""Judges a package's solutions, in the form in which they are packed, as the real judge will."""

import os
from pathlib import Path

from knn_cli.core.errors import KnnError
from knn_cli.core.observer import Observer
from knn_cli.core.pool import Pool
from knn_cli.judge.package.problem import PackagedProblem, PackedTest
from knn_cli.judge.run.building import Builder
from knn_cli.judge.run.grading import Grader, RunResult
from knn_cli.judge.run.stored_tests import StoredTest
from knn_cli.judge.run.verdicts import Verdict
from knn_cli.judge.run.workspace import Workspace
from knn_cli.judge.submissions.submission import Submission


def accepted_runs(
    solutions: list[Submission],
    problem: PackagedProblem,
    builder: Builder,
    workspace: Workspace,
    pool: Pool,
    observer: Observer,
) -> list[RunResult]:
    """Run every solution on every test and sample. Raise KnnError, naming each that fails, if any does."""
    tests = _saved(list(dict.fromkeys(problem.tests + problem.samples)), workspace)

    def verdict(test: StoredTest, output: bytes) -> Verdict:
        return tests[test].verdict_on(output, problem.task.assignment.settings, pool)

    grader = Grader(builder, verdict, {"AC"}, workspace, jobs=1, fail_fast=True)
    runs = []
    for run in grader.results(solutions, list(tests)):
        runs.append(run)
        observer.progress("tests judged", len(runs), len(solutions) * len(tests))
    if failures := [_failure(run) for run in runs if not run.passed]:
        raise KnnError("; and ".join(failures))
    return runs


def refuse_slow_runs(runs: list[RunResult], seconds: float) -> None:
    """Raise KnnError if a run took longer than that, as one may with its language's time factor."""
    slowest = max(runs, key=lambda run: run.seconds)
    if slowest.seconds > seconds:
        raise KnnError(
            f"{slowest.submission.name} gets TLE on test {slowest.test.name}: "
            f"it takes {slowest.seconds:g} s, and a real judge may give its language only {seconds:g} s"
        )


def dialect_notes(runs: list[RunResult]) -> list[str]:
    """Return a warning for each solution that the compiler's usual arguments do not build."""
    dialects = {run.submission.name: run.program.dialect for run in runs if run.program}
    return [
        f"{name} compiles only with {dialect}, which the judge may not use"
        for name, dialect in dialects.items()
        if dialect
    ]


def _saved(tests: list[PackedTest], workspace: Workspace) -> dict[StoredTest, PackedTest]:
    """Write the inputs to the workspace, since a sample that was made has no file."""
    folder, saved = workspace.new_folder(), {}
    for index, test in enumerate(tests):
        path = os.path.join(folder, str(index))
        Path(path).write_bytes(test.input)
        saved[StoredTest(test.name, path, None)] = test
    return saved


def _failure(run: RunResult) -> str:
    place = f" on test {run.test.name}" if run.has_run else ""
    return f"{run.submission.name} gets {run.verdict.code}{place}: {run.verdict.diagnosis}"
