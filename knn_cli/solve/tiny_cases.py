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
MOST_POINTS = declare(Size, 256)
MOST_PAIRS = declare(Size, 8192)  # sorting more takes longer than building an index
MOST_DIMENSIONS = declare(Size, 16)
LARGEST_COORDINATE = declare(double, 2.0**23)  # keeps every reduced distance within 2^53


@cfunc
@exceptval(check=False)
def _is_line(chunk: Chunk, start: Size, width: Size) -> bint:
    """Whether those tokens are small integers that make up one line."""
    plain: bint = start + width <= chunk.count
    for at in range(start, start + width if plain else start):
        kind = INTEGER | (ENDS_LINE if at == start + width - 1 else 0)
        plain &= chunk.kinds.chars[at] == kind and fabs(chunk.values.doubles[at]) <= LARGEST_COORDINATE
    return plain


@cfunc
@exceptval(check=False)
def _is_tiny_case(chunk: Chunk) -> bint:
    at, values = chunk.position, chunk.values.doubles
    if not (
        _is_line(chunk, at, 2) and 1 <= values[at] <= MOST_POINTS and 1 <= values[at + 1] <= MOST_DIMENSIONS
    ):
        return False
    count, dims = cast(Size, values[at]), cast(Size, values[at + 1])
    at += 2
    for _ in range(count):
        if not _is_line(chunk, at, dims):
            return False
        at += dims
    if not (_is_line(chunk, at, 1) and 0 <= values[at] * count <= MOST_PAIRS):
        return False
    for _ in range(cast(Size, values[at])):
        lined: bint = _is_line(chunk, at + 1, dims + 1) or (
            _is_line(chunk, at + 1, dims) and _is_line(chunk, at + 1 + dims, 1)
        )
        at += dims + 1
        if not (lined and 1 <= values[at] <= count):
            return False
    return True


def answer_tiny_cases(chunk: Chunk, metric: Metric) -> bytes:
    """Reads on for as long as the chunk holds such cases whole. It must be at the start of a line."""
    distances: Buffer = Buffer(b"d", MOST_POINTS)
    rows: Buffer = Buffer(b"i", MOST_POINTS)
    space: Buffer = Buffer(b"d", sorting_space(MOST_POINTS))
    text: Buffer = Buffer(b"B")
    while _is_tiny_case(chunk):
        header = chunk.values.doubles + chunk.position
        count, dims, points = cast(Size, header[0]), cast(Size, header[1]), header + 2
        query = points + count * dims + 1
        for _ in range(cast(Size, query[-1])):
            for row in range(count):
                rows.ints[row] = row
            distances_from(metric, query, points, rows.ints, count, dims, distances.doubles)
            sort_pairs(distances.doubles, rows.ints, count, space.doubles)
            wanted, used = cast(Size, query[dims]), text.size
            text.resize(used + HEADING.text.size + (1 + wanted * dims) * NUMBER_BYTES)
            out = HEADING.write(write_integer(HEADING.write(text.chars + used, 0), wanted), 1)
            for rank in range(wanted):
                for axis in range(dims):
                    out = write_integer(out, cast(longlong, points[rows.ints[rank] * dims + axis])) + 1
                    out[-1] = ord("\n") if axis == dims - 1 else ord(" ")
            text.size = out - text.chars
            query += dims + 1
        chunk.position = query - chunk.values.doubles
    return text.up_to(text.chars + text.size)
