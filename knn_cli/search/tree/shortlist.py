"""The BLOCK points nearest to one query, the anchor. Where queries outnumber points, the next many
queries have all their neighbours among these, and need not walk the tree."""

from __future__ import annotations

from cython import address, declare, double, p_double, pointer, void
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.metrics import Metric
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.search.base.best import Best, offer
from cython.cimports.knn_cli.search.base.distances import BLOCK, block_distances, pair_distances

SHRINK = declare(double, 1 - 1e-9)  # far beyond the rounding of any distance


class Shortlist:
    def __init__(self, points: Points, metric: Metric) -> None:
        self.points = points
        self.metric = metric
        self.block = Buffer(b"d", BLOCK * points.dims)
        self.rows = Buffer(b"i", BLOCK)
        self.anchor = points.values.doubles
        self.radius = 0.0  # no other point is nearer to the anchor

    def fill(self, anchor: p_double, nearest: pointer[Best]) -> void:
        """`nearest` holds the anchor's BLOCK nearest points, tidied."""
        dims = self.points.dims
        self.anchor = anchor
        self.radius = self.metric.length(nearest.worst) * SHRINK
        for lane in range(BLOCK):
            self.rows.ints[lane] = nearest.rows[lane]
            for axis in range(dims):
                self.block.doubles[axis * BLOCK + lane] = self.points.values.doubles[
                    nearest.rows[lane] * dims + axis
                ]

    def cover(self, query: p_double) -> double:
        """A reduced distance from `query` within which every point is on the list; negative if none is."""
        away = declare(double)
        pair_distances(
            self.metric.fold, address(query), address(self.anchor), 1, self.points.dims, address(away)
        )
        room: double = (self.radius - self.metric.length(away)) * SHRINK
        return -1.0 if room <= 0 else self.metric.reduced(room)

    def offer_to(self, best: pointer[Best], query: p_double) -> void:
        distances = declare("double[BLOCK]")
        within = block_distances(
            self.metric.fold, query, self.block.doubles, BLOCK, self.points.dims, best.worst, distances
        )
        offer(best, distances, self.rows.ints, within)
