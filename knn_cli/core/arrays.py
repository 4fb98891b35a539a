"""Conversions between buffers and NumPy arrays, for the commands that can afford to import NumPy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from knn_cli.core.buffer import Buffer
from knn_cli.core.limits import (
    EXACT_INTEGERS,
    LARGEST_MAGNITUDE,
    MAGNITUDES,
    ROUNDED_INTEGER,
    SMALLEST_MAGNITUDE,
)
from knn_cli.core.neighbours import Neighbours
from knn_cli.core.points import Points

Array = NDArray[Any]
NO_ROW = -1  # in a matrix of neighbours, a place that has none


def as_array(buffer: Buffer) -> Array:
    """Return a flat array that shares the buffer's memory. It is valid until the buffer grows."""
    return np.asarray(buffer.view())


def as_matrix(points: Points) -> Array:
    """Return an array with a row for each point, which shares the points' memory."""
    return as_array(points.values).reshape(points.count, points.dims)


def to_buffer(code: bytes, array: Array) -> Buffer:
    """Copy the array, row by row, into a new buffer whose items have the `struct` type `code`."""
    buffer = Buffer(code, array.size)
    as_array(buffer)[:] = array.ravel()
    return buffer


def to_points(matrix: Array) -> Points:
    """Copy a two-dimensional array into new points, one for each row. The values are not checked."""
    return Points(to_buffer(b"d", matrix), matrix.shape[1])


def as_columns(found: Neighbours, values: Array, k: int, filler: float) -> Array:
    """Return a row of k places for each query, given a value for each slot. Empty places hold `filler`."""
    counts = as_array(found.counts)
    if len(values) == found.size * k and (counts == k).all():
        return values.reshape(found.size, k)
    is_filled = np.arange(k) < counts[:, None]
    columns = np.full(is_filled.shape, filler, values.dtype)
    columns[is_filled] = values[(as_array(found.starts)[:-1, None] + np.arange(k))[is_filled]]
    return columns


def first_unusable(values: Array) -> tuple[int, int, str] | None:
    """Return the row and column of a matrix's first value that cannot be a coordinate, and the reason."""
    if values.dtype.kind == "f":
        if values.itemsize < 8 and np.isfinite(values).all():
            return None
        magnitudes = abs(values if values.itemsize >= 8 else values.astype(float))
        is_unusable = (magnitudes > LARGEST_MAGNITUDE) | (
            (magnitudes < SMALLEST_MAGNITUDE) & (magnitudes > 0)
        )
        cause = f"must be {MAGNITUDES}"
    else:
        if (
            values.itemsize < 8
            or max(int(values.max(initial=0)), -int(values.min(initial=0))) <= EXACT_INTEGERS
        ):
            return None
        # float64 holds an integer if 53 bits span it, from its highest set bit to its lowest.
        bits = abs(values).astype(np.uint64)
        is_unusable = bits // np.maximum(bits & -bits, 1) >= EXACT_INTEGERS
        cause = ROUNDED_INTEGER
    if not is_unusable.any():
        return None
    row, column = np.argwhere(is_unusable)[0]
    return row, column, cause
