"""Chooses the screen. How many pairs one lets through depends on the data, so it is tried on a few queries.

Costs are nanoseconds, fitted on the benchmark machine; only their ratios matter.
"""

from __future__ import annotations

from math import log

from knn_cli.core.metrics.metric import L2
from knn_cli.search.brute.screen import PANEL_WIDTH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.search.brute.screen import Screen
    from knn_cli.search.index import Workload

PROBES = 16  # queries tried
# Screening a pair: once, and for each axis by product, by difference or in bytes.
PAIR, PRODUCT_AXIS, DIFFERENCE_AXIS, BYTE_PAIR, BYTE_AXIS = 0.06, 0.008, 0.017, 0.09, 0.0024
NARROW_VECTOR_PENALTY = {64: 1.0, 16: 2.0, 12: 3.0}
# Testing a pair that passed the screen: once, and for each axis measured, or tested again on floats or bytes.
SURVIVOR, SURVIVOR_AXIS, AGAIN_AXIS, AGAIN_BYTE = 20, 0.6, 0.15, 0.04
BYTE_SURVIVORS = 1.2  # for each that float32 lets through
# Less work than this does not repay coding the points, or finding their axes.
BYTES_FROM_AXES, BYTES_FROM_QUERIES, BYTES_FROM_WORK = 8, 200, 3e8
AXES_FROM_QUERIES, AXES_FROM_WORK = 1000, 2e10
AXES_SAMPLE, TRIAL_SAMPLE = 1024, 127
AMPLE_SHARE, LEAST_SHARE = 0.95, 0.8  # of squared lengths, kept by the axes


def usual_survivors(work: Workload) -> float:
    """In random order about k ln(n/k) points improve a list, and a lagging limit lets more through."""
    return 1.5 * work.k * log(3 * work.points.count / work.k)


def float_cost(work: Workload, survivors: float) -> float:
    """For one query."""
    per_axis = PRODUCT_AXIS if work.metric.norm == L2 else DIFFERENCE_AXIS
    return _cost(work, PAIR + work.points.dims * per_axis, survivors)


def usual_byte_cost(work: Workload) -> float:
    """For one query, on all the axes."""
    return _byte_cost(work, work.points.dims, BYTE_SURVIVORS * usual_survivors(work))


def _byte_cost(work: Workload, axes: int, survivors: float) -> float:
    return _cost(work, BYTE_PAIR + axes * BYTE_AXIS, survivors)


def _cost(work: Workload, per_pair: float, survivors: float) -> float:
    count = work.points.count
    screening = count * per_pair * NARROW_VECTOR_PENALTY[PANEL_WIDTH]
    return screening + min(survivors, count) * (SURVIVOR + SURVIVOR_AXIS * work.points.dims)


def bytes_may_pay(work: Workload) -> bool:
    dims, queries, survivors = work.points.dims, work.queries.count, usual_survivors(work)
    return (
        work.metric.norm == L2
        and dims >= BYTES_FROM_AXES
        and queries >= BYTES_FROM_QUERIES
        and queries * work.points.values.size >= BYTES_FROM_WORK
        and usual_byte_cost(work) < float_cost(work, survivors)
    )


def float_screen(work: Workload) -> Screen:
    from knn_cli.search.brute.float_screen import FloatScreen

    return FloatScreen(work.points, work.metric, work.is_integer, work.pool)


def byte_screen(work: Workload) -> Screen:
    from knn_cli.search.brute.byte_screen import ByteScreen

    screen = ByteScreen(work.points, work.metric, work.is_integer)
    screen.fit(work.pool, None)
    return screen


def axes_screen(work: Workload, least_share: float = LEAST_SHARE) -> Screen | None:
    """None if no few axes keep enough of the points' spread."""
    from knn_cli.search.brute.byte_points import BytePoints, grid_for
    from knn_cli.search.brute.byte_screen import ByteScreen
    from knn_cli.search.brute.principal_axes import FEWEST_AXES, MOST_AXES, PrincipalAxes, directions

    dims = work.points.dims
    counts = [count for count in (FEWEST_AXES, 2 * FEWEST_AXES, MOST_AXES) if 2 * count <= dims]
    if not counts:
        return None
    screen, sample = ByteScreen(work.points, work.metric, work.is_integer), work.points.sample(AXES_SAMPLE)
    axes = PrincipalAxes(directions(screen, sample), dims, counts[-1])
    trial = directions(screen, work.queries.sample(TRIAL_SAMPLE))
    count = next((count for count in counts if axes.share_kept(trial, count) >= AMPLE_SHARE), counts[-1])
    if axes.share_kept(trial, count) < least_share:
        return None
    axes.keep(count)
    screen.fit(work.pool, axes)
    origin, step = grid_for(sample, work.is_integer)
    screen.second = BytePoints(work.points, origin, step, work.is_integer, work.pool)
    return screen


def cheapest_screen(work: Workload) -> Screen:
    if not bytes_may_pay(work):
        return float_screen(work)
    large = (
        work.queries.count >= AXES_FROM_QUERIES
        and work.queries.count * work.points.values.size >= AXES_FROM_WORK
    )
    screen = axes_screen(work) if large else None
    if screen and _tried_cost(screen, work) < usual_byte_cost(work):
        return screen
    del screen  # before the next takes its memory
    screen = byte_screen(work)
    if _tried_cost(screen, work) < float_cost(work, usual_survivors(work)):
        return screen
    del screen
    return float_screen(work)


def _tried_cost(screen: Screen, work: Workload) -> float:
    from knn_cli.search.brute.sweep import trial_sweep

    probes = work.queries.sample(PROBES)
    sweep = trial_sweep(screen, probes, work.k, work.limit)
    per_axis = AGAIN_AXIS if screen.second is None else AGAIN_BYTE
    second_tests = sweep.tested / probes.count * (SURVIVOR + per_axis * screen.dims)
    return _byte_cost(work, 4 * screen.words, sweep.measured / probes.count) + second_tests
