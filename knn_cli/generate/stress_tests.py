"""The tests that `stress` runs."""

from collections.abc import Iterator
from itertools import count

from knn_cli.core.errors import KnnError
from knn_cli.core.limits import HDU_DIMENSIONS, HDU_POINTS, HDU_QUERIES
from knn_cli.core.pool import Pool
from knn_cli.core.random_source import RandomSource
from knn_cli.generate.suites import TRAINING_SUITE
from knn_cli.generate.traps import LAYOUTS, closest_test, mixed_cases, training_test
from knn_cli.solve.settings import Settings

SMALL = 60  # points; most tests stay this small, and every eighth grows on
FEW = 20


def growing_tests(random: RandomSource, closest: bool, settings: Settings, pool: Pool) -> Iterator[bytes]:
    """Without end. Tiny tests come first; sizes then grow, with small ones in between."""
    layouts = list(LAYOUTS)
    for number in count():
        size = min(3 + number // 4 if number < 120 or number % 8 else 2 ** min(number // 24, 16), HDU_POINTS)
        size = size if number % 8 == 0 else min(size, SMALL)
        if closest:
            yield mixed_cases(
                random,
                layouts,
                min(2 + number, 1 + 300 // size),
                size,
                min(2 + size, HDU_QUERIES // 10),
                pool,
            )
            continue
        rows = random.between(1, size if random.between(0, 3) else 2)
        dims = min(random.between(1, 7), HDU_DIMENSIONS) if number % 7 else random.between(6, 12)
        k = random.between(1, min(rows, 12))
        try:
            yield training_test(
                random, layouts[number % len(layouts)], rows, dims, k, FEW + min(size, 500), settings, pool
            )
        except KnnError:
            continue


def tests_at_the_limits(
    random: RandomSource, closest: bool, settings: Settings, pool: Pool
) -> Iterator[bytes]:
    """One limit at a time, which even a slow program gets through, and then all at once."""
    if closest:
        for points, queries in ((HDU_POINTS, FEW), (FEW, HDU_QUERIES), (HDU_POINTS, HDU_QUERIES)):
            yield closest_test(random, "ends", points, HDU_DIMENSIONS, queries, pool)
        return
    for _, layout, rows, dims, k, queries in TRAINING_SUITE[-3:]:
        try:
            yield training_test(random, layout, rows, dims, k, queries, settings, pool)
        except KnnError:
            continue
