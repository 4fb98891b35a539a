"""Searches for a small legal input that a program fails on."""

from collections.abc import Iterator
from functools import partial
from time import monotonic
from typing import NamedTuple

from knn_cli.core.errors import KnnError
from knn_cli.core.observer import Observer
from knn_cli.core.random_source import RandomSource
from knn_cli.generate.assignment import Assignment
from knn_cli.generate.stress_tests import HDU_STATEMENT, growing_tests, tests_at_the_limits
from knn_cli.judge.check.validator import validate_input
from knn_cli.judge.run.programs import Program
from knn_cli.judge.run.run_verdicts import explained, verdict_on_run
from knn_cli.judge.run.runner import Execution, Runner
from knn_cli.judge.run.verdicts import OutputChecker, Verdict
from knn_cli.judge.stress.shrink import shrink

SHRINKING_SECONDS = 20  # for each failure
MAX_READABLE_LINES = 25
MAX_FAILURES = 4  # how many are shrunk, in the hope of a readable one
# Small inputs make better examples, so the tests at the limits wait until this share of the time has passed,
# or until so many small ones have been run.
SMALL_SHARE, SMALL_RUNS = 0.4, 400


class Failure(NamedTuple):
    """An input that the program failed on, with the verdict and the run that earned it."""

    text: bytes
    verdict: Verdict
    execution: Execution

    def line_count(self) -> int:
        """Return the input's length in lines, by which failures are compared."""
        return self.text.count(b"\n")


class FailureSearch:
    """Runs a program on random legal inputs for one assignment."""

    def __init__(
        self,
        program: Program,
        runner: Runner,
        checker: OutputChecker,
        assignment: Assignment,
        observer: Observer,
    ) -> None:
        self.run_count = 0  # so far, with those for shrinking
        self._program = program
        self._runner = runner
        self._checker = checker
        self._assignment = assignment
        self._observer = observer
        self._latest_failure: Failure | None = None

    def smallest_failure(self, seed: int, seconds: float) -> Failure | None:
        """Look for a failure for about that long, and return it shrunk, or None if there was none.

        If a failure does not shrink to a readable size, a few more are tried, and the shortest is returned.
        """
        shrunk: list[Failure] = []
        for text in self._tests(seed, seconds):
            if self._fails(text):
                shrink(text, self._is_legal_and_fails, SHRINKING_SECONDS, self._checker.pool)
                assert self._latest_failure  # it is the smallest, as each failure while shrinking is smaller
                shrunk.append(self._latest_failure)
                if shrunk[-1].line_count() <= MAX_READABLE_LINES or len(shrunk) == MAX_FAILURES:
                    break
        failure = min(shrunk, key=Failure.line_count, default=None)
        if failure is None:
            return None
        input_path = self._runner.store_input(failure.text)
        return failure._replace(verdict=explained(failure.verdict, self._program, self._runner, input_path))

    def _tests(self, seed: int, seconds: float) -> Iterator[bytes]:
        """Yield growing tests until the time is up.

        The tests at the limits come once among them, however slow the program is, unless it has failed.
        """
        started, pool = monotonic(), self._checker.pool
        at_the_limits = tests_at_the_limits(RandomSource(seed), self._assignment, pool)
        for index, text in enumerate(growing_tests(RandomSource(seed), self._assignment, pool)):
            yield text
            if index >= SMALL_RUNS or monotonic() - started >= SMALL_SHARE * seconds:
                while not self._latest_failure and (large := next(at_the_limits, None)):
                    yield large
            if monotonic() - started >= seconds:
                return

    def _fails(self, text: bytes) -> bool:
        """Run the program on a legal input, and return whether it fails. Any failure becomes the latest."""
        self.run_count += 1
        self._observer.progress("runs, shrinking" if self._latest_failure else "runs", self.run_count)
        execution = self._program.run(self._runner, self._runner.store_input(text))
        verdict = verdict_on_run(
            execution, self._program, partial(self._checker.verdict_by_solving, text, trusts_input=True)
        )
        if verdict.code in self._checker.passing:
            return False
        self._latest_failure = Failure(text, verdict, execution)
        return True

    def _is_legal_and_fails(self, text: bytes) -> bool:
        assignment = self._assignment if self._assignment.input_format.has_outcomes else HDU_STATEMENT
        try:
            validate_input(text, assignment.settings, self._checker.pool, assignment)
        except KnnError:
            return False
        return self._fails(text)
