"""Locality-sensitive hashes: floor(direction . point / width + offset), with directions from a stable
distribution (Datar, Immorlica, Indyk and Mirrokni, 2004), and multi-probing (Lv and others, 2007).

A table's key is a random linear combination of its hashes, so a neighbouring bucket's key is a sum away.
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

MOST_HASHES: int = HASHES


def project(point: p_float, dims: Size, directions: p_float, out: p_float) -> void:
    """Onto one group's directions, held axis by axis. The order of the sums is fixed, so keys are too."""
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
    """In bucket widths, clamped so that far outliers convert to integers."""
    bound: float32 = 1e6
    return min(max(projection * per_width + offset, -bound), bound)


@inline
@cfunc
@nogil
@exceptval(check=False)
def _floor(position: float32) -> int32:
    whole = cast(int32, position)
    return whole - (position < whole)


class Hasher:
    """`offsets` and `multipliers` have HASHES entries a table, of which the first `hash_count` are used.

    Each probe is a set of bucket boundaries to cross: bit 2i is the near boundary of the hash that is
    i-th nearest to one, and bit 2i + 1 is its far boundary.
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
        offsets, multipliers = self.offsets.floats + table * HASHES, self.multipliers.ints + table * HASHES
        total: uint = 0
        for lane in range(HASHES):
            multiplier: uint = multipliers[lane]
            cell: uint = _floor(_position(projection[lane], self.per_width, offsets[lane]))
            total += cell * multiplier if lane < self.hash_count else 0
        return total

    def probe_keys(self, table: int32, projection: p_float, out: pointer[uint]) -> void:
        nearness = declare("int[HASHES]")
        steps = declare("unsigned int[HASHES]")
        crossings = declare("unsigned int[BOUNDARIES]")
        for lane in range(HASHES):
            position: float32 = _position(
                projection[lane], self.per_width, self.offsets.floats[table * HASHES + lane]
            )
            into: int32 = cast(int32, (position - _floor(position)) * 65536)
            multiplier: uint = self.multipliers.ints[table * HASHES + lane]
            steps[lane] = -multiplier if into < 32768 else multiplier
            nearness[lane] = (min(into, 65536 - into) if lane < self.hash_count else 65536) * HASHES + lane
        for lane in range(self.hash_count):
            rank: int32 = 0
            for other in range(HASHES):
                rank += nearness[other] < nearness[lane]
            crossings[2 * rank], crossings[2 * rank + 1] = steps[lane], -steps[lane]
        home = self.key(table, projection)
        for probe in range(self.probe_count):
            out[probe] = home
            boundaries: Bits = self.probes.longs[probe]
            while boundaries:
                out[probe] += crossings[trailing_zeros(boundaries)]
                boundaries &= boundaries - 1
