"""Makes the legal tests that `knn stress` runs a program on."""

from collections.abc import Iterable, Iterator
from itertools import count

from knn_cli.core.errors import KnnError
from knn_cli.core.limits import HDU_DIMENSIONS, HDU_POINTS, HDU_QUERIES
from knn_cli.core.pool import Pool
from knn_cli.core.random_source import RandomSource
from knn_cli.generate.arrangements import ANY_SIZE_ARRANGEMENTS
from knn_cli.generate.assignment import Assignment
from knn_cli.generate.closest import legal_case, mixed_cases
from knn_cli.generate.legal_training import TrainingPlan, legal_training_test
from knn_cli.generate.sizes import HDU_SIZES
from knn_cli.generate.training_suite import fitted, large_plans
from knn_cli.solve.settings import Settings

# The statement's guarantee against ties is about Euclidean distances, whatever the program computes.
HDU_STATEMENT = Assignment("closest", Settings(), None, HDU_SIZES)
MAX_SKIPPED = 50  # plans in a row, before the options are taken to allow no test
MAX_SMALL_POINTS = 60
FEW = 20  # points or queries


def growing_tests(random: RandomSource, assignment: Assignment, pool: Pool) -> Iterator[bytes]:
    """Yield tests without end. They start tiny; every eighth keeps growing, and the rest stay small."""
    if assignment.input_format.has_outcomes:
        plans = (fitted(plan, assignment) for plan in _growing_plans(random))
        return _training_tests(random, plans, assignment, pool)
    return _growing_cases(random, pool)


def tests_at_the_limits(random: RandomSource, assignment: Assignment, pool: Pool) -> Iterator[bytes]:
    """Yield a few large tests: at one limit at a time, which even a slow program survives, then at all."""
    if assignment.input_format.has_outcomes:
        return _training_tests(random, large_plans(assignment).values(), assignment, pool)
    sizes = (HDU_POINTS, FEW), (FEW, HDU_QUERIES), (HDU_POINTS, HDU_QUERIES)
    return (
        legal_case(random, "ends", points, HDU_DIMENSIONS, queries, HDU_STATEMENT, pool)
        for points, queries in sizes
    )


def _max_points(step: int) -> int:
    """Return how many points the growing test at that step, counted from 0, may have."""
    if step % 8:
        return min(3 + step // 4, MAX_SMALL_POINTS)
    if step < 120:
        return 3 + step // 4
    return min(1 << min(step // 24, 16), HDU_POINTS)


def _growing_cases(random: RandomSource, pool: Pool) -> Iterator[bytes]:
    arrangements = list(ANY_SIZE_ARRANGEMENTS)
    for step in count():
        max_points = _max_points(step)
        cases = min(2 + step, 1 + 300 // max_points)
        max_queries = min(2 + max_points, HDU_QUERIES // 10)
        smaller = HDU_STATEMENT._replace(largest=HDU_SIZES._replace(n=max_points, m=max_queries))
        yield mixed_cases(random, arrangements, cases, smaller, pool)


def _growing_plans(random: RandomSource) -> Iterator[TrainingPlan]:
    arrangements = list(ANY_SIZE_ARRANGEMENTS)
    for step in count():
        max_points = _max_points(step)
        rows = random.between(1, max_points if random.between(0, 3) else 2)  # one test in four is tiny
        dims = min(random.between(1, 7), HDU_DIMENSIONS) if step % 7 else random.between(6, 12)
        k = random.between(1, min(rows, 12))
        yield TrainingPlan(arrangements[step % len(arrangements)], rows, dims, k, FEW + min(max_points, 500))


def _training_tests(
    random: RandomSource, plans: Iterable[TrainingPlan], assignment: Assignment, pool: Pool
) -> Iterator[bytes]:
    """Yield a test for each plan that allows a legal one. Raise KnnError if none seems to."""
    skipped = 0
    for plan in plans:
        if text := legal_training_test(random, plan, assignment, pool):
            skipped = 0
            yield text
        elif (skipped := skipped + 1) == MAX_SKIPPED:
            raise KnnError("found no test whose answers, under these options, are free of ties")
