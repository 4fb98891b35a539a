"""Searches for a small legal input that a command fails on."""

from io import BytesIO
from time import monotonic

from knn_cli.core.errors import KnnError
from knn_cli.core.observer import Observer
from knn_cli.core.random_source import RandomSource
from knn_cli.generate.suites import stress_tests
from knn_cli.judge.check.validator import validate_input
from knn_cli.judge.run.runner import Runner
from knn_cli.judge.run.verdicts import Jury, Verdict
from knn_cli.judge.stress.shrink import Shrinker
from knn_cli.solve.settings import Settings

SHRINKING_SECONDS = 20
READABLE_LINES = 25
MOST_FAILURES = 4


class Stress:
    """After `run`, `failure` is the smallest failing input and its verdict, if there was one."""

    def __init__(self, runner: Runner, jury: Jury, closest: bool, observer: Observer) -> None:
        self.runner = runner
        self.jury = jury
        self.closest = closest
        self.observer = observer
        self.runs = 0
        self.failure: tuple[bytes, Verdict] | None = None

    def run(self, random: RandomSource, seconds: float) -> None:
        """A failure that will not shrink to a readable size is kept while a few others are tried."""
        deadline = monotonic() + seconds
        shrunk = []
        for text in stress_tests(random, self.closest, self.jury.settings, self.jury.pool):
            if self._fails(text):
                Shrinker(text, self._is_legal_and_fails, SHRINKING_SECONDS, self.jury.pool).shrink()
                assert self.failure
                shrunk.append((self.failure[0].count(b"\n"), self.failure))
                lines, self.failure = min(shrunk)
                if lines <= READABLE_LINES or len(shrunk) == MOST_FAILURES:
                    return
            if monotonic() >= deadline:
                return

    def _fails(self, text: bytes) -> bool:
        self.runs += 1
        self.observer.progress("runs, shrinking" if self.failure else "runs", self.runs)
        verdict = self.jury.verdict(self.runner.run_text(text), BytesIO(text))
        if verdict.code != "AC":
            self.failure = text, verdict
        return verdict.code != "AC"

    def _is_legal_and_fails(self, text: bytes) -> bool:
        try:
            # The statement's guarantee is about Euclidean distances, whatever the command computes.
            validate_input(text, Settings() if self.closest else self.jury.settings, self.jury.pool)
        except KnnError:
            return False
        return self._fails(text)
