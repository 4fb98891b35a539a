"""Plans the tests of a suite in the training format."""

from collections.abc import Iterator

from knn_cli.core.pool import Pool
from knn_cli.core.random_source import RandomSource
from knn_cli.generate.assignment import Assignment
from knn_cli.generate.legal_training import TrainingPlan, fewest_rows, legal_training_test
from knn_cli.generate.probes import Selector
from knn_cli.generate.purposes import SMALLEST, NoLargestTest, shows_shape, trap_purposes
from knn_cli.generate.shapes import SHAPES

MANY_NEIGHBOURS, MANY_DIMENSIONS, MANY_CLASSES = 20, 10, 11  # the least that deserve the word
MAX_VALUES = 500_000  # the coordinates of a test with the most dimensions
# The arrangement, n, d, k and m of each.
TRAPS = [
    TrainingPlan("cramped", 40, 2, 1, 300),
    TrainingPlan("cramped", 2000, 2, 3, 5000),
    TrainingPlan("star", 400, 2, 1, 1000),
    TrainingPlan("star", 40, 3, 3, 300),
    TrainingPlan("star", 60, 5, 1, 300),
    TrainingPlan("opposite", 1, 5, 1, 20),
]
# The first is short enough to follow by hand. Far from all the points, even a wide radius holds none.
PROBES = [
    TrainingPlan("uniform", 12, 2, 5, 10),
    TrainingPlan("clusters", 40, 2, 7, 20),
    TrainingPlan("uniform", 60, 3, 15, 20),
    TrainingPlan("cramped", 12, 2, 3, 10),
    TrainingPlan("uniform", 3, 2, 3, 10),
    TrainingPlan("opposite", 3, 3, 1, 10),
]


def fitted(plan: TrainingPlan, assignment: Assignment) -> TrainingPlan:
    """Return the plan with its sizes moved into the ranges that the assignment allows."""
    settings, largest = assignment.settings, assignment.largest
    rows, k = plan.rows, plan.k
    if settings.k:  # keep some rows beyond the k nearest, if the plan had any
        rows, k = max(rows, 2 * settings.k) if k < rows else settings.k, settings.k
    rows = max(min(rows, largest.n), fewest_rows(settings))
    if not settings.k and rows < plan.rows:  # k falls with the rows, but a few voters stay
        k = max(k * rows // plan.rows, min(k, 5, rows if k == plan.rows else (rows + 1) // 2))
    return plan._replace(
        rows=rows,
        dims=assignment.allowed_dims(plan.dims),
        k=min(k, largest.k),
        max_queries=min(plan.max_queries, largest.m),
    )


def large_plans(assignment: Assignment) -> dict[str, TrainingPlan]:
    """Return, by purpose, the plans that reach the assignment's largest sizes. The last has the most rows."""
    n, d, _, m = assignment.largest
    plans = {}
    if (plan := fitted(TrainingPlan("uniform", 1000, 2, 101, 1000), assignment)).k >= MANY_NEIGHBOURS:
        plans["many neighbours"] = plan
    if (n + m) * d <= MAX_VALUES or d <= 3:
        plans["the largest sizes"] = fitted(TrainingPlan("uniform", max(n, 30), d, 10, m), assignment)
        return plans
    rows = min(5000, max(MAX_VALUES // d, 20))
    purpose = "many dimensions" if d >= MANY_DIMENSIONS else "the most dimensions"
    plans[purpose] = fitted(TrainingPlan("uniform", rows, d, 10, min(rows, 100)), assignment)
    plans["the most rows and queries"] = fitted(TrainingPlan("uniform", max(n, 30), 3, 10, m), assignment)
    return plans


def planned_tests(random: RandomSource, assignment: Assignment, pool: Pool) -> Iterator[tuple[str, bytes]]:
    """Yield the purpose and the text of each test but the probes."""
    large = large_plans(assignment)
    # Small sizes can make plans equal, and one test then serves.
    purposes = {plan: purpose for purpose, plan in _small_plans(assignment) if plan not in large.values()}
    purposes |= {plan: purpose for purpose, plan in large.items()}
    for plan, purpose in purposes.items():
        if text := legal_training_test(random, plan, assignment, pool):
            yield purpose, text
        elif plan == list(large.values())[-1]:
            raise NoLargestTest


def probe_test(random: RandomSource, select: Selector, assignment: Assignment, pool: Pool) -> bytes | None:
    """Return a small test with queries that the selector chooses, or None if none turns up."""
    plans = dict.fromkeys(fitted(plan, assignment) for plan in PROBES)
    return next(
        filter(None, (legal_training_test(random, plan, assignment, pool, select) for plan in plans)), None
    )


def _small_plans(assignment: Assignment) -> Iterator[tuple[str, TrainingPlan]]:
    def plan_for(arrangement: str, *sizes: int) -> TrainingPlan:
        return fitted(TrainingPlan(arrangement, *sizes), assignment)

    yield SMALLEST, plan_for("uniform", 1, 1, 1, 1)
    plan = plan_for("uniform", 9, 1, 9, 20)
    if 1 < plan.k == plan.rows:
        yield "k equal to n", plan
    if (plan := plan_for("uniform", 201, 1, 131, 1000)).k >= MANY_NEIGHBOURS:
        yield "a large k, against stopping before k are held", plan
    traps = trap_purposes(assignment)
    for trap in TRAPS:
        if trap.arrangement in traps:
            yield traps[trap.arrangement], fitted(trap, assignment)
    if (plan := plan_for("clusters", 101, 1, 71, 1000)).k >= max(MANY_NEIGHBOURS, plan.rows / 2):
        yield "k larger than any cluster", plan
    for shape in SHAPES:
        plan = plan_for(shape, 2000, 3, 10, 1000)
        if shows_shape(shape, plan.rows, plan.dims, assignment):
            yield f"the shape {shape}", plan
    plan = plan_for("uniform", 1500, 2, 1, 500)
    if assignment.labels not in (None, "digits") and plan.rows >= 2 * MANY_CLASSES:
        yield "many classes, against a short table of counters", plan._replace(classes=min(plan.rows, 300))
