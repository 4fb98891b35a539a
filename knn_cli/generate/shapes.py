"""The shapes that a set of random points can have, in the unit cube.

Each shape is a function of a random source, the dimension and the `total` number of points that the test
will hold. It makes the choices that all points share, such as the centres of clusters, and returns a `Draw`.
"""

from collections.abc import Callable

import numpy as np

from knn_cli.core.arrays import Array
from knn_cli.core.random_source import RandomSource

CLASSES = 9  # the most that a random test has
GRID_SIDES = (2, 4, 5, 10, 20, 50, 100, 200, 500, 1000, 10000)  # each divides a power of ten

# Draws that many points. Returns their coordinates, and each one's class from 0 if the shape decides it.
Draw = Callable[[int], tuple[Array, Array | None]]


def uniform(random: RandomSource, dims: int, total: int) -> Draw:
    """Spread points evenly over the cube."""
    return lambda count: (random.uniform(count, dims), None)


def clusters(random: RandomSource, dims: int, total: int) -> Draw:
    """Put points in bell-shaped clusters of different widths, one cluster for each class."""
    centres = 0.1 + 0.8 * random.uniform(CLASSES, dims)
    spreads = 0.004 + 0.02 * random.uniform(CLASSES, 1)

    def draw(count: int) -> tuple[Array, Array]:
        classes = random.below(CLASSES, count)
        return centres[classes] + spreads[classes] * random.bell(count, dims), classes

    return draw


def line(random: RandomSource, dims: int, total: int) -> Draw:
    """Put points on the cube's diagonal."""
    return lambda count: (np.repeat(random.uniform(count, 1), dims, axis=1), None)


def sphere(random: RandomSource, dims: int, total: int) -> Draw:
    """Put points on the surface of a sphere that nearly fills the cube."""

    def draw(count: int) -> tuple[Array, None]:
        directions = random.bell(count, dims) + 1e-9  # never zero
        # Unlike sum, cumsum adds in a fixed order, so that every machine gets the same bits.
        lengths = np.sqrt(np.cumsum(directions * directions, axis=1)[:, -1:])
        return 0.5 + 0.49 * directions / lengths, None

    return draw


def grid(random: RandomSource, dims: int, total: int) -> Draw:
    """Put points on a lattice whose spacing is a short decimal, with at least two sites for each point."""
    side = next((side for side in GRID_SIDES if side ** min(dims, 40) >= 2 * total), GRID_SIDES[-1])
    return lambda count: (random.below(side, count, dims) / side, None)


def duplicates(random: RandomSource, dims: int, total: int) -> Draw:
    """Make four points in five duplicates of a few, and spread the rest evenly."""
    originals = random.uniform(min(total // 20 + 1, 100), dims)

    def draw(count: int) -> tuple[Array, None]:
        repeated = originals[random.below(len(originals), count)]
        return np.where(random.uniform(count, 1) < 0.8, repeated, random.uniform(count, dims)), None

    return draw


def corners(random: RandomSource, dims: int, total: int) -> Draw:
    """Put points close to the cube's corners, where distances are largest."""

    def draw(count: int) -> tuple[Array, None]:
        return random.below(2, count, dims) * 0.98 + random.uniform(count, dims) * 0.02, None

    return draw


SHAPES = {shape.__name__: shape for shape in (uniform, clusters, line, sphere, grid, duplicates, corners)}
