"""Random inputs in the training format."""

from collections.abc import Iterator

import numpy as np

from knn_cli.core.arrays import Array, to_points
from knn_cli.core.random_source import RandomSource
from knn_cli.formats.write.input_rows import rows_text
from knn_cli.generate.shapes import CLASSES, SHAPES

BLOCK_VALUES = 1 << 16
DECADES = np.array([float(f"1e{power}") for power in range(-16, 6)])
DECADE_FACTORS = np.array([float(10**power) for power in range(22, -1, -1)])


def six_digits(values: Array) -> Array:
    """Cuts to six significant digits, towards zero so that open ranges stay open."""
    factors = DECADE_FACTORS[np.searchsorted(DECADES, np.abs(values), side="right")]
    return np.asarray(np.trunc(values * factors * (1 + 2.0**-50)) / factors)


def extents(shape: str, dims: int) -> Array:
    """Uniform points have axes of two sizes; the other shapes keep their proportions."""
    return np.where(np.arange(dims) % 2, 15.0, 2.0) if shape == "uniform" else np.full(dims, 10.0)


def training_text(
    random: RandomSource, shape: str, count: int, dims: int, k: int, queries: int, regress: bool
) -> Iterator[bytes]:
    """Yields the input a block at a time."""
    draw, sizes = SHAPES[shape](random, dims, count), extents(shape, dims)
    block = BLOCK_VALUES // dims + 1
    yield b"%d %d %d %d\n" % (count, dims, k, queries)
    for done in range(0, count, block):
        unit, classes = draw(min(block, count - done))
        points = six_digits(unit * sizes)
        if regress:  # the mean coordinate, with noise
            outcomes = six_digits(np.cumsum(points, axis=1)[:, -1] / dims + 0.1 * random.bell(len(points)))
        else:
            outcomes = 1 + (random.below(CLASSES, len(points)) if classes is None else classes)
        yield rows_text(to_points(np.column_stack([points, outcomes])))
    for done in range(0, queries, block):
        yield rows_text(to_points(six_digits(draw(min(block, queries - done))[0] * sizes)))
