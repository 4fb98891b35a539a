"""The ways to show results: test by test, or a row a submission."""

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
    submission: str
    verdict: str  # that of its first failure
    passed: int
    tests: int
    first_failure: str
    seconds: float
    memory_mb: float
    diagnosis: str


def _grades(results: Iterable[RunResult], tests: list[StoredTest]) -> Iterator[Grade]:
    for program, own in groupby(results, lambda result: result.program):
        runs = list(own)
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


def line_a_test(results: Iterable[RunResult], tests: list[StoredTest]) -> Iterator[str]:
    width, seen = max(len(printable(test.name)) for test in tests), []
    for result in results:
        code, diagnosis = result.verdict
        if code == "CE":
            yield f"{coloured(code)} {printable(diagnosis)}"
            return
        if not result.passed and (purpose := result.test.purpose()):
            diagnosis += f" [{purpose}]"
        figures = f"{' ' * (3 - len(code))} {result.seconds:7.3f} s {result.memory_mb:7.1f} MB"
        name = printable(result.test.name)
        yield f"{name:{width}}  {coloured(code)}{figures}  {printable(diagnosis)}".rstrip()
        seen.append(result)
    tally = sorted(Counter(result.verdict.code for result in seen).items())
    counts = [f"{count} {coloured(code)}" for code, count in tally]
    counts += [f"{len(tests) - len(seen)} not run"] * (len(seen) < len(tests))
    slowest, largest = max(result.seconds for result in seen), max(result.memory_mb for result in seen)
    yield f"{counted(len(tests), 'test')}: {', '.join(counts)}; at most {slowest:.3f} s and {largest:.1f} MB"


def json_lines(results: Iterable[RunResult], tests: list[StoredTest]) -> Iterator[str]:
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
    for number, grade in enumerate(_grades(results, tests)):
        if number == 0:
            yield csv_line(Grade._fields)
        yield csv_line(grade)


def line_a_submission(results: Iterable[RunResult], tests: list[StoredTest]) -> Iterator[str]:
    rows = [["verdict", "submission", "passed", "first failure", "CPU s", "MB", ""]]
    for name, code, passed, total, failure, seconds, memory, diagnosis in _grades(results, tests):
        rows.append([code, name, f"{passed}/{total}", failure, f"{seconds:.3f}", f"{memory:.1f}", diagnosis])
    heading, *lines = aligned(rows, left=frozenset({0, 1, 3, 6}))
    yield heading
    for (code, *_), line in zip(rows[1:], lines, strict=True):
        yield coloured(code) + line[len(code) :]
