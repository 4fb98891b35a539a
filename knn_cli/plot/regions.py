"""The answers over a picture's whole plane, with which --regions shades it."""

import numpy as np

from knn_cli.core.arrays import Array, as_array, as_matrix, to_points
from knn_cli.core.dataset import Dataset, Problem
from knn_cli.plot.scene import Scene
from knn_cli.solve.problems import solver_for


def region_answers(scene: Scene, xs: Array, ys: Array) -> Array:
    """Return the class or the mean that the two shown axes alone predict, with a row for each y.

    It is NaN where the radius leaves no neighbour. Requires a problem with labels or targets.
    """
    reference = scene.problem.reference
    shown = sorted(axis for axis in scene.axes if axis < reference.points.dims)
    coordinates = dict(zip(scene.axes, np.meshgrid(xs, ys), strict=True))
    queries = np.column_stack([coordinates[axis].ravel() for axis in shown])
    if scene.metric.is_lat_lon:  # the picture's margins may lie beyond the poles
        queries = queries.clip([-90, -360], [90, 360])
    problem = Problem(_on_axes(reference, shown), Dataset(to_points(queries)), scene.problem.k)
    solver = solver_for(problem, scene.settings, scene.pool)
    results = scene.pool.map(solver.solve, zip(solver.batches()))
    answers = np.concatenate([as_array(result.predictions) for result in results]).reshape(len(ys), len(xs))
    return answers if answers.dtype.kind == "f" else np.where(answers < 0, np.nan, answers)


def _on_axes(rows: Dataset, axes: list[int]) -> Dataset:
    """Return the rows with only those axes. One that stands for a category is still marked as one-hot."""
    one_hot_ranges = [
        range(at, at + 1) for at, axis in enumerate(axes) if any(axis in own for own in rows.one_hot_ranges)
    ]
    return rows.replace(points=to_points(as_matrix(rows.points)[:, axes]), one_hot_ranges=one_hot_ranges)
