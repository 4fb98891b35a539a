"""Measures the distance from each query to each row that is listed for it, in one pass over the base."""

from collections.abc import Iterator

import numpy as np

from knn_cli.core.arrays import Array, as_array, to_buffer, to_points
from knn_cli.core.buffer import Buffer
from knn_cli.core.errors import FileError
from knn_cli.core.metrics.metric import Metric
from knn_cli.core.neighbours import Neighbours
from knn_cli.core.observer import Observer
from knn_cli.core.points import Points
from knn_cli.core.pool import Pipeline, Pool
from knn_cli.core.stored_vectors import StoredVectors
from knn_cli.formats.vectors.row_writer import NO_ROW
from knn_cli.recall.base_arithmetic import arithmetic_of
from knn_cli.recall.lists import Lists, sorted_with_places
from knn_cli.recall.pair_lists import reduced_distances, wide_distances
from knn_cli.search.exact.near_ties import order_runs

BLOCK_VALUES = 1 << 20


def listed_blocks(base: StoredVectors, rows: Array) -> Iterator[tuple[slice, Array, Array]]:
    """Go through the base. For each block yield which of the ascending rows it holds, and two arrays.

    Those are the distinct vectors among those rows, and for each row its index among them.
    """
    first = 0
    for block in base.blocks(BLOCK_VALUES // base.dims + 1):
        start, end = np.searchsorted(rows, [first, first + len(block)])
        if start < end:
            is_new = np.diff(rows[start:end], prepend=NO_ROW) != 0
            yield slice(start, end), block[rows[start:end][is_new] - first], np.cumsum(is_new) - 1
        first += len(block)


def measure_lists(
    base: StoredVectors, queries: Points, lists: Lists, metric: Metric, pool: Pool, observer: Observer
) -> Array:
    """Return the reduced distance of each row's first place, and infinity elsewhere. Requires valid queries.

    Two distances of one query are equal just if they tie in a search. Where float64 would round them, they
    are Python's integers.
    """
    embedded = metric.embed(queries, pool)
    arithmetic = arithmetic_of(base, embedded, metric, pool)
    ranked = arithmetic.to_units(embedded, pool)
    places = np.flatnonzero(lists.is_first)
    rows, places = sorted_with_places(lists.rows.ravel()[places], places)
    is_wide = arithmetic.outgrows_float64
    distances = np.full(lists.rows.shape, np.inf, object if is_wide else float)

    def measure(part: slice, vectors: Array, indexes: Array) -> None:
        points = to_points(vectors)
        if invalid := metric.first_invalid_row(points):
            row = rows[part][np.searchsorted(indexes, invalid[0])]
            raise FileError(base.name, f"row {row + 1}: {invalid[1]}")
        points.release()
        with Pool(1) as alone:
            points = arithmetic.to_units(metric.embed(points, alone), alone)
        query_rows = to_buffer(b"i", places[part] // lists.rows.shape[1])
        pairs = arithmetic.metric, ranked, query_rows, points, to_buffer(b"i", indexes)
        measured = wide_distances(*pairs) if is_wide else as_array(reduced_distances(*pairs))
        distances.ravel()[places[part]] = np.asarray(measured, distances.dtype)

    pipeline = Pipeline(pool, lambda _, done: observer.progress("neighbours measured", done, len(rows)))
    for part, vectors, indexes in listed_blocks(base, rows):
        pipeline.add(measure, part, vectors, indexes, context=(int(part.stop),))
    pipeline.drain()
    if tolerance := metric.tie_tolerance(embedded.dims):
        _equalise_near_ties(distances, metric, tolerance)
    return distances


def _equalise_near_ties(distances: Array, metric: Metric, tolerance: float) -> None:
    """Give all the distances in a run of near ties that of its first, as a search does."""
    count, width = distances.shape
    widths, places = Buffer.repeat(width, count), np.argsort(distances, axis=1)
    found = Neighbours(widths, metric)
    ascending = as_array(found.distances).reshape(count, width)
    ascending[:] = np.take_along_axis(distances, places, axis=1)
    as_array(found.rows)[:] = np.tile(np.arange(width), count)  # so ordering a run by row moves nothing
    as_array(found.counts)[:] = (ascending != np.inf).sum(axis=1)
    order_runs(found, widths, tolerance, np.inf)
    np.put_along_axis(distances, places, ascending, axis=1)
