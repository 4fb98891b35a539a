"""Follows which arithmetic ranks a base, as its blocks go by."""

import numpy as np

from knn_cli.core.arrays import as_matrix, to_points
from knn_cli.core.block_reader import BlockReader
from knn_cli.core.metrics.metric import Metric
from knn_cli.core.points import Points
from knn_cli.core.pool import Pool
from knn_cli.core.uncertainty import Uncertainty
from knn_cli.search.blocks.block_search import widened
from knn_cli.search.blocks.summary import Summary
from knn_cli.search.exact.arithmetic import Arithmetic, choose_arithmetic, may_have_unit

MAX_BOUNDED_BYTES = 2  # the range of a wider type of integers says nothing of use about its values


class BlockArithmetic:
    """The arithmetic for the blocks that have been added, starting with the one that `reader` has in hand.

    The queries must be embedded. Once it `is_settled`, no later block can change the arithmetic. With
    `keeps_box`, `witnesses` have the whole base's bounding box even then, or one that contains it.
    """

    def __init__(
        self,
        reader: BlockReader,
        queries: Points,
        metric: Metric,
        radius: float | None,
        pool: Pool,
        *,
        keeps_box: bool = False,
    ) -> None:
        self._reader = reader
        self._metric = metric
        self._radius = radius
        self._pool = pool
        self._queries = queries
        self._summary: Summary | None = None
        self.is_settled = True
        dtype = reader.stored.dtype
        if not may_have_unit(metric):
            self._choose(widened(reader.points, range(1), metric, pool))
            return
        if queries.count:  # they are read again after each block
            self._queries = Summary(as_matrix(queries), keeps_box=False).points()
        if dtype.kind in "iu" and dtype.itemsize <= MAX_BOUNDED_BYTES:
            ends = np.iinfo(dtype)
            self._choose(to_points(np.repeat([[ends.min], [ends.max]], reader.dims, axis=1)))
            if self.arithmetic.unit and not (self.arithmetic.outgrows_float64 or self.arithmetic.unit.origin):
                return
        self._summary = Summary(reader.block, keeps_box=keeps_box)
        self._choose(self._summary.points())

    def add_block(self) -> None:
        """Take in the block that the reader has in hand."""
        if self._summary:
            self._summary.add(self._reader.block)
            self._choose(self._summary.points())

    def _choose(self, witnesses: Points) -> None:
        tolerance = self._metric.tie_tolerance(witnesses.dims)
        uncertainty = Uncertainty.of_length(tolerance, witnesses.dims) if tolerance else None
        self.witnesses = witnesses  # embedded points that stand for all the rows so far
        self.arithmetic: Arithmetic = choose_arithmetic(
            witnesses, self._queries, self._metric, uncertainty, self._radius, self._pool
        )
        # More rows can only add decimal places and widen the box, so a unit that is lost is not regained.
        self.is_settled = self._summary is None or self.arithmetic.unit is None
