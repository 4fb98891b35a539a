"""The geometry of a picture: a problem's points and its tree, as built, seen along two axes."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from knn_cli.core.arrays import Array, as_array, as_matrix, to_points
from knn_cli.core.dataset import Dataset, Problem
from knn_cli.core.pool import Pool
from knn_cli.formats.write.records import plain_writer
from knn_cli.search.kernels.distances import reduced_distance
from knn_cli.search.tree.ball import BallPartition, BallTree
from knn_cli.search.tree.kd import SPLIT_RULES
from knn_cli.solve.problems import solver_for
from knn_cli.solve.settings import Settings

MOST_SHAPES = 5000  # from the top of the tree down; more would only be ink

_ANGLES = np.linspace(0, 2 * np.pi, 97)  # a multiple of 8 steps hits the corners of squares and diamonds
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


class Scene:
    def __init__(
        self,
        problem: Problem,
        settings: Settings,
        axes: tuple[int, int],
        leaf_size: int | None,
        pool: Pool,
    ) -> None:
        self.settings = settings
        self.axes = axes
        self.pool = pool
        self.solver = solver_for(problem, settings, pool)
        self.points = self.solver.prepared.scaled.points
        self.problem = problem
        # Scaled points are drawn in the units of the input.
        self.stretch, self.shift = np.ones(2), np.zeros(2)
        if settings.scale != "none":
            scaled, given = (
                self.projected(as_matrix(own)) for own in (self.points, problem.reference.points)
            )
            spans, lows = np.ptp(scaled, axis=0), np.nanmin(given, axis=0)
            self.stretch = np.where(
                spans > 0, (np.nanmax(given, axis=0) - lows) / np.where(spans > 0, spans, 1), 1
            )
            self.shift = lows - self.stretch * scaled.min(axis=0)
        self.xy = self.projected(as_matrix(self.points))
        self.leaf_size = min(leaf_size or max(4, self.points.count // 200), self.points.count)
        self.outcomes = problem.reference.outcomes
        self.write = plain_writer(problem, settings.no_answer()).write
        self.metric = metric = settings.build_metric()
        lengths = [metric.length_of(reduced_distance(metric, tuple(xy), (0, 0))) for xy in _CIRCLE]
        self.unit_ball = _CIRCLE / np.array(lengths)[:, None]

    def projected(self, matrix: Array) -> Array:
        """One-dimensional points lie along the x axis."""
        columns = [matrix[:, axis] if axis < matrix.shape[1] else np.zeros(len(matrix)) for axis in self.axes]
        return np.asarray(np.column_stack(columns) * self.stretch + self.shift)

    def outline(self, centre: Array, radius: float) -> Array:
        """None of an angle, which has no one shape on these axes."""
        ring = self.projected(centre[None]) + radius * self.unit_ball * self.stretch
        return np.asarray(ring if self.metric.is_p_norm else ring[:0])

    def tree_lines(self, balls: bool) -> list[tuple[int, Array]]:
        """Each cut or ball with its depth, shallow ones first."""
        return list(islice(self._balls() if balls else self._cuts(), MOST_SHAPES))

    def regions(self, xs: Array, ys: Array) -> Array:
        """What the two axes alone answer at each (x, y): a class, a mean, or NaN."""
        training = self.problem.reference
        shown = sorted(axis for axis in self.axes if axis < training.points.dims)
        cells = dict(zip(self.axes, np.meshgrid(xs, ys), strict=True))
        grid = np.column_stack([cells[axis].ravel() for axis in shown])
        if self.metric.is_lat_lon:
            grid = grid.clip([-90, -360], [90, 360])
        one_hot_ranges = [
            range(at, at + 1)
            for at, axis in enumerate(shown)
            if any(axis in own for own in training.one_hot_ranges)
        ]
        points = to_points(as_matrix(training.points)[:, shown])
        flat = training.replace(points=points, one_hot_ranges=one_hot_ranges)
        solver = solver_for(Problem(flat, Dataset(to_points(grid)), self.problem.k), self.settings, self.pool)
        parts = self.pool.map(solver.solve, zip(solver.batches()))
        answers = np.concatenate([as_array(part.predictions) for part in parts]).reshape(len(ys), len(xs))
        return answers if answers.dtype.kind == "f" else np.where(answers < 0, np.nan, answers)

    def query(self, number: int) -> tuple[Array, Array, Array]:
        """Where the query is, its neighbours' rows, and the outline of its search radius."""
        found = self.solver.solve(range(number, number + 1)).neighbours
        pairs = found.of(0)
        point = as_matrix(self.solver.prepared.scaled.queries)[number]
        filled = len(pairs) == self.solver.k_per_query(range(number, number + 1)).largest()
        radius = found.metric.distance_of(pairs[-1][0]) if filled else self.settings.radius or 0
        return self.projected(point[None])[0], as_array(found.rows)[: len(pairs)], self.outline(point, radius)

    def answer(self, number: int) -> str:
        return self.write(self.solver.solve(range(number, number + 1))).decode(errors="replace").strip()

    def _cuts(self) -> Iterator[tuple[int, Array]]:
        """Cuts across other axes cannot be seen; both their halves keep the whole cell."""
        partition = SPLIT_RULES[self.settings.split](self.points, self.leaf_size, traced=True)
        partition.run(self.pool)
        cut_axes, positions = partition.cut_axes.view(), partition.cut_positions.view()
        margin = 0.02 * (np.ptp(self.xy / self.stretch, axis=0).max() or 1) * self.stretch
        cells = [
            (
                (0, self.points.count, 1),
                np.array([self.xy.min(axis=0) - margin, self.xy.max(axis=0) + margin]),
            )
        ]
        for part, cell in cells:
            if halves := partition.halves(*part):
                middle, before, after = halves[1][0], cell.copy(), cell.copy()
                if cut_axes[middle] in self.axes:
                    side = self.axes.index(cut_axes[middle])
                    before[1, side] = after[0, side] = (
                        positions[middle] * self.stretch[side] + self.shift[side]
                    )
                    yield part[2], np.array([after[0], before[1]])
                cells += zip(halves, (before, after), strict=True)

    def _balls(self) -> Iterator[tuple[int, Array]]:
        tree = BallTree(BallPartition(self.points, self.leaf_size), self.metric)
        tree.build(self.pool)
        nodes = [(0, 1)]
        for node, depth in nodes:
            for centre, radius in tree.balls(node):
                yield 3 * depth, self.outline(np.array(centre), radius)  # a node spans about three halvings
            nodes += [(child, depth + 1) for child in tree.inner_children(node)]
