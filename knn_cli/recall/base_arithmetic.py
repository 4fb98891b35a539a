"""Finds the arithmetic in which a search ranks a base, without holding that base."""

import numpy as np

from knn_cli.core.arrays import Array, to_points
from knn_cli.core.metrics.metric import Metric
from knn_cli.core.points import Points
from knn_cli.core.pool import Pool
from knn_cli.core.stored_vectors import CACHED_VALUES, StoredVectors
from knn_cli.search.exact.arithmetic import Arithmetic, choose_arithmetic
from knn_cli.search.exact.units import NOT_SHORT, decimal_places


def arithmetic_of(base: StoredVectors, queries: Points, metric: Metric, pool: Pool) -> Arithmetic:
    """Return the arithmetic for the whole base, or one that ranks alike. The queries must be embedded.

    It depends only on each axis's range and on the most decimal places, so a few rows can stand for the base.
    """

    def for_rows(rows: Array) -> Arithmetic:
        return choose_arithmetic(to_points(rows), queries, metric, None, None, pool)

    if not metric.is_p_norm or decimal_places(queries, 0, 0, queries.count)[0] == NOT_SHORT:
        return Arithmetic(metric, queries.dims, None, None, None)
    if base.dtype.kind in "iu" and base.dtype.itemsize <= 2:
        ends = np.iinfo(base.dtype)
        at_worst = for_rows(np.repeat([[ends.min], [ends.max]], base.dims, axis=1))
        if at_worst.unit and not at_worst.outgrows_float64:
            return at_worst
    return for_rows(_telling_rows(base))


def _telling_rows(base: StoredVectors) -> Array:
    """Return the corners of the base's box and a block with its longest decimal, or one that is not short."""
    corners: list[Array] = []
    longest, most_places = [], 0
    for block in base.blocks(CACHED_VALUES // base.dims + 1):
        seen = np.vstack([*corners, block.min(axis=0), block.max(axis=0)])
        corners = [seen.min(axis=0), seen.max(axis=0)]
        if block.dtype.kind == "f" and (block != np.rint(block)).any():
            places, _ = decimal_places(to_points(block), most_places, 0, len(block))
            if places == NOT_SHORT:
                return block
            if places > most_places:
                longest, most_places = [block], places
    return np.vstack([*corners, *longest])
