"""The limits that a package sets. A real judge holds every language to the same ones."""

from math import ceil
from typing import NamedTuple

from knn_cli.judge.languages.registry import LANGUAGES

TIME_MULTIPLIER = 3  # the time limit is this many times the slowest run of any solution
MIN_SECONDS = 1


class PackageLimits(NamedTuple):
    """What one run may use on the real judge."""

    seconds: float
    memory_mb: int


def fitting_seconds(slowest_run: float) -> int:
    """Return the time limit for solutions whose slowest run takes that many seconds."""
    return max(ceil(TIME_MULTIPLIER * slowest_run), MIN_SECONDS)


def memory_with_runtime(memory_mb: float) -> int:
    """Return a program's own memory, with the largest allowance that knn makes for a language's runtime."""
    return ceil(memory_mb + max(language.memory_allowance_mb for language in LANGUAGES))
