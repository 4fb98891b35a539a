"""The limits that a package sets. A real judge holds every language to the same ones."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

from knn_cli.judge.languages.registry import LANGUAGES
from knn_cli.judge.run.grading import RunResult

TIME_MULTIPLIER = 3  # the time limit is this many times the slowest run of any solution
MIN_SECONDS = 1


class PackageLimits(NamedTuple):
    """What one run may use on the real judge."""

    seconds: float
    memory_mb: int
    is_time_chosen: bool = False  # by the user; if not, it is fitted to the runs
    runs: Sequence[RunResult] = ()  # of the solutions, once they have been judged

    def fitted_to(self, runs: list[RunResult]) -> "PackageLimits":
        """Return the limits with those runs, and with a time that fits the slowest unless one was chosen."""
        fitting = max(ceil(TIME_MULTIPLIER * max(run.seconds for run in runs)), MIN_SECONDS)
        return self._replace(seconds=self.seconds if self.is_time_chosen else fitting, runs=runs)


def memory_with_runtime(memory_mb: float) -> int:
    """Return a program's own memory, with the largest allowance that knn makes for a language's runtime."""
    return ceil(memory_mb + max(language.memory_allowance_mb for language in LANGUAGES))
