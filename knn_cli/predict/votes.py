"""The vote among a query's neighbours. Votes equal within rounding go to the smallest class number."""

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

CLOSE = declare(double, 1e-6)  # tallies nearer than this share are recounted; above any rounding


@final
@cclass
class VoteCounter:
    """Counts a batch's votes for each of the ascending `ks`, adding neighbours as k grows.

    `predictions` has a class for each query and k, or -1 where there is no neighbour.
    """

    predictions = declare(Buffer, visibility="readonly")
    votes = declare(object, visibility="readonly")  # those for the last k; None unless they are kept
    found: Neighbours
    weighting: Weighting
    classes: Buffer
    ks: Buffer
    tallies: Buffer  # by class; all zero between queries
    weights: Buffer
    # The votes, if they are kept, and keys by which to sort classes.
    vote_starts: Buffer
    vote_counts: Buffer
    vote_classes: Buffer
    vote_weights: Buffer
    keys: Buffer
    # The query in hand: its first `used` neighbours are counted.
    rows: p_int
    distances: p_double
    used: Size
    width: double
    leader: int32
    # The rows that share its last places, each with that part of a vote at that distance.
    bands: GroupClasses
    sharing: ClassCounts
    part: double
    shared_distance: double
    padding = declare("char[128]")  # keeps the next object, another thread's, off our cache lines

    def __init__(
        self, found: Neighbours, labels: Labels, weighting: Weighting, ks: Buffer, keeps_votes: bint
    ) -> None:
        self.found, self.classes, self.weighting, self.ks = found, labels.values, weighting, ks
        self.tallies = Buffer.zeros(b"d", len(labels.names))
        self.weights = Buffer(b"d", found.max_k)
        self.predictions = Buffer(b"i", found.size * ks.size)
        if keeps_votes:
            self.vote_starts, self.vote_counts = Buffer(b"l", found.size), Buffer(b"i", found.size)
            self.vote_classes, self.vote_weights = Buffer(b"i"), Buffer(b"d")
            self.keys = Buffer(b"d", self.tallies.size)
            self.votes = Votes(self.vote_starts, self.vote_counts, self.vote_classes, self.vote_weights)

    @cfunc
    def make_room(self, votes: Size) -> None:
        if self.vote_classes is not None:
            self.vote_classes.reserve(self.vote_classes.size + votes)
            self.vote_weights.reserve(self.vote_classes.size + votes)

    def predict(self) -> None:
        """The earlier row wins a tie in distance."""
        self.make_room(self.found.rows.size)
        with nogil:
            for query in range(self.found.size):
                self.take_up(query)
                for at in range(self.ks.size):
                    end: Size = min(self.ks.ints[at], self.found.counts.ints[query])
                    self.count(end, end)
                    self.predictions.ints[query * self.ks.size + at] = self.leader
                if self.vote_classes is not None:
                    self.record(query)
                self.clear()

    def predict_sharing(self, cuts: BoundaryTies, bands: GroupClasses | None) -> None:
        """For the ready queries. Rows tied at the k-th distance share the places left."""
        room: Size = 0
        for ready in range(cuts.ready.size):
            query = cuts.ready.ints[ready]
            room += min(self.found.counts.ints[query] + cuts.cuts[query].rows, self.tallies.size)
        self.make_room(room)
        if self.sharing is None:
            self.sharing = ClassCounts(self.tallies.size)
        self.bands = cast(GroupClasses, bands)
        with nogil:
            for ready in range(cuts.ready.size):
                query = cuts.ready.ints[ready]
                self.take_up(query)
                self.share(cuts, query)
                if self.vote_classes is not None:
                    self.record(query)
                self.clear()
                self.sharing.clear()
                self.part = 0

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def take_up(self, query: Size) -> void:
        self.rows = self.found.rows.ints + self.found.starts.longs[query]
        self.distances = self.found.distances.doubles + self.found.starts.longs[query]

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def clear(self) -> void:
        for rank in range(self.used):
            self.tallies.doubles[self.classes.ints[self.rows[rank]]] = 0
        self.used = 0

    @cfunc
    @nogil
    @exceptval(check=False)
    def count(self, end: Size, k: Size) -> void:
        """Adds the votes up to rank `end`, of k. Only a class that has gained can overtake the leader."""
        rows, classes, tallies = self.rows, self.classes.ints, self.tallies.doubles
        if self.weighting.follows_k:
            self.clear()
        leader = self.leader if self.used else classes[rows[0]] if end else -1
        if self.weighting.kind == UNIFORM:
            # Most votes, then smallest class, as one number whose maximum needs no branch.
            standing: longlong = (cast(longlong, tallies[leader]) << 32) - leader if end else 1
            for rank in range(self.used, end):
                prefetch(classes + rows[rank + AHEAD])
                voted = classes[rows[rank]]
                tallies[voted] += 1
                standing = max(standing, (cast(longlong, tallies[voted]) << 32) - voted)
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
            voted = classes[rows[rank]]
            weights[rank] = tallies[voted] = tallies[voted] + weights[rank]  # from here on, its class's tally
            strongest = max(strongest, weights[rank])
        self.used = end
        for rank in range(start, end):
            if weights[rank] >= strongest * (1 - CLOSE):
                leader = self.winner(classes[rows[rank]], leader)
        self.leader = leader

    @cfunc
    @nogil
    @exceptval(check=False)
    def share(self, cuts: BoundaryTies, query: Size) -> void:
        run = declare(TiedRun)
        counted_from: Size = -1  # the run that `sharing` holds
        for at in range(self.ks.size):
            k: Size = min(self.ks.ints[at], self.found.counts.ints[query])
            tied: bint = k > 0 and cuts.run_across(query, k, address(run))
            self.part = 0
            if tied and run.start < self.used:
                self.clear()
            self.count(run.start if tied else k, k)
            winner = self.leader
            if tied:
                if run.start != counted_from:
                    counted_from = run.start
                    self.sharing.clear()
                    if run.in_band:
                        self.bands.count_band(cuts, query, self.sharing)
                    for rank in range(run.start, 0 if run.in_band else run.end):
                        self.sharing.add(self.classes.ints[self.rows[rank]], 1)
                rows = cuts.cuts[query].rows if run.in_band else run.end - run.start
                self.part, self.shared_distance = cast(double, k - run.start) / rows, self.distances[k - 1]
                for member in range(self.sharing.size):
                    voted = self.sharing.present.ints[member]
                    if self.sharing.counts.ints[voted]:
                        winner = voted if winner < 0 else self.winner(voted, winner)
            self.predictions.ints[query * self.ks.size + at] = winner

    @inline
    @cfunc
    @nogil
    @exceptval(check=False)
    def shared_weight(self, rows: Size, nearest: double) -> double:
        return rows * self.part * self.weighting.weight(self.shared_distance, nearest, self.width)

    @cfunc
    @nogil
    @exceptval(check=False)
    def winner(self, first: int32, second: int32) -> int32:
        if first == second:
            return first
        sharers: Size = self.sharing.counts.ints[first] - self.sharing.counts.ints[second] if self.part else 0
        shared = self.shared_weight(sharers, self.distances[0]) if sharers else 0.0
        lead = self.tallies.doubles[first] - self.tallies.doubles[second] + shared
        if fabs(lead) <= CLOSE * (self.tallies.doubles[second] + fabs(shared)):
            lead = self.recount(first, second, sharers)
        return first if lead > 0 or (lead == 0 and first < second) else second

    @cfunc
    @nogil
    @exceptval(check=False)
    def recount(self, first: int32, second: int32, sharers: Size) -> double:
        """The first class's lead, without the votes that cancel, which would drown the small ones."""
        gains = losses = 0.0
        nearest = self.distances[0]
        net: Size = 0
        for rank in range(self.used + 1):
            shared: bint = rank == self.used
            if shared:
                net = sharers
            else:
                voted = self.classes.ints[self.rows[rank]]
                net += cast(int32, voted == first) - cast(int32, voted == second)
            if net and (rank + 1 >= self.used or self.distances[rank + 1] != self.distances[rank]):
                distance = self.shared_distance if shared else self.distances[rank]
                if self.weighting.kind == GAUSSIAN and gains + losses == 0:
                    nearest = distance
                weight = (
                    self.shared_weight(1, nearest)
                    if shared
                    else self.weighting.weight(distance, nearest, self.width)
                )
                gains += max(net, 0) * weight
                losses += max(-net, 0) * weight
                net = 0
        return 0.0 if fabs(gains - losses) <= (self.used + 8) * DBL_EPSILON * gains else gains - losses

    @cfunc
    @nogil
    @exceptval(check=False)
    def record(self, query: Size) -> void:
        """Classes come in the order of their nearest voters, and then those that only share, ascending."""
        sharers: Size = self.sharing.size if self.part else 0
        for at in range(sharers):
            self.keys.doubles[at] = self.sharing.present.ints[at]
        if sharers:
            sort_signed_pairs(self.keys.doubles, self.sharing.present.ints, sharers)
        unit = self.weighting.unit(self.distances[0], self.width) if self.used + sharers else 1.0
        start = end = self.vote_classes.size
        for rank in range(self.used + sharers):
            sure: bint = rank < self.used
            voted = (
                self.classes.ints[self.rows[rank]] if sure else self.sharing.present.ints[rank - self.used]
            )
            rows: Size = self.sharing.counts.ints[voted] if sharers else 0
            if self.tallies.doubles[voted] >= 0 and (sure or rows):
                shared = self.shared_weight(rows, self.distances[0]) if rows else 0.0
                self.vote_classes.ints[end] = voted
                self.vote_weights.doubles[end] = (self.tallies.doubles[voted] + shared) * unit
                self.tallies.doubles[voted] = -1 if sure else 0
                end += 1
        self.vote_classes.size = self.vote_weights.size = end
        self.vote_starts.longs[query], self.vote_counts.ints[query] = start, end - start
