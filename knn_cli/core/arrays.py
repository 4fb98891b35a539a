"""Conversions between buffers and NumPy arrays, for the commands that can afford to import NumPy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from knn_cli.core.buffer import Buffer
from knn_cli.core.points import Points

Array = NDArray[Any]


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
