"""Shapes of point sets. Each fixes its layout, then draws any number of points in the unit cube."""

from collections.abc import Callable

import numpy as np

from knn_cli.core.arrays import Array
from knn_cli.core.random_source import RandomSource

CLASSES = 9
# A number of points to their coordinates, and each one's class from 0 if the shape decides it.
Draw = Callable[[int], tuple[Array, Array | None]]


def uniform(random: RandomSource, dims: int, total: int) -> Draw:
    return lambda count: (random.uniform(count, dims), None)


def clusters(random: RandomSource, dims: int, total: int) -> Draw:
    centres = 0.1 + 0.8 * random.uniform(CLASSES, dims)
    spreads = 0.004 + 0.02 * random.uniform(CLASSES, 1)

    def draw(count: int) -> tuple[Array, Array]:
        member = random.below(CLASSES, count)
        return centres[member] + spreads[member] * random.bell(count, dims), member

    return draw


def line(random: RandomSource, dims: int, total: int) -> Draw:
    """The cube's diagonal."""
    return lambda count: (np.repeat(random.uniform(count, 1), dims, axis=1), None)


def sphere(random: RandomSource, dims: int, total: int) -> Draw:
    def draw(count: int) -> tuple[Array, None]:
        directions = random.bell(count, dims) + 1e-9  # never zero
        lengths = np.sqrt(np.cumsum(directions * directions, axis=1)[:, -1:])  # cumsum has a fixed order
        return 0.5 + 0.49 * directions / lengths, None

    return draw


def grid(random: RandomSource, dims: int, total: int) -> Draw:
    """A lattice with at least twice as many sites as points, whose spacing is a short decimal."""
    side = next(
        side
        for side in (2, 4, 5, 10, 20, 50, 100, 200, 500, 1000, 10000)
        if side ** min(dims, 40) >= 2 * total or side == 10000
    )
    return lambda count: (random.below(side, count, dims) / side, None)


def duplicates(random: RandomSource, dims: int, total: int) -> Draw:
    """Four points in five are copies of a few."""
    originals = random.uniform(min(total // 20 + 1, 100), dims)

    def draw(count: int) -> tuple[Array, None]:
        copies = originals[random.below(len(originals), count)]
        return np.where(random.uniform(count, 1) < 0.8, copies, random.uniform(count, dims)), None

    return draw


def corners(random: RandomSource, dims: int, total: int) -> Draw:
    """Close to the cube's corners, where distances are largest."""

    def draw(count: int) -> tuple[Array, None]:
        return random.below(2, count, dims) * 0.98 + random.uniform(count, dims) * 0.02, None

    return draw


SHAPES = {shape.__name__: shape for shape in (uniform, clusters, line, sphere, grid, duplicates, corners)}
