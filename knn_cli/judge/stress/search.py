"""Searches for a small legal input that a program fails on."""

from collections.abc import Iterator
from time import monotonic
from typing import NamedTuple

from knn_cli.core.errors import KnnError
from knn_cli.core.observer import Observer
from knn_cli.core.random_source import RandomSource
from knn_cli.generate.stress_tests import growing_tests, tests_at_the_limits
from knn_cli.judge.check.validator import validate_input
from knn_cli.judge.run.programs import Program
from knn_cli.judge.run.runner import Execution, Runner
from knn_cli.judge.run.verdicts import OutputChecker, Verdict, verdict_on_conduct
from knn_cli.judge.stress.shrink import Shrinker
from knn_cli.solve.settings import Settings

SHRINKING_SECONDS = 20
READABLE_LINES = 25
MOST_FAILURES = 4
# Small inputs give better examples, so the limits wait for this share of the time, or for so many runs.
SMALL_SHARE, SMALL_RUNS = 0.4, 400


class Failure(NamedTuple):
    text: bytes
    verdict: Verdict
    execution: Execution

    def lines(self) -> int:
        return self.text.count(b"\n")


class Stress:
    def __init__(
        self, program: Program, runner: Runner, checker: OutputChecker, closest: bool, observer: Observer
    ) -> None:
        self.program = program
        self.runner = runner
        self.checker = checker
        self.closest = closest
        self.observer = observer
        self.runs = 0
        self.latest: Failure | None = None

    def smallest_failure(self, seed: int, seconds: float) -> Failure | None:
        """A failure that will not shrink to a readable size is kept while a few others are tried."""
        shrunk: list[Failure] = []
        for text in self._tests(seed, seconds):
            if self._fails(text):
                Shrinker(text, self._is_legal_and_fails, SHRINKING_SECONDS, self.checker.pool).shrink()
                assert self.latest
                shrunk.append(self.latest)
                if self.latest.lines() <= READABLE_LINES or len(shrunk) == MOST_FAILURES:
                    break
        failure = min(shrunk, key=Failure.lines, default=None)
        if failure and failure.verdict.code == "RE":
            site = self.program.crash_site(self.runner, self.runner.stored(failure.text))
            return failure._replace(verdict=failure.verdict.explained(site))
        return failure

    def _tests(self, seed: int, seconds: float) -> Iterator[bytes]:
        """However slow the program, it meets the limits, unless it has failed already."""
        started, arguments = monotonic(), (self.closest, self.checker.settings, self.checker.pool)
        at_the_limits = tests_at_the_limits(RandomSource(seed), *arguments)
        for number, text in enumerate(growing_tests(RandomSource(seed), *arguments)):
            yield text
            if number >= SMALL_RUNS or monotonic() - started >= SMALL_SHARE * seconds:
                while not self.latest and (large := next(at_the_limits, None)):
                    yield large
            if monotonic() - started >= seconds:
                return

    def _fails(self, text: bytes) -> bool:
        self.runs += 1
        self.observer.progress("runs, shrinking" if self.latest else "runs", self.runs)
        execution = self.program.run(self.runner, self.runner.stored(text))
        verdict = verdict_on_conduct(execution, self.program.limits) or self.checker.recomputed(
            text, execution.output, is_sound=True
        )
        if verdict.code not in self.checker.passing:
            self.latest = Failure(text, verdict, execution)
        return verdict.code not in self.checker.passing

    def _is_legal_and_fails(self, text: bytes) -> bool:
        try:
            # The statement's guarantee is about Euclidean distances, whatever the command computes.
            validate_input(text, Settings() if self.closest else self.checker.settings, self.checker.pool)
        except KnnError:
            return False
        return self._fails(text)
