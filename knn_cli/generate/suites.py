"""Makes suites of legal tests, from edge cases to the limits.

Each test has a *purpose*: a few words that say what it is, and which mistake it is meant to catch.
"""

from collections.abc import Iterator

from knn_cli.core.limits import HDU_DIMENSIONS, HDU_POINTS, HDU_QUERIES
from knn_cli.core.pool import Pool
from knn_cli.core.random_source import RandomSource
from knn_cli.generate.arrangements import ANY_SIZE_ARRANGEMENTS
from knn_cli.generate.closest import legal_case, mixed_cases
from knn_cli.generate.legal_training import TrainingPlan, legal_training_test
from knn_cli.generate.shapes import SHAPES
from knn_cli.solve.settings import Settings

CRAMPED = "a tiny grid, against pruning that is off by one"
STAR = "all but tied distances, against single precision and eager pruning"
OPPOSITE = "the largest distances, against too small an infinity"

# Each purpose, and then the arrangement, n, d, k and m.
LARGE_TRAINING_TESTS = {
    "many neighbours": TrainingPlan("uniform", 1000, 2, 101, 1000),
    "many dimensions": TrainingPlan("uniform", 5000, 95, 10, 100),
    "many rows and queries": TrainingPlan("uniform", 150_000, 3, 10, 10_000),
}
TRAINING_TESTS = [
    ("the smallest input", TrainingPlan("uniform", 1, 1, 1, 1)),
    ("k equal to n", TrainingPlan("uniform", 9, 1, 9, 20)),
    ("a large k, against stopping before k are held", TrainingPlan("uniform", 201, 1, 131, 1000)),
    (CRAMPED, TrainingPlan("cramped", 40, 2, 1, 300)),
    (CRAMPED, TrainingPlan("cramped", 2000, 2, 3, 5000)),
    (STAR, TrainingPlan("star", 400, 2, 1, 1000)),
    (STAR, TrainingPlan("star", 40, 3, 3, 300)),
    (STAR, TrainingPlan("star", 60, 5, 1, 300)),
    (OPPOSITE, TrainingPlan("opposite", 1, 5, 1, 20)),
    ("k larger than any cluster", TrainingPlan("clusters", 101, 1, 71, 1000)),
    *[(f"the shape {shape}", TrainingPlan(shape, 2000, 3, 10, 1000)) for shape in SHAPES],
    *LARGE_TRAINING_TESTS.items(),
]

# These give enough cases for a slow method to need several times the time limit, while a balanced tree takes
# a fraction of a second.
SORTED_DIMENSIONS = (2, 3, 4, 5)
LARGE_CASES, TINY_CASES = 8, 1000


def closest_suite(random: RandomSource, pool: Pool) -> Iterator[tuple[str, bytes]]:
    """Yield the purpose and the text of each test in the suite for the HDU 4347 format."""

    def cases(arrangement: str, *sizes: tuple[int, int, int]) -> bytes:
        """Return a case for each size, which gives the numbers of points, of dimensions and of queries."""
        return b"".join(legal_case(random, arrangement, *size, pool) for size in sizes)

    yield "the smallest input", cases("uniform", (1, 1, 1))
    yield "m up to n", cases("uniform", (10, 2, 20))
    yield OPPOSITE, cases("opposite", *[(count, HDU_DIMENSIONS, 10) for count in [1, 2, 3, 12] * 10])
    for purpose, trap in ((CRAMPED, "cramped"), (STAR, "star")):
        yield purpose, mixed_cases(random, [trap], cases=200, max_points=8, max_queries=10, pool=pool)
        yield purpose, mixed_cases(random, [trap], cases=100, max_points=60, max_queries=40, pool=pool)
    yield (
        "cases of changing size, against state left over",
        mixed_cases(
            random, list(ANY_SIZE_ARRANGEMENTS), cases=100, max_points=300, max_queries=50, pool=pool
        ),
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
    large_sizes = [(HDU_POINTS, 2 + case % 2, HDU_QUERIES) for case in range(LARGE_CASES)]
    yield "many large cases, against comparing every pair", cases("ends", *large_sizes)
    yield (
        "very many tiny cases, against a slow reset",
        mixed_cases(random, ["uniform"], cases=TINY_CASES, max_points=12, max_queries=4, pool=pool),
    )


def training_suite(random: RandomSource, settings: Settings, pool: Pool) -> Iterator[tuple[str, bytes]]:
    """Yield the purpose and the text of each test in the suite for the training format."""
    for purpose, plan in TRAINING_TESTS:
        yield purpose, legal_training_test(random, plan, settings, pool)
