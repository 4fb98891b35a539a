"""Locality-sensitive hashes, and the keys of the buckets that a query probes.

A hash is floor(direction . point / width + offset), where the direction is drawn from a stable distribution
(Datar, Immorlica, Indyk and Mirrokni, 2004). A table's key is a random linear combination of its hashes, so
adding or subtracting one multiplier gives an adjacent bucket's key, for multi-probing (Lv and others, 2007).
"""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    cast,
    cfunc,
    declare,
    exceptval,
    float as float32,
    inline,
    int as int32,
    nogil,
    p_float,
    pointer,
    uint,
    ulonglong as Bits,
    void,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import trailing_zeros
from cython.cimports.knn_cli.search.lsh.hashing import GROUP_LANES, HASHES

MAX_HASHES: int = HASHES  # for plain Python, which cannot see the C constant


def project(point: p_float, dims: Size, directions: p_float, out: p_float) -> void:
    """Write the point's dot products with the GROUP_LANES directions of one group of tables.

    The directions are stored axis by axis. The order of the sums is fixed, so every machine gets the same
    keys.
    """
    totals = declare("float[GROUP_LANES]")
    for lane in range(GROUP_LANES):
        totals[lane] = 0
    for axis in range(dims):
        for lane in range(GROUP_LANES):
            totals[lane] += point[axis] * directions[axis * GROUP_LANES + lane]
    for lane in range(GROUP_LANES):
        out[lane] = totals[lane]


@inline
@cfunc
@nogil
@exceptval(check=False)
def _position(projection: float32, per_width: float32, offset: float32) -> float32:
    """Return a hash before it is rounded down, clamped so that a far outlier's converts to an integer."""
    bound: float32 = 1e6
    return min(max(projection * per_width + offset, -bound), bound)


@inline
@cfunc
@nogil
@exceptval(check=False)
def _floor(position: float32) -> int32:
    truncated = cast(int32, position)
    return truncated - (position < truncated)


class Hasher:
    """Turns a point's projections into keys, for one bucket width and one number of hashes in a table.

    `offsets` and `multipliers` have HASHES entries for each table, of which the first `hash_count` are used.

    Each of `probes` is a mask of the bucket boundaries to cross. Rank a table's hashes by how near the query
    lies to one of their boundaries: bit 2i is the near boundary of the hash of rank i, and bit 2i + 1 its far
    one.
    """

    def __init__(
        self, width: float, hash_count: int32, offsets: Buffer, multipliers: Buffer, probes: list[int]
    ) -> None:
        self.per_width = 1 / width
        self.hash_count = hash_count
        self.offsets = offsets
        self.multipliers = multipliers
        self.probes = Buffer.of(b"l", probes)
        self.probe_count = len(probes)

    def key(self, table: int32, projection: p_float) -> uint:
        """Return a point's key in that table, given its HASHES projections onto the table's directions."""
        offsets, multipliers = self.offsets.floats + table * HASHES, self.multipliers.ints + table * HASHES
        total: uint = 0
        for lane in range(HASHES):
            multiplier: uint = multipliers[lane]
            hashed: uint = _floor(_position(projection[lane], self.per_width, offsets[lane]))
            total += hashed * multiplier if lane < self.hash_count else 0
        return total

    def probe_keys(self, table: int32, projection: p_float, out: pointer[uint]) -> void:
        """Write the keys of the `probe_count` buckets that a query with those projections probes."""
        # Each hash's distance to its near boundary, made unique by its lane.
        nearness = declare("int[HASHES]")
        steps = declare("unsigned int[HASHES]")  # what crossing that boundary adds to the key
        crossings = declare("unsigned int[BOUNDARIES]")  # the same for each bit of a probe
        for lane in range(HASHES):
            position: float32 = _position(
                projection[lane], self.per_width, self.offsets.floats[table * HASHES + lane]
            )
            fraction: int32 = cast(int32, (position - _floor(position)) * 65536)
            multiplier: uint = self.multipliers.ints[table * HASHES + lane]
            steps[lane] = -multiplier if fraction < 32768 else multiplier
            nearness[lane] = (
                min(fraction, 65536 - fraction) if lane < self.hash_count else 65536
            ) * HASHES + lane
        for lane in range(self.hash_count):
            rank: int32 = 0
            for other in range(HASHES):
                rank += nearness[other] < nearness[lane]
            crossings[2 * rank], crossings[2 * rank + 1] = steps[lane], -steps[lane]
        own_key = self.key(table, projection)
        for probe in range(self.probe_count):
            out[probe] = own_key
            boundaries: Bits = self.probes.longs[probe]
            while boundaries:
                out[probe] += crossings[trailing_zeros(boundaries)]
                boundaries &= boundaries - 1
