"""Every class that some valid way of breaking ties, or of rounding, could elect."""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    bint,
    cast,
    cclass,
    cfunc,
    double,
    exceptval,
    final,
    inline,
    int as int32,
    nogil,
    void,
)
from cython.cimports.knn_cli.core.boundary_ties import BoundaryTies
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.predict.tie_sets import ClassCounts, GroupClasses
from cython.cimports.knn_cli.predict.voter_bounds import WITH_BAND, WITHOUT_BAND, VoterBounds
from cython.cimports.knn_cli.predict.weights import Weighting

from knn_cli.core.dataset import Labels


@final
@cclass
class AttainableClasses:
    """For one batch. Class -1 stands for no answer."""

    classes: Buffer
    seating: VoterBounds
    cuts: BoundaryTies
    bands: GroupClasses
    # By class, for the query in hand.
    lows: Buffer
    highs: Buffer
    offered: ClassCounts
    winners: ClassCounts
    may_lack_answer: bint

    def __init__(self, found: Neighbours, labels: Labels, weighting: Weighting) -> None:
        self.classes, self.seating = labels.values, VoterBounds(weighting, found.max_k)
        count = len(labels.names)
        self.lows, self.highs = Buffer.zeros(b"d", count), Buffer.zeros(b"d", count)
        self.offered, self.winners = ClassCounts(count), ClassCounts(count)

    def use(self, cuts: BoundaryTies, bands: GroupClasses | None) -> None:
        self.cuts, self.bands = cuts, bands  # type: ignore[assignment]

    def mark_ties(self, ours: Buffer, ties: Buffer) -> None:
        """For each ready query, whether an answer other than ours is attainable."""
        with nogil:
            for at in range(self.cuts.ready.size):
                query = self.cuts.ready.ints[at]
                self.find(query)
                ties.ints[query] = self.winners.size + self.may_lack_answer > self.wins(ours.ints[query])

    def mark_attainable(self, claims: Buffer, attainable: Buffer) -> None:
        with nogil:
            for at in range(self.cuts.ready.size):
                query = self.cuts.ready.ints[at]
                self.find(query)
                attainable.ints[query] = self.wins(claims.ints[query])

    def listed(self, query: Size) -> list[int]:
        self.find(self.cuts.found.counts.checked(query))
        return [-1] * self.may_lack_answer + sorted(self.winners.present.part(0, self.winners.size).view())

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def wins(self, voted: int32) -> bint:
        return self.may_lack_answer if voted == -1 else voted >= 0 and self.winners.counts.ints[voted] > 0

    @cfunc
    @nogil
    @exceptval(check=False)
    def find(self, query: Size) -> void:
        self.winners.clear()
        self.may_lack_answer = False
        if self.seating.arrange(self.cuts, query, WITHOUT_BAND):
            self.may_lack_answer = self.seating.sure == 0
            self.add_winners()
        if self.seating.arrange(self.cuts, query, WITH_BAND):
            self.bands.count_band(self.cuts, query, self.offered)
            self.add_winners()
            self.offered.clear()

    @cfunc
    @nogil
    @exceptval(check=False)
    def add_winners(self) -> void:
        sure, rows, classes = self.seating.sure, self.seating.rows.ints, self.classes.ints
        lows, highs, strongest = self.lows.doubles, self.highs.doubles, 0.0
        for at in range(sure):
            voted = classes[rows[at]]
            lows[voted] += self.seating.lows.doubles[at]
            highs[voted] += self.seating.highs.doubles[at]
            strongest = max(strongest, lows[voted])
        for at in range(sure + self.offered.size):
            voted = classes[rows[at]] if at < sure else self.offered.present.ints[at - sure]
            # A class does best by seating all its own tied rows; the others must then fit beneath it.
            own = min(self.offered.counts.ints[voted], self.seating.most)
            ceiling = highs[voted] + (own * self.seating.band_high if own else 0.0)
            if ceiling >= strongest and not self.winners.counts.ints[voted] and self.band_fits_under(ceiling):
                self.winners.add(voted, 1)
        for at in range(sure):
            lows[classes[rows[at]]] = highs[classes[rows[at]]] = 0

    @cfunc
    @nogil
    @exceptval(check=False)
    def band_fits_under(self, ceiling: double) -> bint:
        """Whether the seats that must go to the band can, with no class rising above `ceiling`."""
        unseated = self.seating.least
        for at in range(self.offered.size):
            if unseated <= 0:
                break
            voted = self.offered.present.ints[at]
            room, offered = ceiling - self.lows.doubles[voted], self.offered.counts.ints[voted]
            unseated -= (
                offered
                if room >= offered * self.seating.band_low
                else cast(Size, room / self.seating.band_low)
            )
        return unseated <= 0
