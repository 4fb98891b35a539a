"""Finds the queries on which a right program could go wrong through rounding alone.

knn's own search for ties allows for sums of float64 differences. A plain program also takes roots, cosines
and exponentials by the textbook's formulas, which lose more, so a test must keep further from a tie.
"""

from typing import NamedTuple

import numpy as np

from knn_cli.core.arrays import Array, as_array
from knn_cli.core.dataset import Labels, Problem
from knn_cli.core.limits import MEAN_TOLERANCE
from knn_cli.core.metrics.metric import DOT, Metric
from knn_cli.core.pool import Pool
from knn_cli.generate.assignment import without_options
from knn_cli.solve.problems import solver_for
from knn_cli.solve.settings import Settings
from knn_cli.solve.solver import Solver

RELATIVE_ERROR = 1e-12  # of a reduced distance under a p-norm; integer sums of squares differ by more
VOTE_MARGIN = 1e-6  # the share of all the weight by which a class must win
MEAN_ERROR = MEAN_TOLERANCE / 5  # printing six decimal places takes another half of the tolerance
SMALLEST_WEIGHT = 1e-200


class Nearest(NamedTuple):
    """Some queries' nearest rows, in rank order, with bounds on the reduced distances that a program gets."""

    rows: Array
    low: Array
    high: Array
    metric: Metric

    def may_tie(self) -> Array:
        """Return, for each query and each rank but the last, whether the next rank may be as near."""
        return np.asarray(self.high[:, :-1] >= self.low[:, 1:])

    def distances(self, k: int) -> tuple[Array, Array]:
        """Return the lower and the upper bounds of the first k ranks, as the distances that users see."""
        convert = np.vectorize(self.metric.distance_of, otypes=[float])
        return convert(self.low[:, :k]), convert(self.high[:, :k])


def ranking_solver(problem: Problem, k: int, settings: Settings, pool: Pool) -> Solver:
    """Return a solver that finds each query's k nearest rows, however far away they are."""
    unlimited = Problem(problem.reference, problem.queries, k)
    return solver_for(unlimited, without_options(settings, "radius", "none", "k"), pool)


def nearest(solver: Solver, queries: range) -> Nearest:
    """Search for those queries with a solver from `ranking_solver`."""
    found = solver.solve(queries).neighbours
    reduced = as_array(found.distances).reshape(len(queries), -1)
    chord_error = found.metric.tie_tolerance(solver.prepared.embedded.points.dims)
    if solver.settings.build_metric().is_lat_lon:  # the haversine formula keeps short chords accurate
        error = 4 * chord_error * (np.sqrt(reduced) + chord_error)
    elif chord_error:  # 1 - cos errs as much for the shortest chord as for the longest
        error = np.full_like(reduced, 4 * chord_error)
    else:
        error = RELATIVE_ERROR * abs(reduced)
    rows = as_array(found.rows).reshape(reduced.shape).copy()
    low = reduced - error if found.metric.is_signed else np.maximum(reduced - error, 0)
    return Nearest(rows, low, reduced + error, found.metric)


def doubtful_queries(problem: Problem, settings: Settings, pool: Pool) -> Array:
    """Return, for each query, whether its answer hangs on a tie or on rounding.

    The order within a list of points is left to the caller, who may ask for fewer to keep clear of a tie.
    """
    solver = solver_for(problem, settings, pool)
    doubtful = np.zeros(problem.queries.points.count, bool)
    doubtful[list(solver.tied_queries(pool))] = True
    if settings.centroid or (is_plain(settings) and settings.weights == "uniform"):
        return doubtful
    k = solver.k if isinstance(solver.k, int) else solver.k.largest()
    ranking = ranking_solver(problem, min(k + 1, problem.reference.points.count), settings, pool)
    for batch in ranking.batches():
        doubtful[batch.start : batch.stop] |= _doubtful_among(nearest(ranking, batch), k, problem, settings)
    return doubtful


def is_plain(settings: Settings) -> bool:
    """Return whether a program needs at most a square root for a distance, which knn's ties allow for."""
    metric = settings.build_metric()
    return (metric.norm == DOT or (metric.is_p_norm and metric.power <= 2)) and settings.scale == "none"


def _doubtful_among(found: Nearest, k: int, problem: Problem, settings: Settings) -> Array:
    doubtful = np.zeros(len(found.rows), bool)
    outcomes, radius = problem.reference.outcomes, settings.radius
    if outcomes and not is_plain(settings):
        doubtful |= found.may_tie()[:, k - 1 :].any(axis=1)
    if radius is None and settings.weights == "uniform":
        return doubtful
    low, high = found.distances(k)
    is_used = low <= (np.inf if radius is None else radius)
    if radius is not None and not is_plain(settings):
        doubtful |= (is_used & (high > radius)).any(axis=1)
    if outcomes and settings.weights != "uniform":
        values = as_array(outcomes.values)[found.rows[:, :k]]
        is_safe = _has_clear_winner if isinstance(outcomes, Labels) else _has_clear_mean
        # A query whose weights are undefined or all underflow gets NaN, which fails every comparison.
        with np.errstate(all="ignore"):
            most, least = (
                np.where(is_used, _weights(near, far, is_used, settings), 0)
                for near, far in ((low, high), (high, low))
            )
            total = least.sum(axis=1, keepdims=True)
            total[total < SMALLEST_WEIGHT] = np.nan
            doubtful |= is_used[:, 0] & ~is_safe(values, least / total, (most - least) / total)
    return doubtful


def _weights(distances: Array, opposite_bounds: Array, is_used: Array, settings: Settings) -> Array:
    """Return the weights at one bound on the distances. The other bound gives a width that errs alike."""
    if settings.weights == "inverse":
        return np.asarray(1 / np.maximum(distances + settings.offset, SMALLEST_WEIGHT))
    width = settings.sigma or np.where(is_used, opposite_bounds, 0).max(axis=1, keepdims=True)
    return np.asarray(np.exp(-((distances / width) ** 2) / 2))


def _has_clear_winner(classes: Array, shares: Array, errors: Array) -> Array:
    votes = np.zeros((len(classes), classes.max() + 2))  # with a spare class, so that there is a runner-up
    np.add.at(votes, (np.arange(len(classes))[:, None], classes), shares)
    votes.sort(axis=1)
    return np.asarray(votes[:, -1] - votes[:, -2] > VOTE_MARGIN + errors.sum(axis=1))


def _has_clear_mean(targets: Array, shares: Array, errors: Array) -> Array:
    means = (shares * targets).sum(axis=1, keepdims=True)
    return np.asarray((errors * np.abs(targets - means)).sum(axis=1) < MEAN_ERROR)
