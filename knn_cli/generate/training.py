"""Makes random inputs in the training format, of any size and without regard to ties."""

from collections.abc import Iterator

import numpy as np

from knn_cli.core.arrays import Array, to_points
from knn_cli.core.random_source import RandomSource
from knn_cli.formats.write.input_rows import rows_text
from knn_cli.generate.assignment import Sizes
from knn_cli.generate.outcomes import label_names, labelled_rows_text
from knn_cli.generate.shapes import CLASSES, SHAPES

VALUES_PER_BLOCK = 1 << 16
# A magnitude below DECADES[i], and not below the one before, has six integer digits times DECADE_FACTORS[i].
DECADES = np.array([float(f"1e{power}") for power in range(-16, 6)])
DECADE_FACTORS = np.array([float(10**power) for power in range(22, -1, -1)])


def training_text(random: RandomSource, shape: str, sizes: Sizes, labels: str | None) -> Iterator[bytes]:
    """Yield an input whose points and queries have the named shape, a block of lines at a time.

    A row's label is of that kind, and random unless the shape decides it. Without a kind, the row has a
    target instead: its mean coordinate with some noise.
    """
    count, dims, k, query_count = sizes
    names = label_names(random, labels, CLASSES) if labels else []
    draw, extents = SHAPES[shape](random, dims, count), _extents(shape, dims)
    block_rows = VALUES_PER_BLOCK // dims + 1
    yield b"%d %d %d %d\n" % (count, dims, k, query_count)
    for done in range(0, count, block_rows):
        unit, classes = draw(min(block_rows, count - done))
        points = _to_six_digits(unit * extents)
        if names:
            yield labelled_rows_text(
                points, random.below(CLASSES, len(points)) if classes is None else classes, names
            )
        else:
            means = np.cumsum(points, axis=1)[:, -1] / dims  # unlike sum, cumsum adds in a fixed order
            targets = _to_six_digits(means + 0.1 * random.bell(len(points)))
            yield rows_text(to_points(np.column_stack([points, targets])))
    for done in range(0, query_count, block_rows):
        unit, _ = draw(min(block_rows, query_count - done))
        yield rows_text(to_points(_to_six_digits(unit * extents)))


def _to_six_digits(values: Array) -> Array:
    """Truncate to six significant digits. Rounding instead could reach the excluded end of a range."""
    factors = DECADE_FACTORS[np.searchsorted(DECADES, np.abs(values), side="right")]
    return np.asarray(np.trunc(values * factors * (1 + 2.0**-50)) / factors)


def _extents(shape: str, dims: int) -> Array:
    """Return each axis's length. Uniform points get two lengths in turn, and other shapes just one."""
    return np.where(np.arange(dims) % 2, 15.0, 2.0) if shape == "uniform" else np.full(dims, 10.0)
