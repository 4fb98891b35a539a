"""The range of means that some valid way of breaking ties, or of rounding, could give."""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    bint,
    cclass,
    cfunc,
    declare,
    double,
    exceptval,
    final,
    int as int32,
    nogil,
    void,
)
from cython.cimports.knn_cli.core.boundary_ties import BoundaryTies
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.core.sorting import select_pairs, sort_signed_pairs
from cython.cimports.knn_cli.predict.tie_sets import GroupTargets
from cython.cimports.knn_cli.predict.voter_bounds import WITH_BAND, WITHOUT_BAND, VoterBounds
from cython.cimports.knn_cli.predict.weights import Weighting
from cython.cimports.libc.math import INFINITY, fabs, isnan

from knn_cli.core.dataset import Targets
from knn_cli.core.limits import MEAN_TOLERANCE

# Rounding that moves a mean by less than this, absolutely or relatively, makes no other answer.
NEGLIGIBLE = declare(double, MEAN_TOLERANCE / 100)
MOST_ROUNDS = declare(int32, 50)  # the search for an extreme takes two or three


@final
@cclass
class AttainableMeans:
    """For one batch. NaN stands for no answer."""

    targets: Buffer
    seating: VoterBounds
    cuts: BoundaryTies
    bands: GroupTargets
    # The band's most extreme targets so far, times a sign that puts them lowest.
    extremes: Buffer
    places: Buffer
    # Of the query in hand.
    low: double
    high: double
    may_lack_answer: bint
    has_choice: bint  # which rows are seated moves the mean, however little

    def __init__(self, found: Neighbours, targets: Targets, weighting: Weighting) -> None:
        self.targets, self.seating = targets.values, VoterBounds(weighting, found.max_k)
        self.extremes, self.places = Buffer(b"d"), Buffer(b"i")

    def use(self, cuts: BoundaryTies, bands: GroupTargets | None) -> None:
        self.cuts, self.bands = cuts, bands  # type: ignore[assignment]
        seats: Size = 0
        for at in range(cuts.ready.size):
            seats = max(seats, cuts.cuts[cuts.ready.ints[at]].most_seats)
        self.extremes, self.places = Buffer(b"d", 3 * seats), Buffer(b"i", 3 * seats)

    def mark_ties(self, ours: Buffer, ties: Buffer) -> None:
        """For each ready query, whether an answer other than ours is attainable."""
        with nogil:
            for at in range(self.cuts.ready.size):
                query = self.cuts.ready.ints[at]
                self.find(query)
                moves: bint = self.high - self.low > NEGLIGIBLE * max(fabs(ours.doubles[query]), 1.0)
                ties.ints[query] = self.low <= self.high and (
                    self.may_lack_answer or self.has_choice or moves
                )

    def mark_attainable(self, least: Buffer, most: Buffer, attainable: Buffer) -> None:
        """Whether some attainable mean lies from `least` to `most`."""
        with nogil:
            for at in range(self.cuts.ready.size):
                query = self.cuts.ready.ints[at]
                self.find(query)
                within: bint = self.low <= most.doubles[query] and least.doubles[query] <= self.high
                attainable.ints[query] = self.may_lack_answer if isnan(least.doubles[query]) else within

    def listed(self, query: Size) -> tuple[float, float]:
        self.find(self.cuts.found.counts.checked(query))
        return self.low, self.high

    @cfunc
    @nogil
    @exceptval(check=False)
    def find(self, query: Size) -> void:
        self.low, self.high, self.may_lack_answer, self.has_choice = INFINITY, -INFINITY, False, False
        for scenario in range(WITHOUT_BAND, WITH_BAND + 1):
            if not self.seating.arrange(self.cuts, query, scenario):
                continue
            if self.seating.sure + self.seating.most == 0:
                self.may_lack_answer = True
                continue
            self.low = min(self.low, self.lowest_mean(query, 1))
            lowest = self.extremes.doubles[0] if self.seating.most else 0.0
            self.high = max(self.high, -self.lowest_mean(query, -1))
            if self.seating.most and self.seating.band_high > 0:
                varies: bint = lowest != -self.extremes.doubles[0]
                self.has_choice = varies and self.seating.least < self.cuts.cuts[query].rows

    @cfunc
    @nogil
    @exceptval(check=False)
    def gather_extremes(self, query: Size, sign: double) -> void:
        """Leaves the band's `most` lowest signed targets in `extremes`, ascending."""
        cut, most, starts = self.cuts.cuts + query, self.seating.most, self.cuts.groups.starts.ints
        extremes, ascending = self.extremes.doubles, self.bands.ascending.doubles
        count: Size = 0
        bar: double = INFINITY
        for member in range(cut.start, cut.end):
            start, end = starts[self.cuts.band.ints[member]], starts[self.cuts.band.ints[member] + 1]
            for at in range(min(end - start, most)):
                extremes[count] = sign * ascending[start + at if sign > 0 else end - 1 - at]
                count += extremes[count] < bar
            if count >= 2 * most:
                self.number(count)
                select_pairs(extremes, self.places.ints, count, most - 1)
                count, bar = most, extremes[most - 1]
        self.number(count)
        sort_signed_pairs(extremes, self.places.ints, count)

    @cfunc
    @nogil
    @exceptval(check=False)
    def number(self, count: Size) -> void:
        for at in range(count):
            self.places.ints[at] = at

    @cfunc
    @nogil
    @exceptval(check=False)
    def lowest_mean(self, query: Size, sign: double) -> double:
        """Of the signed targets. Those below the mean weigh their most, until it settles (Dinkelbach)."""
        sure: Size = self.seating.sure
        most: Size = self.seating.most
        if most:
            self.gather_extremes(query, sign)
        mean: double = INFINITY
        size = 0.0
        for _ in range(MOST_ROUNDS):
            total = weights = sizes = 0.0
            for at in range(sure + most):
                if at < sure:
                    target = sign * self.targets.doubles[self.seating.rows.ints[at]]
                    weight = (
                        self.seating.highs.doubles[at] if target <= mean else self.seating.lows.doubles[at]
                    )
                else:
                    target = self.extremes.doubles[at - sure]
                    lightest = self.seating.band_low if at - sure < self.seating.least else 0.0
                    weight = self.seating.band_high if target <= mean else lightest
                total, weights, sizes = (
                    total + weight * target,
                    weights + weight,
                    sizes + weight * fabs(target),
                )
            if not total / weights < mean:
                break
            mean, size = total / weights, sizes / weights
        return mean - (sure + most + 2) * 2.0**-52 * size  # what a plain sum can lose
