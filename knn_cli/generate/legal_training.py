"""Makes random tests in the training format that have only one right answer."""

from functools import partial
from typing import NamedTuple

import numpy as np

from knn_cli.core.arrays import Array, to_buffer, to_points
from knn_cli.core.dataset import Dataset, Labels, Problem, Targets
from knn_cli.core.errors import KnnError
from knn_cli.core.pool import Pool
from knn_cli.core.random_source import RandomSource
from knn_cli.core.strings import Strings
from knn_cli.formats.write.input_rows import rows_text
from knn_cli.generate.arrangements import ARRANGEMENTS
from knn_cli.generate.assignment import Assignment
from knn_cli.generate.outcomes import label_names, labelled_rows_text, targets
from knn_cli.generate.placement import Placement
from knn_cli.generate.probes import Selector, has_neighbours
from knn_cli.generate.rounding import doubtful_queries
from knn_cli.generate.shapes import CLASSES, SHAPES
from knn_cli.solve.settings import Settings

MAX_ATTEMPTS = 20  # how many sets of points are tried, and how many rounds of queries for each set
PROBE_CANDIDATES = 400  # the queries from which a selector chooses, at the least


class TrainingPlan(NamedTuple):
    """The arrangement and the sizes of one test."""

    arrangement: str
    rows: int
    dims: int
    k: int
    max_queries: int
    classes: int = 0  # 0 leaves their number to chance


def fewest_rows(settings: Settings) -> int:
    """Return the fewest rows that a test can have: k, and under scaling enough for each column to vary."""
    return max(settings.k or 1, 1 if settings.scale == "none" else 2)


def legal_training_test(
    random: RandomSource,
    plan: TrainingPlan,
    assignment: Assignment,
    pool: Pool,
    select: Selector | None = None,
) -> bytes | None:
    """Return a test in which no answer depends on a tie or on rounding, or None if none turns up.

    Queries that do are thrown away, so fewer than planned may be left, unless the plan is for the most that
    the assignment allows. Those that `select` chooses make up half of the test, or at least one query.
    """
    for _ in range(MAX_ATTEMPTS):
        try:
            if text := _attempt(random, plan, assignment, pool, select):
                return text
        except KnnError:  # the metric refuses these points, as when one scales to zero
            continue
    return None


def _attempt(
    random: RandomSource, plan: TrainingPlan, assignment: Assignment, pool: Pool, select: Selector | None
) -> bytes | None:
    settings = assignment.settings
    sampler = ARRANGEMENTS[plan.arrangement](random, plan.rows, plan.dims)
    places = 3 if plan.arrangement in SHAPES else 0  # shapes get decimals, but traps need their integers
    placement = Placement(random, sampler, plan.rows, plan.k, assignment, pool, places)
    points = placement.points
    if settings.scale != "none" and not np.ptp(points, axis=0).all():
        return None  # a constant column has no scale, and programs differ in what they make of that
    round_size = max(2 * plan.max_queries + 8, PROBE_CANDIDATES if select else 0)
    candidates = placement.draw_queries(round_size)
    outcomes, row_lines = _with_outcomes(random, points, plan, assignment)
    reference = Dataset(to_points(points), outcomes)

    def problem_for(queries: Array) -> Problem:
        return Problem(reference, Dataset(to_points(queries)), plan.k)

    def legal_among(queries: Array) -> Array:
        return np.asarray(queries[~doubtful_queries(problem_for(queries), settings, pool)])

    queries = legal_among(candidates)
    if not len(queries):
        return None
    for _ in range(MAX_ATTEMPTS if plan.max_queries == assignment.largest.m else 0):
        if len(queries) < plan.max_queries:
            queries = np.concatenate([queries, legal_among(placement.draw_queries(round_size))])
    if select is None and settings.radius is not None:  # a test without any neighbour would show nothing
        select = partial(has_neighbours, settings)
    if select:
        chosen = np.flatnonzero(select(problem_for(queries), pool))[: (plan.max_queries + 1) // 2]
        if not len(chosen):
            return None
        others = np.delete(np.arange(len(queries)), chosen)[: plan.max_queries - len(chosen)]
        queries = queries[np.union1d(chosen, others)]
    queries = queries[: plan.max_queries]
    header = b"%d %d %d %d\n" % (plan.rows, plan.dims, plan.k, len(queries))
    return b"".join([header, row_lines, rows_text(to_points(queries))])


def _with_outcomes(
    random: RandomSource, points: Array, plan: TrainingPlan, assignment: Assignment
) -> tuple[Labels | Targets, bytes]:
    """Draw a label or a target for each point. Return those, and the lines of the rows."""
    if assignment.labels is None:
        values = targets(random, len(points))
        return Targets(to_buffer(b"d", values)), rows_text(to_points(np.column_stack([points, values])))
    # The number of classes is chosen to keep votes close, so that one wrong neighbour shows.
    class_count = plan.classes or (random.between(2, CLASSES) if plan.k < 20 else CLASSES)
    drawn, classes = np.unique(random.below(class_count, len(points)), return_inverse=True)
    all_names = label_names(random, assignment.labels, class_count)
    names = [all_names[index] for index in drawn]
    return Labels(to_buffer(b"i", classes), Strings.of(names)), labelled_rows_text(points, classes, names)
