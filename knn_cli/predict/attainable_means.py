"""The range of means that some valid way of breaking ties, or of rounding, could give.

core/boundary_ties.py defines the terms. A *signed target* is a target times 1 or -1: the highest mean is
found as minus the lowest mean of the negated targets.
"""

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
from cython.cimports.knn_cli.core.sorting import select_pairs, sort_signed_pairs
from cython.cimports.knn_cli.predict.tie_sets import GroupTargets
from cython.cimports.knn_cli.predict.voter_bounds import WITH_TIE_SET, WITHOUT_TIE_SET, VoterBounds
from cython.cimports.knn_cli.predict.weights import Weighting
from cython.cimports.libc.math import INFINITY, fabs, isnan

from knn_cli.core.dataset import Targets
from knn_cli.core.limits import MEAN_TOLERANCE

# Rounding that moves a mean by less than this, absolutely or relatively, makes no other answer.
NEGLIGIBLE = declare(double, MEAN_TOLERANCE / 100)
MAX_ROUNDS = declare(int32, 50)  # the search for an extreme mean usually takes two or three


@final
@cclass
class AttainableMeans:
    """Finds the lowest and the highest possible mean, for the ready queries of one step of a tie search.

    NaN stands for no answer, which is attainable if the radius may leave a query without neighbours.
    """

    ties: BoundaryTies
    group_targets: GroupTargets
    targets: Buffer  # of each row
    # Scratch state for the query in hand.
    voters: VoterBounds
    extremes: Buffer  # the tie set's lowest signed targets; see `collect_extremes`
    positions: Buffer  # what the sorts carry along with `extremes`, to tell equal ones apart
    low: double  # the range of attainable means; low > high if there is none
    high: double
    may_lack_answer: bint
    has_choice: bint  # whether the choice among the tied rows moves the mean, however little

    def __init__(
        self, ties: BoundaryTies, group_targets: GroupTargets, targets: Targets, weighting: Weighting
    ) -> None:
        self.ties = ties
        self.group_targets = group_targets
        self.targets = targets.values
        self.voters = VoterBounds(weighting, ties.found.max_k)
        max_slots: Size = 0
        for at in range(ties.ready.size):
            max_slots = max(max_slots, ties.boundaries[ties.ready.ints[at]].max_remaining_slots)
        self.extremes = Buffer(b"d", 3 * max_slots)
        self.positions = Buffer(b"i", 3 * max_slots)

    def mark_ties(self, ours: Buffer, has_other: Buffer) -> None:
        """Set has_other[q], for each ready query q, to whether an answer other than ours[q] is attainable."""
        with nogil:
            for at in range(self.ties.ready.size):
                query = self.ties.ready.ints[at]
                self.find_range(query)
                is_wide: bint = self.high - self.low > NEGLIGIBLE * max(fabs(ours.doubles[query]), 1.0)
                has_other.ints[query] = self.low <= self.high and (
                    self.may_lack_answer or self.has_choice or is_wide
                )

    def mark_attainable(self, lows: Buffer, highs: Buffer, attainable: Buffer) -> None:
        """Set attainable[q], for each ready query q, to whether its range of means meets [lows[q], highs[q]].

        Where lows[q] is NaN, set it to whether the query may have no answer.
        """
        with nogil:
            for at in range(self.ties.ready.size):
                query = self.ties.ready.ints[at]
                self.find_range(query)
                overlaps: bint = self.low <= highs.doubles[query] and lows.doubles[query] <= self.high
                attainable.ints[query] = self.may_lack_answer if isnan(lows.doubles[query]) else overlaps

    def attainable_for(self, query: Size) -> tuple[float, float]:
        """Return a ready query's lowest and highest attainable mean, or (inf, -inf) if it can have none."""
        self.find_range(self.ties.found.counts.checked(query))
        return self.low, self.high

    @cfunc
    @nogil
    @exceptval(check=False)
    def find_range(self, query: Size) -> void:
        """Make that query the one in hand, and set `low`, `high`, `may_lack_answer` and `has_choice`."""
        self.low, self.high = INFINITY, -INFINITY
        self.may_lack_answer = self.has_choice = False
        for scenario in range(WITHOUT_TIE_SET, WITH_TIE_SET + 1):
            if not self.voters.load(self.ties, query, scenario):
                continue
            if self.voters.certain_count + self.voters.max_tied == 0:
                self.may_lack_answer = True
                continue
            self.low = min(self.low, self.lowest_mean(query, 1))
            lowest_target = self.extremes.doubles[0] if self.voters.max_tied else 0.0
            self.high = max(self.high, -self.lowest_mean(query, -1))
            if self.voters.max_tied and self.voters.tied_high > 0:
                varies: bint = lowest_target != -self.extremes.doubles[0]
                self.has_choice = varies and self.voters.min_tied < self.ties.boundaries[query].tied_rows

    @cfunc
    @nogil
    @exceptval(check=False)
    def collect_extremes(self, query: Size, sign: double) -> void:
        """Put the tie set's `voters.max_tied` lowest signed targets at the start of `extremes`, ascending.

        Each group adds at most that many, and from twice that many on only the lowest are kept. So
        `extremes` never holds more than three times that many.
        """
        boundary, max_tied = self.ties.boundaries + query, self.voters.max_tied
        groups, starts = self.ties.tied_groups.ints, self.ties.groups.starts.ints
        extremes, ascending = self.extremes.doubles, self.group_targets.ascending.doubles
        count: Size = 0
        ceiling: double = INFINITY  # enough targets are known up to this, so no other can matter
        for position in range(boundary.start, boundary.end):
            start, end = starts[groups[position]], starts[groups[position] + 1]
            for at in range(min(end - start, max_tied)):
                extremes[count] = sign * ascending[start + at if sign > 0 else end - 1 - at]
                count += extremes[count] < ceiling
            if count >= 2 * max_tied:
                self.reset_positions(count)
                select_pairs(extremes, self.positions.ints, count, max_tied - 1)
                count, ceiling = max_tied, extremes[max_tied - 1]
        self.reset_positions(count)
        sort_signed_pairs(extremes, self.positions.ints, count)

    @cfunc
    @nogil
    @exceptval(check=False)
    def reset_positions(self, count: Size) -> void:
        """Set the first `count` positions to 0, 1, 2 and so on, before a sort."""
        for at in range(count):
            self.positions.ints[at] = at

    @cfunc
    @nogil
    @exceptval(check=False)
    def lowest_mean(self, query: Size, sign: double) -> double:
        """Return a lower bound on the weighted mean of the signed targets, in the scenario in `voters`.

        Each round gives the targets up to the mean so far their highest weight, and the others their
        lowest, which is 0 for a tied row that need not vote. The mean falls until it is least (Dinkelbach's
        method).
        """
        certain_count: Size = self.voters.certain_count
        max_tied: Size = self.voters.max_tied
        if max_tied:
            self.collect_extremes(query, sign)
        mean: double = INFINITY
        mean_magnitude = 0.0
        for _ in range(MAX_ROUNDS):
            total = weight_sum = magnitude_sum = 0.0
            for at in range(certain_count + max_tied):
                if at < certain_count:
                    target = sign * self.targets.doubles[self.voters.rows.ints[at]]
                    weight = self.voters.highs.doubles[at] if target <= mean else self.voters.lows.doubles[at]
                else:
                    target = self.extremes.doubles[at - certain_count]
                    low_weight = self.voters.tied_low if at - certain_count < self.voters.min_tied else 0.0
                    weight = self.voters.tied_high if target <= mean else low_weight
                total += weight * target
                weight_sum += weight
                magnitude_sum += weight * fabs(target)
            if not total / weight_sum < mean:
                break
            mean, mean_magnitude = total / weight_sum, magnitude_sum / weight_sum
        # Allow for what another program's plain sum can lose.
        return mean - (certain_count + max_tied + 2) * 2.0**-52 * mean_magnitude
