"""The ways in which `knn judge` shows its results.

Each report takes the results, program by program, and all the tests, and yields lines without newlines.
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
from knn_cli.formats.write.csv_cells import csv_line
from knn_cli.judge.run.grading import RunResult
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


def _grades(results: Iterable[RunResult], tests: list[StoredTest]) -> Iterator[Grade]:
    """Yield each program's grade, as soon as its results are complete."""
    for program, own_results in groupby(results, lambda result: result.program):
        runs = list(own_results)
        shown = min(runs, key=lambda run: (run.passed, run.verdict.code == "AC"))
        yield Grade(
            printable(program.name),
            shown.verdict.code,
            sum(run.passed for run in runs),
            len(tests),
            "" if shown.passed or program.compile_error else printable(shown.test.name),
            max(run.seconds for run in runs),
            max(run.memory_mb for run in runs),
            printable(shown.verdict.diagnosis),
        )


def line_per_test(results: Iterable[RunResult], tests: list[StoredTest]) -> Iterator[str]:
    """Yield a line for each result of a single program as it arrives, and then a summary."""
    width = max(len(printable(test.name)) for test in tests)
    seen = []
    for result in results:
        code, diagnosis = result.verdict
        if code == "CE":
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
    yield f"{counted(len(tests), 'test')}: {', '.join(counts)}; at most {slowest:.3f} s and {largest:.1f} MB"


def json_lines(results: Iterable[RunResult], tests: list[StoredTest]) -> Iterator[str]:
    """Yield a JSON object for each result as it arrives."""
    for result in results:
        yield json.dumps(
            {
                "submission": result.program.name,
                "name": result.test.name,
                "verdict": result.verdict.code,
                "seconds": result.seconds,
                "wall_seconds": result.wall_seconds,
                "memory_mb": result.memory_mb,
                "diagnosis": result.verdict.diagnosis,
            }
        )


def csv_lines(results: Iterable[RunResult], tests: list[StoredTest]) -> Iterator[str]:
    """Yield a CSV header, and a row for each submission as it is graded."""
    for index, grade in enumerate(_grades(results, tests)):
        if index == 0:
            yield csv_line(Grade._fields)
        yield csv_line(grade)


def line_per_submission(results: Iterable[RunResult], tests: list[StoredTest]) -> Iterator[str]:
    """Yield an aligned table with a row for each submission, once all have been graded."""
    rows = [["verdict", "submission", "passed", "first failure", "CPU s", "MB", ""]]
    for name, code, passed, total, failure, seconds, memory, diagnosis in _grades(results, tests):
        rows.append([code, name, f"{passed}/{total}", failure, f"{seconds:.3f}", f"{memory:.1f}", diagnosis])
    heading, *lines = aligned(rows, left=frozenset({0, 1, 3, 6}))
    yield heading
    for (code, *_), line in zip(rows[1:], lines, strict=True):
        # The colour is added after aligning, which would count its codes as width.
        yield coloured(code) + line[len(code) :]
