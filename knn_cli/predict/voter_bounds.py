"""Who may vote for a query, and between which weights, once ties and rounding are allowed for."""

from __future__ import annotations

from cython import Py_ssize_t as Size, bint, declare, double, int as int32
from cython.cimports.knn_cli.core.boundary_ties import SURE, BoundaryTies
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.predict.voter_bounds import WITH_BAND
from cython.cimports.knn_cli.predict.weights import GAUSSIAN, UNIFORM, Weighting
from cython.cimports.libc.float import DBL_EPSILON
from cython.cimports.libc.math import INFINITY

# A Gaussian weight is off by its exponent times the exponent's rounding, and underflows past 745.
GAUSSIAN_ROUNDINGS = declare(double, 3000)
LIGHTEST_DIVISOR = declare(double, 1e-100)  # keeps sums of weights times targets finite


class VoterBounds:
    """The first `sure` of `rows` vote, each between its low and its high weight.

    So do from `least` to `most` rows of the band, between `band_low` and `band_high`.
    """

    def __init__(self, weighting: Weighting, most_neighbours: Size) -> None:
        self.weighting = weighting
        self.rows = Buffer(b"i", most_neighbours)
        self.lows = Buffer(b"d", most_neighbours)
        self.highs = Buffer(b"d", most_neighbours)

    def arrange(self, cuts: BoundaryTies, query: Size, scenario: int32) -> bint:
        """False if that cannot be. The scenarios are apart because a Gaussian's width may follow the band."""
        cut, first = cuts.cuts + query, cuts.found.starts.longs[query]
        seated: Size = 1 if scenario == WITH_BAND else 0
        if (cut.most_seats == 0) if seated else (cut.least_seats > 0):
            return False
        self.least, self.most = max(cut.least_seats, seated), cut.most_seats * seated
        self.nearest = cut.far if seated else INFINITY
        last_near, last_far = cut.near * seated, cut.far * seated
        self.sure = 0
        for slot in range(first, first + cuts.found.counts.ints[query]):
            if cuts.marks.chars[slot] & SURE:
                near, far = cuts.nears.doubles[slot], cuts.fars.doubles[slot]
                self.rows.ints[self.sure] = cuts.found.rows.ints[slot]
                self.lows.doubles[self.sure], self.highs.doubles[self.sure] = far, near
                self.nearest, last_near, last_far = (
                    min(self.nearest, far),
                    max(last_near, near),
                    max(last_far, far),
                )
                self.sure += 1
        self.narrow, self.wide = self.weighting.width(last_near), self.weighting.width(last_far)
        roundings: double = (
            self.sure + self.most + (GAUSSIAN_ROUNDINGS if self.weighting.kind == GAUSSIAN else 8)
        )
        self.tolerance = 0 if self.weighting.kind == UNIFORM else roundings * DBL_EPSILON
        for at in range(self.sure):
            self.lows.doubles[at] = self.lightest(self.lows.doubles[at])
            self.highs.doubles[at] = self.heaviest(self.highs.doubles[at])
        if seated:
            self.band_low, self.band_high = self.lightest(cut.far), self.heaviest(cut.near)
        return True

    def lightest(self, far: double) -> double:
        return self.weighting.weight(far, self.nearest, self.narrow) * (1 - self.tolerance)

    def heaviest(self, near: double) -> double:
        if self.weighting.kind == GAUSSIAN and near < self.nearest:
            return (1 + self.tolerance) / max(
                self.weighting.weight(self.nearest, near, self.narrow), LIGHTEST_DIVISOR
            )
        return self.weighting.weight(near, self.nearest, self.wide) * (1 + self.tolerance)
