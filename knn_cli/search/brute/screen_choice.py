"""Builds the screens, estimates their costs, and chooses the cheapest.

How many pairs a screen lets through depends on the data, so a byte screen is tried on a few queries before it
is trusted. Costs are nanoseconds for one query, fitted on the benchmark machine; only their ratios matter.
"""

from __future__ import annotations

from math import log, sqrt

from knn_cli.core.metrics.metric import DOT, L2
from knn_cli.core.points import spread_rows
from knn_cli.search.brute.screen import PANEL_WIDTH, Frame
from knn_cli.search.brute.stages import guesses

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.metrics.metric import Metric
    from knn_cli.search.brute.screen import Screen
    from knn_cli.search.index import Workload

TRIAL_QUERIES = 16

# The cost of screening a pair in float32: once, and for each axis by products or by differences.
FLOAT_PAIR, PRODUCT_AXIS, DIFFERENCE_AXIS = 0.06, 0.008, 0.017
# The cost of screening a pair in bytes: once, and for each axis.
BYTE_PAIR, BYTE_AXIS = 0.09, 0.0024
# Those are for the widest vectors. They are multiplied by this, by the instruction set's panel width.
NARROW_VECTOR_PENALTY = {64: 1.0, 16: 2.0, 12: 3.0}
# The cost of measuring a survivor or testing it again: once, and for each axis in each of the three ways.
SURVIVOR, MEASURED_AXIS, LOOSE_TEST_AXIS, BYTE_TEST_AXIS = 20, 0.6, 0.15, 0.04
BYTE_SURVIVORS = 1.2  # for each survivor of the float screen

# Smaller jobs do not repay encoding the points in bytes, or finding their principal axes. Work is the
# number of coordinates that a plain scan would compare.
MIN_BYTE_DIMENSIONS, MIN_BYTE_QUERIES, MIN_BYTE_WORK = 8, 200, 3e8
MIN_PROJECTION_QUERIES, MIN_PROJECTION_WORK = 1000, 2e10

# The axes are found from a sample of the points, and judged by a sample of the queries.
AXES_POINTS, AXES_QUERIES = 1024, 127
# Shares of the queries' squared lengths that the axes keep: enough to need no more, and the least of any use.
AMPLE_SHARE, MIN_SHARE = 0.95, 0.8


def usual_survivors(work: Workload) -> float:
    """Return how many points are expected to pass a tight screen for one query.

    In random order about k ln(n/k) points improve a list, and a threshold that lags lets more through.
    After a guess, the count hardly depends on n.
    """
    if guesses(work.points.count, work.k):
        return 1.5 * work.k + 16 * sqrt(work.k)
    return 1.5 * work.k * log(3 * work.points.count / work.k)


def float_cost(work: Workload, survivors: float) -> float:
    """Return the cost of one query behind the float screen, if that many points pass."""
    per_axis = PRODUCT_AXIS if work.metric.norm in (L2, DOT) else DIFFERENCE_AXIS
    return _cost(work, FLOAT_PAIR + work.points.dims * per_axis, survivors)


def usual_byte_cost(work: Workload) -> float:
    """Return the cost of one query behind a byte screen of all the coordinates, on data that suit it."""
    return _byte_cost(work, work.points.dims, BYTE_SURVIVORS * usual_survivors(work))


def _byte_cost(work: Workload, axes: int, survivors: float) -> float:
    return _cost(work, BYTE_PAIR + axes * BYTE_AXIS, survivors)


def _cost(work: Workload, per_pair: float, survivors: float) -> float:
    """Return the cost of screening every point for one query, and of measuring the survivors."""
    count = work.points.count
    screening = count * per_pair * NARROW_VECTOR_PENALTY[PANEL_WIDTH]
    return screening + min(survivors, count) * (SURVIVOR + MEASURED_AXIS * work.points.dims)


