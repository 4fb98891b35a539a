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
    p_int,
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
    """Averages a batch's targets for each of the ascending `ks`, adding neighbours as k grows.

    The mean for query q and ks[i] is written to predictions[q * len(ks) + i]. It is NaN without a neighbour.
    """

    predictions = declare(Buffer, visibility="readonly")
    votes = None  # a mean has none
    found: Neighbours
    targets: Buffer  # of each row
    weighting: Weighting
    ks: Buffer
    weights: Buffer  # scratch space: the weight of each neighbour of the query in hand

    def __init__(self, found: Neighbours, targets: Targets, weighting: Weighting, ks: Buffer) -> None:
        self.found = found
        self.targets = targets.values
        self.weighting = weighting
        self.ks = ks
        self.weights = Buffer(b"d", found.max_k)
        self.predictions = Buffer(b"d", found.size * ks.size)

    def predict(self) -> None:
        """Write every query's means, from its neighbours as they are listed: the earlier row wins a tie."""
        with nogil:
            for query in range(self.found.size):
                self.average(query, None, None)

    def predict_sharing(self, ties: BoundaryTies, group_targets: GroupTargets) -> None:
        """Write the ready queries' means. Rows tied at the k-th distance share the remaining slots."""
        with nogil:
            for at in range(ties.ready.size):
                self.average(ties.ready.ints[at], ties, group_targets)

    @cfunc
    @nogil
    @exceptval(check=False)
    def average(self, query: Size, ties: BoundaryTies | None, group_targets: GroupTargets | None) -> void:
        """Write one query's mean for each k. Tied rows share only if `ties` and `group_targets` are given."""
        rows = self.found.rows.ints + self.found.starts.longs[query]
        distances = self.found.distances.doubles + self.found.starts.longs[query]
        targets, weights = self.targets.doubles, self.weights.doubles
        is_uniform: bint = self.weighting.kind == UNIFORM
        run, total, total_with_tied = declare(TiedRun), declare(Sum), declare(Sum)
        # The first `used` neighbours are in `total` and `weight_sum`, with targets from `low` to `high`.
        used: Size = 0
        weight_sum = low = high = 0.0
        for at in range(self.ks.size):
            k: Size = min(self.ks.ints[at], self.found.counts.ints[query])
            if k == 0:
                self.predictions.doubles[query * self.ks.size + at] = NAN
                continue
            is_tied: bint = ties is not None and ties.run_across(query, k, address(run))
            end = run.start if is_tied else k
            if used == 0 or end < used or self.weighting.follows_k:
                used = 0
                total.rounded = total.lost = weight_sum = 0.0
                low, high = INFINITY, -INFINITY
            width = self.weighting.width(distances[k - 1])
            if not is_uniform:
                self.weighting.fill(distances + used, end - used, distances[0], width, weights + used)
            for rank in range(used, end):
                prefetch(targets + rows[rank + AHEAD])
                target, weight = targets[rows[rank]], 1.0 if is_uniform else weights[rank]
                add(address(total), weight * target)
                weight_sum += weight
                if weight > 0:
                    low, high = min(low, target), max(high, target)
            used, total_with_tied = end, total
            # The tied rows count as one more term: their mean, with the weight of the remaining slots.
            weight = (
                (k - end) * self.weighting.weight(distances[k - 1], distances[0], width) if is_tied else 0.0
            )
            target = low
            if weight and ties is not None and group_targets is not None:
                if run.is_tie_set:
                    target = group_targets.tie_set_mean(ties, query)
                else:
                    target = self.run_mean(rows, address(run))
                add(address(total_with_tied), weight * target)
            # Rounding must not take a mean outside its terms: equal targets give that target.
            mean = (total_with_tied.rounded + total_with_tied.lost) / (weight_sum + weight)
            self.predictions.doubles[query * self.ks.size + at] = min(
                max(mean, min(low, target)), max(high, target)
            )

    @cfunc
    @nogil
    @exceptval(check=False)
    def run_mean(self, rows: p_int, run: pointer[TiedRun]) -> double:
        """Return the plain mean of the targets of rows[run.start : run.end]."""
        total = declare(Sum)
        total.rounded = total.lost = 0
        for rank in range(run.start, run.end):
            add(address(total), self.targets.doubles[rows[rank]])
        return mean_of(address(total), run.end - run.start)
