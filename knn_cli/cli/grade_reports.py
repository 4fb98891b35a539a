"""The ways in which `knn judge` shows its results.

Each report takes the results, submission by submission, and all the tests, and yields lines without newlines.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from knn_cli.cli.console import printable
from knn_cli.cli.judging import coloured
from knn_cli.core.errors import counted
from knn_cli.formats.write.alignment import aligned
from knn_cli.formats.write.escaping import csv_line
from knn_cli.judge.run.grading import RunResult
from knn_cli.judge.run.runner import UNLIMITED
from knn_cli.judge.run.stored_tests import StoredTest


class Grade(NamedTuple):
    """How one submission did on all the tests. The fields' names are the header of --csv."""

    submission: str
    verdict: str  # of its first failure; without one, PE if it had any, and else AC
    passed: int  # how many tests
    tests: int
    first_failure: str  # that test's name
    seconds: float  # this and the memory are the most that any one test took
    memory_mb: float
    diagnosis: str
    language: str  # empty for a command
    time_limit: str  # in seconds, with the language's factor
    memory_limit: str  # in MB, with the language's allowance; empty if there is none
    identical_to: str  # another submission with the same sources


def by_submission(results: Iterable[RunResult]) -> Iterator[list[RunResult]]:
    """Yield each submission's results, as soon as they are complete."""
    return (list(runs) for _, runs in groupby(results, lambda result: result.submission.name))


def limits_in_words(result: RunResult) -> str:
    """Return a source's language and its limits, with what the language adds. A command gets nothing."""
    if not result.submission.sources:
        return ""
    language, limits = result.submission.sources.language, result.limits
    factor = f" (x{language.time_factor})" if language.time_factor > 1 else ""
    allowance = f" (+{language.memory_allowance_mb})" if language.memory_allowance_mb else ""
    return f"{language.name}: {limits.seconds:g} s{factor}, {limits.memory_mb:g} MB{allowance}"


def _language_name(result: RunResult) -> str:
    return result.submission.sources.language.name if result.submission.sources else ""


def _grade(runs: list[RunResult], tests: list[StoredTest]) -> Grade:
    """Sum up the results of one submission."""
    shown = min(runs, key=lambda run: (run.passed, run.verdict.code == "AC"))
    return Grade(
        printable(shown.submission.name),
        shown.verdict.code,
        sum(run.passed for run in runs),
        len(tests),
        printable(shown.test.name) if shown.has_run and not shown.passed else "",
        max(run.seconds for run in runs),
        max(run.memory_mb for run in runs),
        printable(shown.verdict.diagnosis),
        _language_name(shown),
        f"{shown.limits.seconds:g}",
        f"{shown.limits.memory_mb:g}" if shown.limits.memory_mb < UNLIMITED else "",
        printable(shown.submission.identical_to),
    )


def line_per_test(results: Iterable[RunResult], tests: list[StoredTest]) -> Iterator[str]:
    """Yield a line for each result of a single submission as it arrives, and then a summary."""
    width = max(len(printable(test.name)) for test in tests)
    seen = []
    for result in results:
        code, diagnosis = result.verdict
        if not result.has_run:
            yield f"{coloured(code)} {printable(diagnosis)}"
            return
        if not result.passed and (purpose := result.test.purpose()):
            diagnosis += f" [{purpose}]"
        padding = " " * (3 - len(code))  # by hand, as a format's width would count the colour's codes
        figures = f"{padding} {result.seconds:7.3f} s {result.memory_mb:7.1f} MB"
        name = printable(result.test.name)
        yield f"{name:{width}}  {coloured(code)}{figures}  {printable(diagnosis)}".rstrip()
        seen.append(result)
    tally = sorted(Counter(result.verdict.code for result in seen).items())
    counts = [f"{count} {coloured(code)}" for code, count in tally]
    if len(seen) < len(tests):
        counts.append(f"{len(tests) - len(seen)} not run")
    slowest, largest = max(result.seconds for result in seen), max(result.memory_mb for result in seen)
    summary = (
        f"{counted(len(tests), 'test')}: {', '.join(counts)}; at most {slowest:.3f} s and {largest:.1f} MB"
    )
    limits = limits_in_words(seen[0])
    yield f"{summary}; limits for {limits}" if limits else summary


def json_lines(results: Iterable[RunResult], tests: list[StoredTest]) -> Iterator[str]:
    """Yield a JSON object for each result as it arrives."""
    for result in results:
        yield json.dumps(
            {
                "submission": result.submission.name,
                "name": result.test.name,
                "verdict": result.verdict.code,
                "seconds": result.seconds,
                "wall_seconds": result.wall_seconds,
                "memory_mb": result.memory_mb,
                "diagnosis": result.verdict.diagnosis,
                "language": _language_name(result) or None,
                "time_limit": result.limits.seconds,
                "memory_limit": result.limits.memory_mb if result.limits.memory_mb < UNLIMITED else None,
                "identical_to": result.submission.identical_to or None,
            }
        )


def csv_lines(results: Iterable[RunResult], tests: list[StoredTest]) -> Iterator[str]:
    """Yield a CSV header, and a row for each submission as it is graded."""
    for index, runs in enumerate(by_submission(results)):
        if index == 0:
            yield csv_line(Grade._fields)
        yield csv_line(_grade(runs, tests))


def line_per_submission(results: Iterable[RunResult], tests: list[StoredTest]) -> Iterator[str]:
    """Yield an aligned table with a row for each submission, once all have been graded."""
    rows = [["verdict", "submission", "passed", "first failure", "CPU s", "MB", "limits", ""]]
    for runs in by_submission(results):
        grade = _grade(runs, tests)
        marks = [grade.verdict, grade.submission, f"{grade.passed}/{grade.tests}", grade.first_failure]
        figures = [f"{grade.seconds:.3f}", f"{grade.memory_mb:.1f}", limits_in_words(runs[0])]
        remarks = [f"identical to {grade.identical_to}" if grade.identical_to else "", grade.diagnosis]
        rows.append([*marks, *figures, "; ".join(filter(None, remarks))])
    heading, *lines = aligned(rows, left=frozenset({0, 1, 3, 6, 7}))
    yield heading
    for (code, *_), line in zip(rows[1:], lines, strict=True):
        # The colour is added after aligning, which would count its codes as width.
        yield coloured(code) + line[len(code) :]
