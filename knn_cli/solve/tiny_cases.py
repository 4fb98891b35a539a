"""Answers runs of tiny HDU cases straight from the scanned tokens.

Making a case's objects takes far longer than solving it. So the plainest cases, a few small integers laid
out a point to a line, are answered here by sorting. Any other is left to the reader and the solver.
"""

from __future__ import annotations

from cython import Py_ssize_t as Size, bint, cast, cfunc, declare, double, exceptval, longlong
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.metrics.metric import Metric
from cython.cimports.knn_cli.core.sorting import sort_pairs, sorting_space
from cython.cimports.knn_cli.core.strings import Strings
from cython.cimports.knn_cli.formats.scan.chunk import Chunk
from cython.cimports.knn_cli.formats.scan.number_parser import ENDS_LINE, INTEGER
from cython.cimports.knn_cli.formats.write.number_printer import NUMBER_BYTES, write_integer
from cython.cimports.knn_cli.search.kernels.distances import distances_from
from cython.cimports.libc.math import fabs

from knn_cli.formats.hdu import HEADING_END, HEADING_START

HEADING = declare(Strings, Strings.of([HEADING_START, HEADING_END]))
MAX_POINTS = declare(Size, 256)
MAX_PAIRS = declare(Size, 8192)  # of a point and a query; sorting more takes longer than building an index
MAX_DIMENSIONS = declare(Size, 16)
LARGEST_COORDINATE = declare(double, 2.0**23)  # keeps every reduced distance within 2^53


@cfunc
@exceptval(check=False)
def _is_line(chunk: Chunk, start: Size, width: Size) -> bint:
    """Return whether the `width` tokens from `start` are small integers that make up one line."""
    if start + width > chunk.count:
        return False
    is_plain: bint = True
    for at in range(start, start + width):
        kind = INTEGER | (ENDS_LINE if at == start + width - 1 else 0)
        is_plain &= chunk.kinds.chars[at] == kind and fabs(chunk.values.doubles[at]) <= LARGEST_COORDINATE
    return is_plain


@cfunc
@exceptval(check=False)
def _is_tiny_case(chunk: Chunk) -> bint:
    """Return whether the chunk's next tokens are an entire case that is tiny, plain and valid."""
    at, values = chunk.position, chunk.values.doubles
    if not (
        _is_line(chunk, at, 2) and 1 <= values[at] <= MAX_POINTS and 1 <= values[at + 1] <= MAX_DIMENSIONS
    ):
        return False
    count, dims = cast(Size, values[at]), cast(Size, values[at + 1])
    at += 2
    for _ in range(count):
        if not _is_line(chunk, at, dims):
            return False
        at += dims
    if not (_is_line(chunk, at, 1) and 0 <= values[at] * count <= MAX_PAIRS):
        return False
    for _ in range(cast(Size, values[at])):
        # A query's k ends its line, or has the next line to itself.
        is_laid_out: bint = _is_line(chunk, at + 1, dims + 1) or (
            _is_line(chunk, at + 1, dims) and _is_line(chunk, at + 1 + dims, 1)
        )
        at += dims + 1
        if not (is_laid_out and 1 <= values[at] <= count):
            return False
    return True


def answer_tiny_cases(chunk: Chunk, metric: Metric) -> bytes:
    """Return the answers to the tiny cases that come next in the chunk, and move its position past them.

    The position must be at the start of a line, and the metric must be L1, L2 or LINF of the plain
    coordinates.
    """
    distances: Buffer = Buffer(b"d", MAX_POINTS)
    rows: Buffer = Buffer(b"i", MAX_POINTS)
    space: Buffer = Buffer(b"d", sorting_space(MAX_POINTS))
    text: Buffer = Buffer(b"B")
    while _is_tiny_case(chunk):
        header = chunk.values.doubles + chunk.position
        count, dims, points = cast(Size, header[0]), cast(Size, header[1]), header + 2
        query = points + count * dims + 1  # the number of queries is just before the first
        for _ in range(cast(Size, query[-1])):
            for row in range(count):
                rows.ints[row] = row
            distances_from(metric, query, points, rows.ints, count, dims, distances.doubles)
            sort_pairs(distances.doubles, rows.ints, count, space.doubles)
            k, used = cast(Size, query[dims]), text.size
            text.resize(used + HEADING.text.size + (1 + k * dims) * NUMBER_BYTES)
            out = HEADING.write(write_integer(HEADING.write(text.chars + used, 0), k), 1)
            for rank in range(k):
                for axis in range(dims):
                    out = write_integer(out, cast(longlong, points[rows.ints[rank] * dims + axis])) + 1
                    out[-1] = ord("\n") if axis == dims - 1 else ord(" ")
            text.size = out - text.chars
            query += dims + 1
        chunk.position = query - chunk.values.doubles
    return text.up_to(text.chars + text.size)