def _trial_cost(screen: Screen, work: Workload) -> float:
    """Return the cost of one query behind that byte screen, from the survivors of a few real ones."""
    from knn_cli.search.brute.sweep import trial_sweep

    rows = spread_rows(work.queries.count, TRIAL_QUERIES)
    queries = work.queries.take(rows)
    sweep = trial_sweep(screen, queries, work.k, work.limits.take(rows) if work.limits else work.limit)
    per_axis = LOOSE_TEST_AXIS if screen.byte_points is None else BYTE_TEST_AXIS
    second_tests = sweep.tested_again / queries.count * (SURVIVOR + per_axis * screen.dims)
    return _byte_cost(work, 4 * screen.query_words, sweep.measured / queries.count) + second_tests


def bytes_may_serve(metric: Metric, query_count: int) -> bool:
    """Return whether a byte screen has a test for that metric, and enough queries to repay its encoding."""
    return metric.norm in (L2, DOT) and query_count >= MIN_BYTE_QUERIES


def bytes_may_pay(work: Workload) -> bool:
    """Return whether a byte screen can serve the workload, and would be the cheaper on data that suit it."""
    return (
        bytes_may_serve(work.metric, work.queries.count)
        and work.points.dims >= MIN_BYTE_DIMENSIONS
        and work.queries.count * work.points.count * work.points.dims >= MIN_BYTE_WORK
        and usual_byte_cost(work) < float_cost(work, usual_survivors(work))
    )


def float_screen(work: Workload) -> Screen:
    """Build the float32 screen, which serves every norm."""
    from knn_cli.search.brute.float_screen import FloatScreen

    return FloatScreen(work.points, work.metric, work.pool, is_integer=work.is_integer)


def byte_screen(work: Workload) -> Screen:
    """Build a byte screen of all the coordinates. Requires the norm L2 or DOT."""
    from knn_cli.search.brute.byte_screen import ByteScreen

    frame = Frame(work.points, work.metric)
    return ByteScreen(work.points, work.metric, frame, work.pool, is_integer=work.is_integer)


def projected_screen(work: Workload, min_share: float = MIN_SHARE) -> Screen | None:
    """Build a byte screen on the fewest principal axes that will do. Requires the norm L2.

    Return None if the points have too few dimensions to halve, or if even the most axes that are allowed keep
    less than `min_share` of the queries' squared lengths.
    """
    from knn_cli.search.brute.byte_points import BytePoints, grid_for
    from knn_cli.search.brute.byte_screen import ByteScreen
    from knn_cli.search.brute.principal_axes import MAX_AXES, MIN_AXES, PrincipalAxes, directions

    dims = work.points.dims
    counts = [count for count in (MIN_AXES, 2 * MIN_AXES, MAX_AXES) if 2 * count <= dims]
    if not counts:
        return None
    frame = Frame(work.points, work.metric)
    sample = work.points.sample(AXES_POINTS)
    axes = PrincipalAxes(directions(frame, sample), dims, counts[-1])
    queries = directions(frame, work.queries.sample(AXES_QUERIES))
    count = next((count for count in counts if axes.share_kept(queries, count) >= AMPLE_SHARE), counts[-1])
    if axes.share_kept(queries, count) < min_share:
        return None
    origin, step = grid_for(sample, is_integer=work.is_integer)
    return ByteScreen(
        work.points,
        work.metric,
        frame,
        work.pool,
        is_integer=work.is_integer,
        projection=axes.projection(count),
        byte_points=BytePoints(work.points, origin, step, work.pool, is_integer=work.is_integer),
    )


def cheaper_byte_screen(work: Workload) -> Screen | None:
    """Return a byte screen, projected or not, that beats the float screen in a trial, or else None."""
    if not bytes_may_pay(work):
        return None
    is_large = (
        work.metric.norm == L2
        and work.queries.count >= MIN_PROJECTION_QUERIES
        and work.queries.count * work.points.count * work.points.dims >= MIN_PROJECTION_WORK
    )
    screen = projected_screen(work) if is_large else None
    if screen and _trial_cost(screen, work) < usual_byte_cost(work):
        return screen
    del screen  # before the next takes its memory
    screen = byte_screen(work)
    return screen if _trial_cost(screen, work) < float_cost(work, usual_survivors(work)) else None


def cheapest_screen(work: Workload) -> Screen:
    """Build the screen behind which the workload is expected to finish first."""
    return cheaper_byte_screen(work) or float_screen(work)
