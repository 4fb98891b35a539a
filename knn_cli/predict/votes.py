"""The vote among a query's neighbours. If tallies are equal within rounding, the smallest class wins.

core/boundary_ties.py defines the terms for ties in distance.
"""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    address,
    bint,
    cast,
    cclass,
    cfunc,
    declare,
    double,
    exceptval,
    final,
    inline,
    int as int32,
    longlong,
    nogil,
    p_double,
    p_int,
    void,
)
from cython.cimports.knn_cli.core.boundary_ties import BoundaryTies, TiedRun
from cython.cimports.knn_cli.core.buffer import AHEAD, Buffer
from cython.cimports.knn_cli.core.intrinsics import prefetch
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.core.sorting import sort_signed_pairs
from cython.cimports.knn_cli.predict.tie_sets import ClassCounts, GroupClasses
from cython.cimports.knn_cli.predict.weights import GAUSSIAN, UNIFORM, Weighting
from cython.cimports.libc.float import DBL_EPSILON
from cython.cimports.libc.math import fabs

from knn_cli.core.dataset import Labels
from knn_cli.core.result import Votes

# Tallies within this share of each other are recounted. It exceeds any rounding.
CLOSE = declare(double, 1e-6)


@final
@cclass
class VoteCounter:
    """Counts a batch's votes for each of the ascending `ks`, adding neighbours as k grows.

    The class that wins for query q and ks[i] is written to predictions[q * len(ks) + i]. It is -1 without a
    neighbour. With `keeps_votes`, the tallies for the last k are kept too, in `votes`.
    """

    predictions = declare(Buffer, visibility="readonly")
    found: Neighbours
    weighting: Weighting
    classes: Buffer  # of each row
    ks: Buffer
    # The buffers of `votes`, and keys by which to sort classes. They are empty unless the votes are kept.
    keeps_votes: bint
    vote_starts: Buffer
    vote_counts: Buffer
    vote_classes: Buffer
    vote_weights: Buffer
    keys: Buffer
    # The rest is scratch state for the query in hand, whose first `used` neighbours have been counted.
    rows: p_int
    distances: p_double
    used: Size
    tallies: Buffer  # for each class, the weight of its votes; all zero between queries
    weights: Buffer  # for each rank
    width: double  # of Gaussian weights
    leader: int32  # the class that wins among those neighbours
    # The rows that share the remaining slots. Each has `share` of a vote, which is 0 if no row shares.
    sharing: ClassCounts
    share: double
    shared_distance: double
    padding = declare("char[128]")  # keeps the next object, another thread's, off our cache lines

    def __init__(
        self, found: Neighbours, labels: Labels, weighting: Weighting, ks: Buffer, *, keeps_votes: bint
    ) -> None:
        class_count = len(labels.names)
        self.found = found
        self.classes = labels.values
        self.weighting = weighting
        self.ks = ks
        self.predictions = Buffer(b"i", found.size * ks.size)
        self.tallies = Buffer.zeros(b"d", class_count)
        self.weights = Buffer(b"d", found.max_k)
        self.sharing = ClassCounts(class_count)
        self.keeps_votes = keeps_votes
        self.vote_starts = Buffer(b"l", found.size if keeps_votes else 0)
        self.vote_counts = Buffer(b"i", self.vote_starts.size)
        self.vote_classes = Buffer(b"i")
        self.vote_weights = Buffer(b"d")
        self.keys = Buffer(b"d", class_count if keeps_votes else 0)

    @property
    def votes(self) -> Votes | None:
        """Each query's tallies for the last k, or None unless they are kept."""
        if not self.keeps_votes:
            return None
        return Votes(self.vote_starts, self.vote_counts, self.vote_classes, self.vote_weights)

    @cfunc
    def reserve_votes(self, count: Size) -> None:
        """Allocate space for so many more entries of `votes`, as `record` cannot without the GIL."""
        if self.keeps_votes:
            self.vote_classes.reserve(self.vote_classes.size + count)
            self.vote_weights.reserve(self.vote_classes.size + count)

    def predict(self) -> None:
        """Write every query's winners, from its neighbours as they are listed: the earlier row wins a tie."""
        self.reserve_votes(self.found.rows.size)
        with nogil:
            for query in range(self.found.size):
                self.start_query(query)
                for at in range(self.ks.size):
                    end: Size = min(self.ks.ints[at], self.found.counts.ints[query])
                    self.count(end, end)
                    self.predictions.ints[query * self.ks.size + at] = self.leader
                if self.keeps_votes:
                    self.record(query)
                self.clear()

    def predict_sharing(self, ties: BoundaryTies, group_classes: GroupClasses) -> None:
        """Write the ready queries' winners. Rows tied at the k-th distance share the remaining slots."""
        max_votes: Size = 0
        for at in range(ties.ready.size):
            query = ties.ready.ints[at]
            max_votes += min(
                self.found.counts.ints[query] + ties.boundaries[query].tied_rows, self.tallies.size
            )
        self.reserve_votes(max_votes)
        with nogil:
            for at in range(ties.ready.size):
                query = ties.ready.ints[at]
                self.start_query(query)
                self.count_sharing(ties, group_classes, query)
                if self.keeps_votes:
                    self.record(query)
                self.clear()
                self.sharing.clear()
                self.share = 0

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def start_query(self, query: Size) -> void:
        """Make that query the one in hand. The tallies must be clear."""
        self.rows = self.found.rows.ints + self.found.starts.longs[query]
        self.distances = self.found.distances.doubles + self.found.starts.longs[query]

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def clear(self) -> void:
        """Take back the votes of the `used` neighbours, which leaves every tally at 0."""
        for rank in range(self.used):
            self.tallies.doubles[self.classes.ints[self.rows[rank]]] = 0
        self.used = 0

    @cfunc
    @nogil
    @exceptval(check=False)
    def count(self, end: Size, k: Size) -> void:
        """Add the votes of the ranks from `used` up to `end`, weighted as for k neighbours, and set `leader`.

        Only a class that has just gained can overtake the leader, so no other is looked at.
        """
        rows, classes, tallies = self.rows, self.classes.ints, self.tallies.doubles
        if self.weighting.follows_k:
            self.clear()
        leader: int32 = self.leader
        if not self.used:
            leader = classes[rows[0]] if end else -1
        if self.weighting.kind == UNIFORM:
            # A standing is (votes << 32) - class. Its maximum needs no branch, and is that of the smallest
            # class with the most votes. The low 32 bits of its negative give the class back.
            standing: longlong = (cast(longlong, tallies[leader]) << 32) - leader if end else 1
            for rank in range(self.used, end):
                prefetch(classes + rows[rank + AHEAD])
                class_index = classes[rows[rank]]
                tallies[class_index] += 1
                standing = max(standing, (cast(longlong, tallies[class_index]) << 32) - class_index)
            self.leader, self.used = cast(int32, -standing), end
            return
        start, weights = self.used, self.weights.doubles
        self.width = self.weighting.width(self.distances[k - 1]) if k else 0.0
        self.weighting.fill(
            self.distances + start, end - start, self.distances[0], self.width, weights + start
        )
        strongest = tallies[leader] if end else 0.0
        for rank in range(start, end):
            prefetch(classes + rows[rank + AHEAD])
            class_index = classes[rows[rank]]
            # From here on, weights[rank] is the tally that its class had reached with this vote.
            weights[rank] = tallies[class_index] = tallies[class_index] + weights[rank]
            strongest = max(strongest, weights[rank])
        self.used = end
        for rank in range(start, end):
            if weights[rank] >= strongest * (1 - CLOSE):
                leader = self.winner(classes[rows[rank]], leader)
        self.leader = leader

    @cfunc
    @nogil
    @exceptval(check=False)
    def count_sharing(self, ties: BoundaryTies, group_classes: GroupClasses, query: Size) -> void:
        """Write the winner of the query in hand for each k, with tied rows sharing the remaining slots."""
        run = declare(TiedRun)
        counted_from: Size = -1  # the first rank of the run that `sharing` holds
        for at in range(self.ks.size):
            k: Size = min(self.ks.ints[at], self.found.counts.ints[query])
            is_tied: bint = k > 0 and ties.run_across(query, k, address(run))
            self.share = 0
            if is_tied and run.start < self.used:
                self.clear()
            self.count(run.start if is_tied else k, k)
            winner = self.leader
            if is_tied:
                if run.start != counted_from:
                    counted_from = run.start
                    self.sharing.clear()
                    if run.is_tie_set:
                        group_classes.count_tie_set(ties, query, self.sharing)
                    else:
                        for rank in range(run.start, run.end):
                            self.sharing.add(self.classes.ints[self.rows[rank]], 1)
                rows = ties.boundaries[query].tied_rows if run.is_tie_set else run.end - run.start
                self.share = cast(double, k - run.start) / rows
                self.shared_distance = self.distances[k - 1]
                for position in range(self.sharing.size):
                    class_index = self.sharing.present.ints[position]
                    if self.sharing.counts.ints[class_index]:
                        winner = class_index if winner < 0 else self.winner(class_index, winner)
            self.predictions.ints[query * self.ks.size + at] = winner

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def shared_weight(self, rows: Size, nearest: double) -> double:
        """Return the weight of so many sharing rows together. `nearest` is as in `Weighting.weight`."""
        return rows * self.share * self.weighting.weight(self.shared_distance, nearest, self.width)

    @cfunc
    @nogil
    @exceptval(check=False)
    def winner(self, first: int32, second: int32) -> int32:
        """Return whichever class has more weight, shared votes included, or the smaller one if they tie."""
        if first == second:
            return first
        sharing_lead: Size = (
            self.sharing.counts.ints[first] - self.sharing.counts.ints[second] if self.share else 0
        )
        shared = self.shared_weight(sharing_lead, self.distances[0]) if sharing_lead else 0.0
        lead = self.tallies.doubles[first] - self.tallies.doubles[second] + shared
        if fabs(lead) <= CLOSE * (self.tallies.doubles[second] + fabs(shared)):
            lead = self.recount(first, second, sharing_lead)
        return first if lead > 0 or (lead == 0 and first < second) else second

    @cfunc
    @nogil
    @exceptval(check=False)
    def recount(self, first: int32, second: int32, sharing_lead: Size) -> double:
        """Return the first class's lead over the second, or 0 if within rounding. Only its sign is of use.

        Votes for the two classes at the same distance cancel exactly and are left out, as they would drown
        the small ones. `sharing_lead` is how many more sharing rows the first class has.
        """
        gains = losses = 0.0
        nearest = self.distances[0]
        net: Size = 0  # the first class's voters less the second's, at the distance in hand
        for rank in range(self.used + 1):  # the last round is for the sharing rows
            is_shared: bint = rank == self.used
            if is_shared:
                net = sharing_lead
            else:
                class_index = self.classes.ints[self.rows[rank]]
                net += cast(int32, class_index == first) - cast(int32, class_index == second)
            if net and (rank + 1 >= self.used or self.distances[rank + 1] != self.distances[rank]):
                distance = self.shared_distance if is_shared else self.distances[rank]
                if self.weighting.kind == GAUSSIAN and gains + losses == 0:
                    nearest = distance  # weigh against the first votes that count, so they cannot underflow
                if is_shared:
                    weight = self.shared_weight(1, nearest)
                else:
                    weight = self.weighting.weight(distance, nearest, self.width)
                gains += max(net, 0) * weight
                losses += max(-net, 0) * weight
                net = 0
        return 0.0 if fabs(gains - losses) <= (self.used + 8) * DBL_EPSILON * gains else gains - losses

    @cfunc
    @nogil
    @exceptval(check=False)
    def record(self, query: Size) -> void:
        """Append the tallies of the query in hand to `votes`. This spoils them, so `clear` must follow.

        Classes come in the order of their nearest voters, and then those that only share, ascending.
        """
        sharing_classes: Size = self.sharing.size if self.share else 0
        for at in range(sharing_classes):
            self.keys.doubles[at] = self.sharing.present.ints[at]
        if sharing_classes:
            sort_signed_pairs(self.keys.doubles, self.sharing.present.ints, sharing_classes)
        scale = (
            self.weighting.display_scale(self.distances[0], self.width)
            if self.used + sharing_classes
            else 1.0
        )
        start = end = self.vote_classes.size
        for rank in range(self.used + sharing_classes):
            is_certain: bint = rank < self.used
            if is_certain:
                class_index = self.classes.ints[self.rows[rank]]
            else:
                class_index = self.sharing.present.ints[rank - self.used]
            rows: Size = self.sharing.counts.ints[class_index] if sharing_classes else 0
            if self.tallies.doubles[class_index] >= 0 and (is_certain or rows):
                shared = self.shared_weight(rows, self.distances[0]) if rows else 0.0
                self.vote_classes.ints[end] = class_index
                self.vote_weights.doubles[end] = (self.tallies.doubles[class_index] + shared) * scale
                self.tallies.doubles[class_index] = -1 if is_certain else 0  # -1 marks it as recorded
                end += 1
        self.vote_classes.size = self.vote_weights.size = end
        self.vote_starts.longs[query], self.vote_counts.ints[query] = start, end - start
