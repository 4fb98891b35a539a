"""Plans the tests of a suite in the HDU 4347 format."""

from collections.abc import Iterator

from knn_cli.core.limits import HDU_DIMENSIONS, HDU_POINTS, HDU_QUERIES
from knn_cli.core.pool import Pool
from knn_cli.core.random_source import RandomSource
from knn_cli.generate.arrangements import ANY_SIZE_ARRANGEMENTS
from knn_cli.generate.assignment import Assignment, Sizes
from knn_cli.generate.closest import UnavoidableTies, legal_case, mixed_cases
from knn_cli.generate.probes import Selector
from knn_cli.generate.purposes import FEWEST_FOR_SHAPE, SMALLEST, NoLargestTest, shows_shape, trap_purposes
from knn_cli.generate.shapes import SHAPES

# These give enough cases for a slow method to need several times the time limit, while a balanced tree takes
# a fraction of a second.
SORTED_DIMENSIONS = (2, 3, 4, 5)
LARGE_CASES, TINY_CASES = 8, 1000
MANY_PAIRS = HDU_POINTS * HDU_QUERIES // 2  # of a point and a query; with fewer, even a scan is in time

CaseSizes = tuple[int, int, int]  # the numbers of points, of dimensions and of queries
# The arrangement and the sizes of each. Far from all the points, even a wide radius holds none.
PROBES = [("uniform", (12, 2, 4)), ("cramped", (12, 2, 4)), ("uniform", (500, 3, 4)), ("opposite", (3, 5, 4))]


def planned_tests(random: RandomSource, assignment: Assignment, pool: Pool) -> Iterator[tuple[str, bytes]]:
    """Yield the purpose and the text of each test but the probes."""
    return ((purpose, text) for purpose, text in _attempts(random, assignment, pool) if text)


def probe_test(random: RandomSource, select: Selector, assignment: Assignment, pool: Pool) -> bytes | None:
    """Return a small test with queries that the selector chooses, or None if none turns up."""
    for arrangement, sizes in PROBES:
        try:
            return legal_case(random, arrangement, *_fitted(sizes, assignment), assignment, pool, select)
        except UnavoidableTies:
            continue
    return None


def _fitted(sizes: CaseSizes, assignment: Assignment) -> CaseSizes:
    count, dims, query_count = sizes
    return (
        min(count, assignment.largest.n),
        assignment.allowed_dims(dims),
        min(query_count, assignment.largest.m),
    )


def _attempts(random: RandomSource, assignment: Assignment, pool: Pool) -> Iterator[tuple[str, bytes | None]]:
    """Yield each test's purpose, and its text or else None if its points are too crowded to avoid ties."""
    n, d, k, m = assignment.largest

    def cases(arrangement: str, *sizes: CaseSizes) -> bytes | None:
        try:
            return b"".join(
                legal_case(random, arrangement, *_fitted(size, assignment), assignment, pool)
                for size in sizes
            )
        except UnavoidableTies:
            return None

    def mixed(arrangements: list[str], cases: int, max_points: int, max_queries: int) -> bytes:
        smaller = assignment._replace(largest=Sizes(min(max_points, n), d, k, min(max_queries, m)))
        return mixed_cases(random, arrangements, cases, smaller, pool)

    traps = trap_purposes(assignment)
    yield SMALLEST, cases("uniform", (1, 1, 1))
    if k > 1:
        yield "m up to n", cases("uniform", (k, 2, 20))
    if "opposite" in traps:
        yield traps["opposite"], cases("opposite", *[(count, d, 10) for count in [1, 2, 3, 12] * 10])
    for trap in ("cramped", "star"):
        if trap in traps:
            yield traps[trap], mixed([trap], cases=200, max_points=8, max_queries=10)
            yield traps[trap], mixed([trap], cases=100, max_points=60, max_queries=40)
    if n > 1:
        shapes = [shape for shape in SHAPES if shows_shape(shape, FEWEST_FOR_SHAPE, 2, assignment)]
        arrangements = [name for name in ANY_SIZE_ARRANGEMENTS if name in traps or name in shapes]
        purpose = "cases of changing size, against state left over"
        yield purpose, mixed(arrangements, cases=100, max_points=300, max_queries=50)
    if assignment.allowed_dims(1) == 1 < d:
        yield "one dimension, and the most queries", cases("uniform", (2000, 1, m))
    for shape, dims in (("line", 3), ("sphere", 3), ("grid", 4), ("duplicates", 2)):
        if shows_shape(shape, n, d, assignment):
            yield f"the shape {shape}", cases(shape, (HDU_POINTS // 10, dims, HDU_QUERIES // 10))
    for shape in ("clusters", "corners"):
        if shows_shape(shape, n, d, assignment):
            yield f"the most points, in the shape {shape}", cases(shape, (n, 3, HDU_QUERIES // 10))
    for dims in range(min(2, d), d + 1):
        text = cases("uniform", (n, dims, m))
        if dims == d and not text:
            raise NoLargestTest
        yield f"the most points and queries, with K = {dims}", text
    if n >= 30:
        sizes = (n, HDU_DIMENSIONS, m), (3, 2, m), (n, 3, m)
        yield "a tiny case between two large ones, against state left over", cases("uniform", *sizes)
    if n * m >= MANY_PAIRS:
        sorted_sizes = [(n, dims, m) for dims in SORTED_DIMENSIONS]
        yield "points sorted on every axis, against unbalanced trees", cases("ascending", *sorted_sizes)
        large_sizes = [(n, 2 + case % 2, m) for case in range(LARGE_CASES)]
        yield "many large cases, against comparing every pair", cases("ends", *large_sizes)
    yield (
        "very many tiny cases, against a slow reset",
        mixed(["uniform"], cases=TINY_CASES, max_points=12, max_queries=4),
    )
