"""The weighted mean of the neighbours' targets."""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    address,
    bint,
    cclass,
    cfunc,
    declare,
    double,
    exceptval,
    final,
    nogil,
    pointer,
    void,
)
from cython.cimports.knn_cli.core.boundary_ties import BoundaryTies, TiedRun
from cython.cimports.knn_cli.core.buffer import AHEAD, Buffer
from cython.cimports.knn_cli.core.intrinsics import prefetch
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.predict.tie_sets import GroupTargets, Sum, add, mean_of
from cython.cimports.knn_cli.predict.weights import UNIFORM, Weighting
from cython.cimports.libc.math import INFINITY, NAN

from knn_cli.core.dataset import Targets


@final
@cclass
class Averager:
    """`predictions` has a mean for each query and each of the ascending `ks`; NaN without a neighbour."""

    predictions = declare(Buffer, visibility="readonly")
    votes = None  # a mean has none
    found: Neighbours
    targets: Buffer
    weighting: Weighting
    ks: Buffer
    weights: Buffer
    cuts: BoundaryTies
    bands: GroupTargets

    def __init__(self, found: Neighbours, targets: Targets, weighting: Weighting, ks: Buffer) -> None:
        self.found, self.targets, self.weighting, self.ks = found, targets.values, weighting, ks
        self.weights = Buffer(b"d", found.max_k)
        self.predictions = Buffer(b"d", found.size * ks.size)

    def predict(self) -> None:
        """The earlier row wins a tie in distance."""
        with nogil:
            for query in range(self.found.size):
                self.average(query, False)

    def predict_sharing(self, cuts: BoundaryTies, bands: GroupTargets | None) -> None:
        """For the ready queries. Rows tied at the k-th distance share the places left."""
        self.cuts, self.bands = cuts, bands  # type: ignore[assignment]
        with nogil:
            for ready in range(cuts.ready.size):
                self.average(cuts.ready.ints[ready], True)

    @cfunc
    @nogil
    @exceptval(check=False)
    def average(self, query: Size, shares: bint) -> void:
        rows = self.found.rows.ints + self.found.starts.longs[query]
        distances = self.found.distances.doubles + self.found.starts.longs[query]
        targets, weights = self.targets.doubles, self.weights.doubles
        uniform: bint = self.weighting.kind == UNIFORM
        run, total, whole = declare(TiedRun), declare(Sum), declare(Sum)
        used: Size = 0
        weight_sum = low = high = 0.0
        for at in range(self.ks.size):
            k: Size = min(self.ks.ints[at], self.found.counts.ints[query])
            if k == 0:
                self.predictions.doubles[query * self.ks.size + at] = NAN
                continue
            tied: bint = shares and self.cuts.run_across(query, k, address(run))
            end = run.start if tied else k
            if used == 0 or end < used or self.weighting.follows_k:
                used, total.rounded, total.lost, weight_sum, low, high = 0, 0.0, 0.0, 0.0, INFINITY, -INFINITY
            width = self.weighting.width(distances[k - 1])
            if not uniform:
                self.weighting.fill(distances + used, end - used, distances[0], width, weights + used)
            for rank in range(used, end):
                prefetch(targets + rows[rank + AHEAD])
                target, weight = targets[rows[rank]], 1.0 if uniform else weights[rank]
                add(address(total), weight * target)
                weight_sum += weight
                if weight > 0:
                    low, high = min(low, target), max(high, target)
            used, whole = end, total
            weight = (k - end) * self.weighting.weight(distances[k - 1], distances[0], width) if tied else 0.0
            target = self.tied_mean(query, address(run)) if weight else low
            if weight:
                add(address(whole), weight * target)
            # Rounding must not take a mean outside its terms: equal targets give that target.
            mean = (whole.rounded + whole.lost) / (weight_sum + weight)
            self.predictions.doubles[query * self.ks.size + at] = min(
                max(mean, min(low, target)), max(high, target)
            )

    @cfunc
    @nogil
    @exceptval(check=False)
    def tied_mean(self, query: Size, run: pointer[TiedRun]) -> double:
        if run.in_band:
            return self.bands.band_mean(self.cuts, query)
        total = declare(Sum)
        total.rounded = total.lost = 0
        rows = self.found.rows.ints + self.found.starts.longs[query]
        for rank in range(run.start, run.end):
            add(address(total), self.targets.doubles[rows[rank]])
        return mean_of(address(total), run.end - run.start)
