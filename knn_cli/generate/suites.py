"""Test suites, from edge cases to the limits. Each test comes after the words that say what it is for."""

from collections.abc import Iterator

from knn_cli.core.limits import HDU_DIMENSIONS, HDU_POINTS, HDU_QUERIES
from knn_cli.core.pool import Pool
from knn_cli.core.random_source import RandomSource
from knn_cli.generate.shapes import SHAPES
from knn_cli.generate.traps import LAYOUTS, closest_test, mixed_cases, training_test
from knn_cli.solve.settings import Settings

CRAMPED = "a tiny grid, against pruning that is off by one"
STAR = "all but tied distances, against single precision and eager pruning"
OPPOSITE = "the largest distances, against too small an infinity"

# purpose, layout, n, d, k, m
TRAINING_SUITE = [
    ("the smallest input", "uniform", 1, 1, 1, 1),
    ("k equal to n", "uniform", 9, 1, 9, 20),
    ("a large k, against stopping before k are held", "uniform", 201, 1, 131, 1000),
    (CRAMPED, "cramped", 40, 2, 1, 300),
    (CRAMPED, "cramped", 2000, 2, 3, 5000),
    (STAR, "star", 400, 2, 1, 1000),
    (STAR, "star", 40, 3, 3, 300),
    (STAR, "star", 60, 5, 1, 300),
    (OPPOSITE, "opposite", 1, 5, 1, 20),
    ("k larger than any cluster", "clusters", 101, 1, 71, 1000),
    *[(f"the shape {shape}", shape, 2000, 3, 10, 1000) for shape in SHAPES],
    ("many neighbours", "uniform", 1000, 2, 101, 1000),
    ("many dimensions", "uniform", 5000, 95, 10, 100),
    ("many rows and queries", "uniform", 150_000, 3, 10, 10_000),
]
# Enough for a slow method to need several times the limit, while a tree takes a fraction of a second.
SORTED_DIMENSIONS = (2, 3, 4, 5)
LARGE_CASES, TINY_CASES = 8, 1000


def closest_suite(random: RandomSource, pool: Pool) -> Iterator[tuple[str, bytes]]:
    def cases(layout: str, *sizes: tuple[int, int, int]) -> bytes:
        return b"".join(closest_test(random, layout, *size, pool) for size in sizes)

    yield "the smallest input", cases("uniform", (1, 1, 1))
    yield "m up to n", cases("uniform", (10, 2, 20))
    yield OPPOSITE, cases("opposite", *[(size, HDU_DIMENSIONS, 10) for size in [1, 2, 3, 12] * 10])
    for purpose, layout in ((CRAMPED, "cramped"), (STAR, "star")):
        yield purpose, mixed_cases(random, [layout], 200, 8, 10, pool)
        yield purpose, mixed_cases(random, [layout], 100, 60, 40, pool)
    yield (
        "cases of changing size, against state left over",
        mixed_cases(random, list(LAYOUTS), 100, 300, 50, pool),
    )
    yield "one dimension, and the most queries", cases("uniform", (2000, 1, HDU_QUERIES))
    for shape, dims in (("line", 3), ("sphere", 3), ("grid", 4), ("duplicates", 2)):
        yield f"the shape {shape}", cases(shape, (HDU_POINTS // 10, dims, HDU_QUERIES // 10))
    for shape in ("clusters", "corners"):
        yield f"the most points, in the shape {shape}", cases(shape, (HDU_POINTS, 3, HDU_QUERIES // 10))
    for dims in range(2, HDU_DIMENSIONS + 1):
        yield (
            f"the most points and queries, with K = {dims}",
            cases("uniform", (HDU_POINTS, dims, HDU_QUERIES)),
        )
    sizes = (HDU_POINTS, 5, HDU_QUERIES), (3, 2, HDU_QUERIES), (HDU_POINTS, 3, HDU_QUERIES)
    yield "a tiny case between two large ones, against state left over", cases("uniform", *sizes)
    sorted_sizes = [(HDU_POINTS, dims, HDU_QUERIES) for dims in SORTED_DIMENSIONS]
    yield "points sorted on every axis, against unbalanced trees", cases("ascending", *sorted_sizes)
    large_sizes = [(HDU_POINTS, 2 + number % 2, HDU_QUERIES) for number in range(LARGE_CASES)]
    yield "many large cases, against comparing every pair", cases("ends", *large_sizes)
    yield (
        "very many tiny cases, against a slow reset",
        mixed_cases(random, ["uniform"], TINY_CASES, 12, 4, pool),
    )


def training_suite(random: RandomSource, settings: Settings, pool: Pool) -> Iterator[tuple[str, bytes]]:
    for purpose, layout, rows, dims, k, queries in TRAINING_SUITE:
        yield purpose, training_test(random, layout, rows, dims, k, queries, settings, pool)
