"""Turns an arrangement's integers into coordinates that suit an assignment.

The metric may need latitudes and longitudes, or no zero vector. Scaling needs axes of unlike extents. And a
*reach*, which is a radius, a sigma or an offset, matters only among distances of about its own size.
"""

from math import floor, log10, sqrt

import numpy as np

from knn_cli.core.arrays import Array, to_points
from knn_cli.core.dataset import Dataset, Problem
from knn_cli.core.limits import HDU_COORDINATE
from knn_cli.core.pool import Pool
from knn_cli.core.random_source import RandomSource
from knn_cli.generate.arrangements import Sampler
from knn_cli.generate.assignment import Assignment
from knn_cli.solve.problems import solver_for
from knn_cli.solve.settings import Settings

KILOMETRES_PER_DEGREE = 111.2
GLOBE_UNIT = 89 / HDU_COORDINATE  # the degrees of latitude to an integer, for points all over the Earth
DEGREE_PLACES = 6
SAMPLED_QUERIES = 32  # from which a typical distance is taken


def reaches(settings: Settings) -> list[float]:
    """Return the distances that the settings name."""
    return [float(reach) for reach in (settings.radius, settings.sigma, settings.offset) if reach]


class Placement:
    """Draws `count` points from the sampler, and then any number of queries for `k` neighbours each.

    A coordinate is the sampler's integer times a unit, plus an origin. The unit has `places` decimal places
    unless the assignment calls for another. In the HDU 4347 format all coordinates are integers.
    """

    def __init__(
        self,
        random: RandomSource,
        sampler: Sampler,
        count: int,
        k: int,
        assignment: Assignment,
        pool: Pool,
        places: int = 0,
    ) -> None:
        self._random = random
        self._sampler = sampler
        self._settings = settings = assignment.settings
        self._metric = settings.build_metric()
        self._is_whole = not assignment.input_format.has_outcomes
        named = reaches(settings)
        self._reach = named[random.between(0, len(named) - 1)] if named else 0.0
        integers = sampler.draw_points(count)
        dims = integers.shape[1]
        self._units, self._origin, self._places = np.full(dims, 10.0**-places), np.zeros(dims), places
        if self._is_whole:
            if self._metric.is_lat_lon:
                self._units = np.array([GLOBE_UNIT, 2 * GLOBE_UNIT])
        elif self._metric.is_lat_lon:
            self._choose_region(self._reach and self._reach / self._typical_length(integers, k, pool))
        elif settings.scale != "none":
            self._stretch_axes(dims)
        elif self._reach and self._metric.is_p_norm:
            unit = self._reach / self._typical_length(integers, k, pool)
            if not places and 0.1 < unit < 1:  # only among integers can a distance be exactly the radius
                unit = 1
            self._places = -floor(log10(unit))
            self._units[:] = round(unit, self._places)
        self.points = self._legal(integers * self._units + self._origin, self._places)

    def draw_queries(self, count: int) -> Array:
        """Return that many queries. If there is a reach, half lie at about that distance from a point."""
        queries = self._legal(self._sampler.draw_queries(count) * self._units + self._origin, self._places)
        if not self._reach and self._settings.radius is None:
            return queries
        return np.where(self._random.below(2, count, 1), queries, self._near_points(count))

    def _typical_length(self, integers: Array, k: int, pool: Pool) -> float:
        """Return the usual distance from one of the sampler's queries to the middle one of its neighbours."""
        settings = self._settings
        norm = (
            Settings(metric=settings.metric, power=settings.power) if self._metric.is_p_norm else Settings()
        )
        queries = self._sampler.draw_queries(SAMPLED_QUERIES)
        problem = Problem(Dataset(to_points(integers)), Dataset(to_points(queries)), (k + 1) // 2)
        found = solver_for(problem, norm, pool).solve(range(len(queries))).neighbours
        farthest = sorted(found.of(query)[-1][0] for query in range(len(queries)))
        return max(found.metric.distance_of(farthest[len(farthest) // 2]), 1)

    def _choose_region(self, kilometres: float) -> None:
        """Choose a part of the Earth in which the unit is that long, or if it is 0 a part of any size."""
        random = self._random
        unit = kilometres / KILOMETRES_PER_DEGREE or GLOBE_UNIT / (1, 1, 3, 30)[random.between(0, 3)]
        unit = min(max(unit, 10.0**-DEGREE_PLACES), GLOBE_UNIT)
        room = floor(89 - unit * HDU_COORDINATE)
        # Half of the regions lie across the 180th meridian.
        longitude = 180 if random.between(0, 1) else random.between(-179, 179)
        self._units, self._places = np.array([unit, 2 * unit]), DEGREE_PLACES
        self._origin = np.array([random.between(-max(room, 0), max(room, 0)), longitude])

    def _stretch_axes(self, dims: int) -> None:
        """Give neighbouring axes different powers of ten for their units, and move each off zero."""
        powers = (np.arange(dims) + self._random.between(0, 3)) % 4
        self._units *= 10**powers
        self._origin = self._units * self._random.below(2 * HDU_COORDINATE, dims)

    def _near_points(self, count: int) -> Array:
        """Return queries whose distance from some point is within a factor of about eight of the reach."""
        random, dims = self._random, self.points.shape[1]
        chosen = self.points[random.below(len(self.points), count)]
        if not self._reach:
            return chosen
        scale, extents = self._settings.scale, np.ptp(self.points, axis=0) + self._units
        if self._metric.is_lat_lon:
            steps = np.full(dims, self._reach / KILOMETRES_PER_DEGREE)
        elif not self._metric.is_p_norm:  # the reach is 1 - cos, which is about half the squared angle
            steps = sqrt(2 * self._reach) * extents / 2
        elif scale == "none":
            steps = np.full(dims, self._reach)
        else:  # a standard deviation is about a quarter of the extent
            steps = self._reach * extents / (4 if scale == "zscore" else 1)
        # The move is shared among the axes, whose differences the metric adds up.
        shares = dims if self._metric.power == 1 else sqrt(dims)
        moves = random.bell(count, dims) / shares * (1 << random.below(7, count, 1)) / 8
        # One in eight moves by just the reach along one axis, as a radius includes its boundary.
        along_axis = np.arange(dims) == random.below(dims, count, 1)
        moves = np.where(random.below(8, count, 1), moves, along_axis)
        keeps_integers = self._is_whole or (self._places <= 0 and steps.min() >= 1)
        places = 0 if keeps_integers else max(self._places, 1 - floor(log10(steps.min())))
        return self._legal(chosen + moves * steps, places)

    def _legal(self, rows: Array, places: int) -> Array:
        """Round the rows to those decimal places, and move any that the format or the metric would refuse."""
        if self._metric.is_lat_lon:
            rows = np.column_stack([np.clip(rows[:, 0], -90, 90), (rows[:, 1] + 180) % 360 - 180])
        elif self._is_whole:
            rows = np.clip(rows, -HDU_COORDINATE, HDU_COORDINATE)
        rows = np.round(rows, places) + 0.0  # adding 0 turns -0 into 0
        if not (self._metric.is_p_norm or self._metric.is_lat_lon):
            rows[~rows.any(axis=1), 0] = 1
        return rows
