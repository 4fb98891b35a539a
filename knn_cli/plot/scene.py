"""What a picture of points shows: a problem with its solver, seen along two axes.

This module, `trees.py` and `regions.py` compute the geometry, and `points.py` draws it.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from knn_cli.core.arrays import Array, as_array, as_matrix
from knn_cli.core.dataset import Problem
from knn_cli.core.metrics.metric import Metric
from knn_cli.core.points import Points
from knn_cli.core.pool import Pool
from knn_cli.formats.write.records import plain_writer
from knn_cli.plot.projection import Projection, plain_projection, unscaling_projection
from knn_cli.search.kernels.distances import reduced_distance
from knn_cli.solve.problems import solver_for
from knn_cli.solve.settings import Settings

_ANGLES = np.linspace(0, 2 * np.pi, 97)  # a multiple of 8 steps hits the corners of squares and diamonds
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


class QueryView(NamedTuple):
    """What is drawn for one query."""

    xy: Array  # where it is
    rows: Array  # its neighbours, nearest first
    outline: Array  # of the ball that was searched


class Scene:
    """A problem, seen along two of its axes. Making one builds its solver; the rest is computed on first use.

    `leaf_size` is that of the tree to draw, or None for one that suits the number of points.
    """

    def __init__(
        self, problem: Problem, settings: Settings, axes: tuple[int, int], leaf_size: int | None, pool: Pool
    ) -> None:
        self.problem = problem
        self.settings = settings
        self.axes = axes
        self.pool = pool
        self.solver = solver_for(problem, settings, pool)
        self._chosen_leaf_size = leaf_size

    @property
    def points(self) -> Points:
        """The reference points as they are searched: imputed and scaled, but on the input's own axes."""
        return self.solver.prepared.scaled.points

    @property
    def leaf_size(self) -> int:
        """The most points that a leaf of the drawn tree may have."""
        return min(self._chosen_leaf_size or max(4, self.points.count // 200), self.points.count)

    @cached_property
    def metric(self) -> Metric:
        """The metric that the settings choose."""
        return self.settings.build_metric()

    @cached_property
    def projection(self) -> Projection:
        """The map from `points` to the picture, which is in the units of the input."""
        if self.settings.scale == "none":
            return plain_projection(self.axes)
        return unscaling_projection(
            self.axes, as_matrix(self.points), as_matrix(self.problem.reference.points)
        )

    @cached_property
    def xy(self) -> Array:
        """Where each reference point is in the picture."""
        return self.projection.apply(as_matrix(self.points))

    @cached_property
    def _unit_ball(self) -> Array:
        """The outline of all that lies within distance 1 of the origin, under a p-norm in two dimensions."""
        metric = self.metric
        lengths = [metric.length_of(reduced_distance(metric, tuple(xy), (0, 0))) for xy in _CIRCLE]
        return np.asarray(_CIRCLE / np.array(lengths)[:, None])

    def outline(self, centre: Array, radius: float) -> Array:
        """Return the outline of a ball, as a closed line in the picture.

        It is empty unless the metric is a p-norm, because a ball of angles has no one shape on these axes.
        """
        if not self.metric.is_p_norm:
            return np.empty((0, 2))
        ball = radius * self._unit_ball * self.projection.factors
        return np.asarray(self.projection.apply(centre[None]) + ball)

    def view_of(self, query: int) -> QueryView:
        """Search for that query, from 0. Its ball reaches the k-th neighbour, or --radius without one."""
        queries = range(query, query + 1)
        found = self.solver.solve(queries).neighbours
        pairs = found.of(0)
        point = as_matrix(self.solver.prepared.scaled.queries)[query]
        has_k = len(pairs) == self.solver.k_per_query(queries).largest()
        radius = found.metric.distance_of(pairs[-1][0]) if has_k else self.settings.radius or 0
        xy = self.projection.apply(point[None])[0]
        return QueryView(xy, as_array(found.rows)[: len(pairs)], self.outline(point, radius))

    def answer(self, query: int) -> str:
        """Return the answer to that query, from 0, as the solving commands print it."""
        writer = plain_writer(self.problem, self.settings.no_answer())
        return str(writer.write(self.solver.solve(range(query, query + 1))), errors="replace").strip()
