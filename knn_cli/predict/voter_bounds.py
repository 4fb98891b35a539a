"""Who may vote for a query, and with what range of weights, once ties and rounding are allowed for.

core/boundary_ties.py defines the terms.
"""

from __future__ import annotations

from cython import Py_ssize_t as Size, bint, declare, double, int as int32
from cython.cimports.knn_cli.core.boundary_ties import CERTAIN, BoundaryTies
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.predict.voter_bounds import WITH_TIE_SET
from cython.cimports.knn_cli.predict.weights import GAUSSIAN, UNIFORM, Weighting
from cython.cimports.libc.float import DBL_EPSILON
from cython.cimports.libc.math import INFINITY

# The relative error of a Gaussian weight is its exponent times the exponent's own relative error. Past an
# exponent of 745 the weight underflows, so this many roundings cover every case.
GAUSSIAN_ROUNDINGS = declare(double, 3000)
MIN_DIVISOR = declare(double, 1e-100)  # keeps sums of weights times targets finite


class VoterBounds:
    """The voters of one query at a time, each with a lowest and a highest weight. `load` chooses the query.

    It is a kernel's scratch space: all but its weighting and its buffers belong to the query last loaded.

    All the certain neighbours vote, and so do from `min_tied` to `max_tied` rows of the tie set. `max_k` is
    the most neighbours that any query has.
    """

    def __init__(self, weighting: Weighting, max_k: Size) -> None:
        self.weighting = weighting
        self.rows = Buffer(b"i", max_k)
        self.lows = Buffer(b"d", max_k)
        self.highs = Buffer(b"d", max_k)

    def load(self, ties: BoundaryTies, query: Size, scenario: int32) -> bint:
        """Work out the bounds for a ready query in that scenario. Return False if the scenario is impossible.

        The scenarios are kept apart because the width of Gaussian weights may be the farthest voter's
        distance, which depends on whether the tie set votes.
        """
        boundary, first = ties.boundaries + query, ties.found.starts.longs[query]
        last_near: double  # bounds on the farthest voter's reduced distance
        last_far: double
        if scenario == WITH_TIE_SET:
            if boundary.max_remaining_slots == 0:
                return False
            self.min_tied = max(boundary.min_remaining_slots, 1)
            self.max_tied = boundary.max_remaining_slots
            self.nearest = boundary.far
            last_near, last_far = boundary.near, boundary.far
        else:
            if boundary.min_remaining_slots > 0:
                return False
            self.min_tied = self.max_tied = 0
            self.nearest = INFINITY
            last_near = last_far = 0

        # `lows` and `highs` hold distances at first, as no weight is known until all voters have been seen.
        self.certain_count = 0
        for slot in range(first, first + ties.found.counts.ints[query]):
            if ties.marks.chars[slot] & CERTAIN:
                near, far = ties.nears.doubles[slot], ties.fars.doubles[slot]
                self.rows.ints[self.certain_count] = ties.found.rows.ints[slot]
                self.lows.doubles[self.certain_count], self.highs.doubles[self.certain_count] = far, near
                self.nearest = min(self.nearest, far)
                last_near, last_far = max(last_near, near), max(last_far, far)
                self.certain_count += 1
        self.min_width, self.max_width = self.weighting.width(last_near), self.weighting.width(last_far)
        weight_roundings: double = GAUSSIAN_ROUNDINGS if self.weighting.kind == GAUSSIAN else 8
        roundings: double = self.certain_count + self.max_tied + weight_roundings
        self.tolerance = 0 if self.weighting.kind == UNIFORM else roundings * DBL_EPSILON
        for at in range(self.certain_count):
            self.lows.doubles[at] = self.lowest_weight(self.lows.doubles[at])
            self.highs.doubles[at] = self.highest_weight(self.highs.doubles[at])
        if scenario == WITH_TIE_SET:
            self.tied_low = self.lowest_weight(boundary.far)
            self.tied_high = self.highest_weight(boundary.near)
        return True

    def lowest_weight(self, far: double) -> double:
        """Return a lower bound on the weight of a voter whose reduced distance is at most `far`."""
        return self.weighting.weight(far, self.nearest, self.min_width) * (1 - self.tolerance)

    def highest_weight(self, near: double) -> double:
        """Return an upper bound on the weight of a voter whose reduced distance is at least `near`."""
        if self.weighting.kind == GAUSSIAN and near < self.nearest:
            # It may outweigh `nearest`, which `weight` cannot express, so invert the reverse ratio.
            ratio: double = self.weighting.weight(self.nearest, near, self.min_width)
            return (1 + self.tolerance) / max(ratio, MIN_DIVISOR)
        return self.weighting.weight(near, self.nearest, self.max_width) * (1 + self.tolerance)
