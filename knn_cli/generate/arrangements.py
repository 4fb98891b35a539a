"""Arrangements of integer points and their queries, within the coordinates that HDU 4347 allows.

An arrangement is either one of the shapes, or a trap for a mistake that nearest-neighbour programs often
make. Each is a function from a random source, the number of points and the dimension to a `Sampler`.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from knn_cli.core.arrays import Array
from knn_cli.core.limits import HDU_COORDINATE
from knn_cli.core.random_source import RandomSource
from knn_cli.generate.shapes import SHAPES

DrawRows = Callable[[int], Array]  # draws that many rows of coordinates


class Sampler(NamedTuple):
    """Draws the rows of one test. Points must be drawn first, as queries may be put near them."""

    draw_points: DrawRows
    draw_queries: DrawRows


def of_shape(
    shape: str, random: RandomSource, count: int, dims: int, max_magnitude: int = HDU_COORDINATE
) -> Sampler:
    """Stretch the named shape over the integers from -max_magnitude to max_magnitude.

    Half of the queries follow the shape, on it or a little off it, and the others lie anywhere in the box.
    """
    draw = SHAPES[shape](random, dims, count)

    def to_integers(unit: Array) -> Array:
        return np.asarray(np.rint(np.clip(unit, 0, 1) * 2 * max_magnitude) - max_magnitude)

    def draw_queries(size: int) -> Array:
        near = draw(size)[0] + 0.002 * random.bell(size, dims) * random.below(2, size, 1)
        return to_integers(np.where(random.below(2, size, 1), near, random.uniform(size, dims)))

    return Sampler(lambda size: to_integers(draw(size)[0]), draw_queries)


def cramped(random: RandomSource, count: int, dims: int) -> Sampler:
    """Crowd points into a tiny grid, to catch pruning that is off by one.

    Many points then lie on a kd-tree's cuts, and many distances differ by just one.
    """
    max_magnitude = 2 + random.between(1, 3) * round((count * 4) ** (1 / dims))
    return of_shape("uniform", random, count, dims, min(max_magnitude, HDU_COORDINATE))


def star(random: RandomSource, count: int, dims: int) -> Sampler:
    """Put points far out along the axes and queries near the origin, so that distances all but tie.

    This catches single precision, and pruning that is slightly too eager.
    """
    arm = random.between(HDU_COORDINATE * 7 // 10, HDU_COORDINATE * 9 // 10)
    jitter = min(random.between(1, 3) + count // (2 * dims), HDU_COORDINATE // 10)

    def draw_points(size: int) -> Array:
        points = random.below(2 * jitter + 1, size, dims) - jitter
        lengths = arm + random.below(2, size) * random.below(jitter + 1, size)
        signs = 2 * random.below(2, size) - 1
        points[np.arange(size), random.below(dims, size)] = lengths * signs
        return points

    def draw_queries(size: int) -> Array:
        return np.asarray((random.below(2 * jitter + 1, size, dims) - jitter) * random.below(2, size, dims))

    return Sampler(draw_points, draw_queries)


def opposite(random: RandomSource, count: int, dims: int) -> Sampler:
    """Put points in one corner and queries in the opposite one, to catch an "infinity" that is too small."""
    corner = 2 * random.below(2, 1, dims) - 1

    def draw_near_corner(sign: int, size: int) -> Array:
        insets = random.below(min(4 * count, HDU_COORDINATE), size, dims)
        insets[0] = 0  # gives the largest distance that the limits allow
        return np.asarray(sign * corner * (HDU_COORDINATE - insets))

    return Sampler(partial(draw_near_corner, 1), partial(draw_near_corner, -1))


def ends(random: RandomSource, count: int, dims: int) -> Sampler:
    """Put the first and the last point in opposite corners and query both, to catch too short an array."""

    def draw_points(size: int) -> Array:
        points = random.below(2 * HDU_COORDINATE + 1, size, dims) - HDU_COORDINATE
        points[0], points[-1] = -HDU_COORDINATE, HDU_COORDINATE
        return points

    return _with_queries_near_points(random, dims, draw_points, jitter=30)


def ascending(random: RandomSource, count: int, dims: int) -> Sampler:
    """Sort the points on every axis at once, so that a tree built by insertion becomes a chain."""

    def draw_points(size: int) -> Array:
        return np.sort(random.below(2 * HDU_COORDINATE + 1, size, dims) - HDU_COORDINATE, axis=0)

    return _with_queries_near_points(random, dims, draw_points, jitter=6)


def _with_queries_near_points(random: RandomSource, dims: int, draw: DrawRows, jitter: int) -> Sampler:
    """Put each query within `jitter`, on every axis, of one of the points that were drawn last.

    Queries must be drawn four or more at a time: the first four go near the last and the first point.
    """
    points = np.empty((0, dims))

    def draw_points(size: int) -> Array:
        nonlocal points
        points = draw(size)
        return points

    def draw_queries(size: int) -> Array:
        rows = random.below(len(points), size)
        rows[:4] = [-1, 0, -1, 0]
        moved = points[rows] + random.below(2 * jitter + 1, size, dims) - jitter
        return np.asarray(np.clip(moved, -HDU_COORDINATE, HDU_COORDINATE))

    return Sampler(draw_points, draw_queries)


Arrangement = Callable[[RandomSource, int, int], Sampler]

ANY_SIZE_ARRANGEMENTS: dict[str, Arrangement] = {
    **{trap.__name__: trap for trap in (cramped, star, opposite)},
    **{shape: partial(of_shape, shape) for shape in SHAPES},
}
# The last two catch nothing in a small test.
ARRANGEMENTS = ANY_SIZE_ARRANGEMENTS | {trap.__name__: trap for trap in (ends, ascending)}
