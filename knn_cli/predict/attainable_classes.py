"""Every class that some valid way of breaking ties, or of rounding, could elect.

core/boundary_ties.py defines the terms.
"""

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
from cython.cimports.knn_cli.predict.tie_sets import ClassCounts, GroupClasses
from cython.cimports.knn_cli.predict.voter_bounds import WITH_TIE_SET, WITHOUT_TIE_SET, VoterBounds
from cython.cimports.knn_cli.predict.weights import Weighting

from knn_cli.core.dataset import Labels


@final
@cclass
class AttainableClasses:
    """Finds the classes that could win, for the ready queries of one step of a tie search.

    Class -1 stands for no answer, which is attainable if the radius may leave a query without neighbours.
    """

    ties: BoundaryTies
    group_classes: GroupClasses
    classes: Buffer  # of each row
    # Scratch state for the query in hand.
    voters: VoterBounds
    lows: Buffer  # for each class, the lowest total weight of its certain neighbours
    highs: Buffer  # and the highest
    tied: ClassCounts  # the rows of each class in the tie set
    winners: ClassCounts  # 1 for each attainable class
    may_lack_answer: bint

    def __init__(
        self, ties: BoundaryTies, group_classes: GroupClasses, labels: Labels, weighting: Weighting
    ) -> None:
        self.ties = ties
        self.group_classes = group_classes
        self.classes = labels.values
        self.voters = VoterBounds(weighting, ties.found.max_k)
        class_count = len(labels.names)
        self.lows = Buffer.zeros(b"d", class_count)
        self.highs = Buffer.zeros(b"d", class_count)
        self.tied = ClassCounts(class_count)
        self.winners = ClassCounts(class_count)

    def mark_ties(self, ours: Buffer, has_other: Buffer) -> None:
        """Set has_other[q], for each ready query q, to whether a class other than ours[q] is attainable."""
        with nogil:
            for at in range(self.ties.ready.size):
                query = self.ties.ready.ints[at]
                self.find_winners(query)
                answers = self.winners.size + self.may_lack_answer
                has_other.ints[query] = answers > self.is_attainable(ours.ints[query])

    def mark_attainable(self, claims: Buffer, attainable: Buffer) -> None:
        """Set attainable[q], for each ready query q, to whether the class claims[q] could win.

        A claim below -1 stands for an unknown class, which never can.
        """
        with nogil:
            for at in range(self.ties.ready.size):
                query = self.ties.ready.ints[at]
                self.find_winners(query)
                attainable.ints[query] = self.is_attainable(claims.ints[query])

    def attainable_for(self, query: Size) -> list[int]:
        """Return a ready query's attainable classes, ascending."""
        self.find_winners(self.ties.found.counts.checked(query))
        winners = sorted(self.winners.present.part(0, self.winners.size).view())
        return [-1, *winners] if self.may_lack_answer else winners

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def is_attainable(self, class_index: int32) -> bint:
        """Return whether that class, or no answer for -1, is attainable for the query in hand."""
        if class_index == -1:
            return self.may_lack_answer
        return class_index >= 0 and self.winners.counts.ints[class_index] > 0

    @cfunc
    @nogil
    @exceptval(check=False)
    def find_winners(self, query: Size) -> void:
        """Make that query the one in hand, and set `winners` and `may_lack_answer` for it."""
        self.winners.clear()
        self.may_lack_answer = False
        if self.voters.load(self.ties, query, WITHOUT_TIE_SET):
            self.may_lack_answer = self.voters.certain_count == 0
            self.add_winners()
        if self.voters.load(self.ties, query, WITH_TIE_SET):
            self.group_classes.count_tie_set(self.ties, query, self.tied)
            self.add_winners()
            self.tied.clear()

    @cfunc
    @nogil
    @exceptval(check=False)
    def add_winners(self) -> void:
        """Add to `winners` each class that can come first, or tie for first, in the scenario in `voters`."""
        certain_count, rows, classes = self.voters.certain_count, self.voters.rows.ints, self.classes.ints
        lows, highs, strongest = self.lows.doubles, self.highs.doubles, 0.0
        for at in range(certain_count):
            class_index = classes[rows[at]]
            lows[class_index] += self.voters.lows.doubles[at]
            highs[class_index] += self.voters.highs.doubles[at]
            strongest = max(strongest, lows[class_index])
        for at in range(certain_count + self.tied.size):
            if at < certain_count:
                class_index = classes[rows[at]]
            else:
                class_index = self.tied.present.ints[at - certain_count]
            # A class does best if its own tied rows fill the remaining slots first, and its voters all have
            # their highest weights. The other classes, at their lowest, must then stay beneath it.
            own_rows = min(self.tied.counts.ints[class_index], self.voters.max_tied)
            ceiling = highs[class_index] + (own_rows * self.voters.tied_high if own_rows else 0.0)
            if (
                ceiling >= strongest
                and not self.winners.counts.ints[class_index]
                and self.can_fill_slots_under(ceiling)
            ):
                self.winners.add(class_index, 1)
        for at in range(certain_count):
            lows[classes[rows[at]]] = highs[classes[rows[at]]] = 0

    @cfunc
    @nogil
    @exceptval(check=False)
    def can_fill_slots_under(self, ceiling: double) -> bint:
        """Return whether the tie set can fill the slots that it must, with no class above `ceiling`."""
        unfilled = self.voters.min_tied
        for at in range(self.tied.size):
            if unfilled <= 0:
                break
            class_index = self.tied.present.ints[at]
            headroom, rows = ceiling - self.lows.doubles[class_index], self.tied.counts.ints[class_index]
            if headroom >= rows * self.voters.tied_low:
                unfilled -= rows
            else:
                unfilled -= cast(Size, headroom / self.voters.tied_low)
        return unfilled <= 0
