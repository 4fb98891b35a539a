"""Measures given pairs of a query and a point, with the very arithmetic that ranks them in a search."""

from __future__ import annotations

from cython import Py_ssize_t as Size, declare, nogil
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.metrics.metric import Metric
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.search.kernels.distances import BLOCK, pair_distances, wide_distance


def _check(queries: Points, query_rows: Buffer, points: Points, rows: Buffer) -> None:
    """Raise IndexError unless the two int32 buffers, which hold nothing negative, pair up rows of those."""
    if (
        query_rows.size != rows.size
        or queries.dims != points.dims
        or query_rows.largest() >= queries.count
        or rows.largest() >= points.count
    ):
        raise IndexError("the pairs do not fit the points")


def reduced_distances(
    metric: Metric, queries: Points, query_rows: Buffer, points: Points, rows: Buffer
) -> Buffer:
    """Return the reduced distance from query query_rows[i] to point rows[i], for each i, without the GIL."""
    _check(queries, query_rows, points, rows)
    out: Buffer = Buffer(b"d", rows.size)
    firsts, seconds, dims = declare("double*[BLOCK]"), declare("double*[BLOCK]"), points.dims
    done: Size = 0
    with nogil:
        while done < rows.size:
            size: Size = min(rows.size - done, BLOCK)
            for at in range(size):
                firsts[at] = queries.values.doubles + query_rows.ints[done + at] * dims
                seconds[at] = points.values.doubles + rows.ints[done + at] * dims
            pair_distances(metric, firsts, seconds, size, dims, out.doubles + done)
            done += size
    return out


def wide_distances(
    metric: Metric, queries: Points, query_rows: Buffer, points: Points, rows: Buffer
) -> list[int]:
    """Return the same exactly, for integer coordinates whose reduced distances float64 would round."""
    _check(queries, query_rows, points, rows)
    dims = points.dims
    return [
        wide_distance(
            metric,
            queries.values.doubles + query_rows.ints[at] * dims,
            points,
            rows.ints[at],
        )
        for at in range(rows.size)
    ]
