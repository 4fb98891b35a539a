"""Measures the distance from each query to each row that is listed for it, as the base goes by in blocks."""

from collections.abc import Iterator

import numpy as np

from knn_cli.core.arrays import NO_ROW, Array, as_array, to_buffer, to_points
from knn_cli.core.block_reader import BlockReader
from knn_cli.core.buffer import Buffer
from knn_cli.core.errors import FileError
from knn_cli.core.metrics.metric import Metric
from knn_cli.core.neighbours import Neighbours
from knn_cli.core.observer import Observer
from knn_cli.core.points import Points
from knn_cli.core.pool import Pipeline, Pool
from knn_cli.core.stored_vectors import StoredVectors
from knn_cli.recall.lists import sorted_with_places
from knn_cli.recall.pair_lists import reduced_distances, wide_distances
from knn_cli.search.blocks.block_arithmetic import BlockArithmetic
from knn_cli.search.exact.arithmetic import Arithmetic
from knn_cli.search.exact.near_ties import order_runs

BLOCK_VALUES = 1 << 20
PAIRS_PER_JOB = 1 << 16


def reader_of(base: StoredVectors) -> BlockReader:
    """Return a reader of blocks that are small enough to be widened whole."""
    return BlockReader(base, BLOCK_VALUES // base.dims + 1)


def rows_in_hand(reader: BlockReader, rows: Array) -> range:
    """Return the positions of those among the ascending rows that the reader's block holds."""
    return range(*np.searchsorted(rows, [reader.first_row, reader.first_row + len(reader.block)]))


def measure_lists(
    base: StoredVectors, queries: Points, lists: Array, metric: Metric, pool: Pool, observer: Observer
) -> Array:
    """Return the reduced distance of each listed row, and infinity for NO_ROW. Requires valid queries.

    Two distances of one query are equal just if they tie in a search. Where float64 would round them, they
    are Python's integers. It takes one pass, or two if a later block changes the first one's arithmetic.
    """
    embedded, reader = metric.embed(queries, pool), reader_of(base)
    so_far = BlockArithmetic(reader, embedded, metric, None, pool)
    guess, is_guess_right = so_far.arithmetic, True

    def blocks_that_fit_guess() -> Iterator[int]:
        nonlocal is_guess_right
        for first_row in reader.first_rows():
            if first_row and not so_far.is_settled:
                so_far.add_block()
                is_guess_right &= so_far.arithmetic.ranks_like(guess)
            if is_guess_right:
                yield first_row

    def measured(arithmetic: Arithmetic, first_rows: Iterator[int]) -> Array:
        pairs = _Pairs(lists, embedded, metric, arithmetic, pool)
        pairs.measure(reader, first_rows, observer)
        return pairs.distances

    distances = measured(guess, blocks_that_fit_guess())
    if not is_guess_right:
        distances = measured(so_far.arithmetic, reader.first_rows())
    if tolerance := metric.tie_tolerance(embedded.dims):
        _equalise_near_ties(distances, metric, tolerance)
    return distances


class _Pairs:
    """Each query with each of its rows, ordered by row. The queries must be embedded."""

    def __init__(
        self, lists: Array, queries: Points, metric: Metric, arithmetic: Arithmetic, pool: Pool
    ) -> None:
        places = np.flatnonzero(lists != NO_ROW)
        self.rows, self.places = sorted_with_places(lists.ravel()[places], places)
        self.width = lists.shape[1]
        self.queries = arithmetic.to_units(queries, pool)
        self.metric = metric
        self.arithmetic = arithmetic
        self.pool = pool
        self.distances = np.full(lists.shape, np.inf, object if arithmetic.outgrows_float64 else float)

    def measure(self, reader: BlockReader, first_rows: Iterator[int], observer: Observer) -> None:
        """Fill in the distances to the rows of each block that `first_rows` brings to hand."""
        pipeline = Pipeline(self.pool, lambda _: None)
        for first_row in first_rows:
            observer.progress("rows read", first_row, reader.count)
            in_hand = rows_in_hand(reader, self.rows)
            for start in in_hand[::PAIRS_PER_JOB]:
                part = slice(start, min(start + PAIRS_PER_JOB, in_hand.stop))
                is_new = np.diff(self.rows[part], prepend=NO_ROW) != 0
                vectors = reader.block[self.rows[part][is_new] - first_row]
                pipeline.add(self._measure_part, reader.stored.name, part, vectors, np.cumsum(is_new) - 1)
        pipeline.drain()

    def _measure_part(self, base_name: str, part: slice, vectors: Array, indexes: Array) -> None:
        """Measure those pairs, whose rows are the `vectors` at those `indexes`."""
        points, arithmetic, places = to_points(vectors), self.arithmetic, self.places[part]
        if invalid := self.metric.first_invalid_row(points):
            row = self.rows[part][np.searchsorted(indexes, invalid[0])]
            raise FileError(base_name, f"row {row + 1}: {invalid[1]}")
        points.release()
        with Pool(1) as alone:
            points = arithmetic.to_units(self.metric.embed(points, alone), alone)
        query_rows = to_buffer(b"i", places // self.width)
        pairs = arithmetic.metric, self.queries, query_rows, points, to_buffer(b"i", indexes)
        found = wide_distances(*pairs) if arithmetic.outgrows_float64 else reduced_distances(*pairs).view()
        self.distances.ravel()[places] = np.asarray(found, self.distances.dtype)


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
