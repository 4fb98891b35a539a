"""Test suites, from edge cases to the limits, and the endless series of tests that `stress` runs."""

from collections.abc import Iterator
from itertools import count

from knn_cli.core.errors import KnnError
from knn_cli.core.limits import HDU_DIMENSIONS, HDU_POINTS, HDU_QUERIES
from knn_cli.core.pool import Pool
from knn_cli.core.random_source import RandomSource
from knn_cli.generate.shapes import SHAPES
from knn_cli.generate.traps import LAYOUTS, closest_test, mixed_cases, training_test
from knn_cli.solve.settings import Settings

# layout, n, d, k, m
TRAINING_SUITE = [
    ("uniform", 1, 1, 1, 1),
    ("uniform", 9, 1, 9, 20),
    ("uniform", 201, 1, 131, 1000),
    ("cramped", 40, 2, 1, 300),
    ("cramped", 2000, 2, 3, 5000),
    ("star", 400, 2, 1, 1000),
    ("star", 40, 3, 3, 300),
    ("star", 60, 5, 1, 300),
    ("opposite", 1, 5, 1, 20),
    ("clusters", 101, 1, 71, 1000),
    *[(shape, 2000, 3, 10, 1000) for shape in SHAPES],
    ("uniform", 1000, 2, 101, 1000),
    ("uniform", 5000, 95, 10, 100),
    ("uniform", 150_000, 3, 10, 10_000),
]


def closest_suite(random: RandomSource, pool: Pool) -> Iterator[bytes]:
    yield closest_test(random, "uniform", 1, 1, 1, pool)
    yield closest_test(random, "uniform", 10, 2, 20, pool)
    yield b"".join(
        closest_test(random, "opposite", size, HDU_DIMENSIONS, 10, pool) for size in [1, 2, 3, 12] * 10
    )
    for layout in ("cramped", "star"):
        yield mixed_cases(random, [layout], 200, 8, 10, pool)
        yield mixed_cases(random, [layout], 100, 60, 40, pool)
    yield mixed_cases(random, list(LAYOUTS), 100, 300, 50, pool)
    yield closest_test(random, "uniform", 2000, 1, HDU_QUERIES, pool)
    for shape, dims in (("line", 3), ("sphere", 3), ("grid", 4), ("duplicates", 2)):
        yield closest_test(random, shape, HDU_POINTS // 10, dims, HDU_QUERIES // 10, pool)
    for shape in ("clusters", "corners"):
        yield closest_test(random, shape, HDU_POINTS, 3, HDU_QUERIES // 10, pool)
    for dims in range(2, HDU_DIMENSIONS + 1):
        yield closest_test(random, "uniform", HDU_POINTS, dims, HDU_QUERIES, pool)
    yield b"".join(
        closest_test(random, "uniform", size, dims, HDU_QUERIES, pool)
        for size, dims in ((HDU_POINTS, 5), (3, 2), (HDU_POINTS, 3))
    )


def training_suite(random: RandomSource, settings: Settings, pool: Pool) -> Iterator[bytes]:
    for row in TRAINING_SUITE:
        yield training_test(random, *row, settings, pool)


def stress_tests(random: RandomSource, closest: bool, settings: Settings, pool: Pool) -> Iterator[bytes]:
    """Tiny tests first. Sizes then grow, with small ones in between, until the limits are reached."""
    layouts = list(LAYOUTS)
    for number in count():
        size = min(3 + number // 4 if number < 120 or number % 8 else 2 ** min(number // 24, 16), HDU_POINTS)
        size = size if number % 8 == 0 else min(size, 60)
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
                random, layouts[number % len(layouts)], rows, dims, k, 20 + min(size, 500), settings, pool
            )
        except KnnError:
            continue
