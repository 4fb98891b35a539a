"""Reads a .npy file into points, a block at a time, so that it is never held twice. NaN counts as missing."""

from io import BufferedReader
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy

from knn_cli.core.arrays import as_matrix
from knn_cli.core.buffer import Buffer
from knn_cli.core.errors import KnnError
from knn_cli.core.limits import LARGEST_MAGNITUDE, MAGNITUDES, MAX_DIMENSIONS, MAX_ROWS, SMALLEST_MAGNITUDE
from knn_cli.core.points import Points

BLOCK_VALUES = 1 << 17


def read_array(start: bytes, raw: BinaryIO) -> Points:
    """Read the array. `start` is the magic string and the version, which were already read from `raw`."""
    file = BufferedReader(raw)  # type: ignore[type-var]
    try:
        read_header = npy.read_array_header_1_0 if start[6:7] == b"\1" else npy.read_array_header_2_0
        shape, by_column, dtype = read_header(file)
    except Exception:  # NumPy lets its tokenizer's errors through
        raise KnnError("the header of this .npy file is damaged") from None
    if dtype.kind not in "biuf":
        raise KnnError(f"the array must hold real numbers, not {dtype.name}")
    if len(shape) != 2:
        raise KnnError(f"the array must have two dimensions, rows and columns, but its shape is {shape}")
    if not (0 <= shape[0] <= MAX_ROWS and 1 <= shape[1] <= MAX_DIMENSIONS + 1):
        raise KnnError(
            f"its shape is {shape}; the limits are {MAX_ROWS} rows and 1 to {MAX_DIMENSIONS} features"
        )
    points = Points(Buffer(b"d", shape[0] * shape[1]), shape[1])
    lines = as_matrix(points).T if by_column else as_matrix(points)  # in the file's order
    step = BLOCK_VALUES // max(lines.shape[1], 1) + 1
    for first in range(0, len(lines), step):
        block = lines[first : first + step]
        data = file.read(block.size * dtype.itemsize)
        if len(data) < block.size * dtype.itemsize:
            raise KnnError(f"the file ends before the {shape[0]} rows of its array do")
        values = np.frombuffer(data, dtype).reshape(block.shape)
        if dtype.kind == "f" and (dtype.itemsize > 4 or not np.isfinite(values).all()):
            _refuse_out_of_range(values, first, by_column=by_column)
        block[:] = values
    if file.read(1):
        raise KnnError("more follows the array; save one array to a file")
    return points


def _refuse_out_of_range(values: np.ndarray, first: int, *, by_column: bool) -> None:
    """Raise KnnError at the first value whose magnitude is outside the limits.

    `values` are the array's rows, or with `by_column` its columns, from number `first` on.
    """
    magnitudes = abs(values if values.itemsize >= 8 else values.astype(float))
    if (
        is_invalid := (magnitudes > LARGEST_MAGNITUDE)
        | ((magnitudes < SMALLEST_MAGNITUDE) & (magnitudes > 0))
    ).any():
        line, at = np.argwhere(is_invalid)[0]
        row, column = (at, first + line) if by_column else (first + line, at)
        raise KnnError(f"row {row + 1}, column {column + 1}: {values[line, at]} must be {MAGNITUDES}")
