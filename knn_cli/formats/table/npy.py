"""Reads a .npy file into points, a block at a time, so that it is never held twice. NaN counts as missing."""

from io import BufferedReader
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy

from knn_cli.core.arrays import as_matrix, first_unusable
from knn_cli.core.buffer import Buffer
from knn_cli.core.errors import KnnError
from knn_cli.core.limits import MAX_DIMENSIONS, MAX_ROWS
from knn_cli.core.points import Points

BLOCK_VALUES = 1 << 17


def read_array(start: bytes, raw: BinaryIO) -> tuple[Points, bool]:
    """Return the array's rows, and whether it is a vector. `start` is the magic string and the version."""
    file = BufferedReader(raw)  # type: ignore[type-var]
    try:
        read_header = npy.read_array_header_1_0 if start[6:7] == b"\1" else npy.read_array_header_2_0
        shape, by_column, dtype = read_header(file)
    except Exception:  # NumPy lets its tokenizer's errors through
        raise KnnError("the header of this .npy file is damaged") from None
    if dtype.kind not in "biuf":
        raise KnnError(f"the array must hold real numbers, not {dtype.name}")
    if len(shape) not in (1, 2):
        raise KnnError(f"the array must have two dimensions, rows and columns, but its shape is {shape}")
    rows, columns = (1, *shape)[-2:]
    if not (0 <= rows <= MAX_ROWS and 1 <= columns <= MAX_DIMENSIONS + 1):
        limits = f"{MAX_ROWS} rows and 1 to {MAX_DIMENSIONS} features"
        raise KnnError(f"its shape is {shape}; the limits are {limits}")
    points = Points(Buffer(b"d", rows * columns), columns)
    lines = as_matrix(points).T if by_column else as_matrix(points)  # in the file's order
    step = BLOCK_VALUES // max(lines.shape[1], 1) + 1
    for first in range(0, len(lines), step):
        block = lines[first : first + step]
        data = file.read(block.size * dtype.itemsize)
        if len(data) < block.size * dtype.itemsize:
            raise KnnError(f"the file ends before the {rows} rows of its array do")
        values = np.frombuffer(data, dtype).reshape(block.shape)
        if unusable := first_unusable(values):
            line, at, cause = unusable
            row, column = (at, first + line) if by_column else (first + line, at)
            raise KnnError(f"row {row + 1}, column {column + 1}: {values[line, at]} {cause}")
        block[:] = values
    if file.read(1):
        raise KnnError("more follows the array; save one array to a file")
    return points, len(shape) == 1
