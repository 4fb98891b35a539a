"""Maps the points that are searched to the plane of a picture."""

from typing import NamedTuple

import numpy as np

from knn_cli.core.arrays import Array


class Projection(NamedTuple):
    """Picks two axes of a point as x and y, multiplies them by `factors`, and adds `offsets`."""

    axes: tuple[int, int]
    factors: Array
    offsets: Array

    def apply(self, matrix: Array) -> Array:
        """Return the (x, y) of each row. An axis that the rows lack is 0, so one dimension makes a line."""
        columns = [matrix[:, axis] if axis < matrix.shape[1] else np.zeros(len(matrix)) for axis in self.axes]
        return np.asarray(np.column_stack(columns) * self.factors + self.offsets)


def plain_projection(axes: tuple[int, int]) -> Projection:
    """Return the projection that leaves the coordinates on those axes as they are."""
    return Projection(axes, np.ones(2), np.zeros(2))


def unscaling_projection(axes: tuple[int, int], scaled: Array, given: Array) -> Projection:
    """Return the projection that undoes --scale, so that the picture is in the units of the input.

    `scaled` and `given` are the same points after and before scaling. `given` may have missing values.
    """
    plain = plain_projection(axes)
    scaled, given = plain.apply(scaled), plain.apply(given)
    given_lows = np.nanmin(given, axis=0)
    given_extents = np.nanmax(given, axis=0) - given_lows
    scaled_extents = np.ptp(scaled, axis=0)
    varies = scaled_extents > 0
    factors = np.where(varies, given_extents / np.where(varies, scaled_extents, 1), 1)
    return Projection(axes, factors, given_lows - factors * scaled.min(axis=0))
