"""The hash tables, and their search: each probed bucket meets all its queries in one sweep."""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    cast,
    cclass,
    cfunc,
    declare,
    exceptval,
    final,
    int as int32,
    nogil,
    p_float,
    p_int,
    pointer,
    uint,
    void,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.search.brute.screen import Screen
from cython.cimports.knn_cli.search.brute.sweep import Sweep
from cython.cimports.knn_cli.search.lsh.hashing import GROUP_LANES, HASHES, TABLE_GROUP, Hasher, project

from knn_cli.core.pool import Pool

MOST_BUCKET_BITS = 26  # a table's starts then take 256 MB
SHARED_ROWS = 1000  # fewer are hashed sooner than a thread wakes


@cfunc
@nogil
@exceptval(check=False)
def _group(
    keys: pointer[uint], count: Size, shift: int32, per_item: Size, starts: Buffer, members: p_int
) -> void:
    """A counting sort by the keys' top bits. Key i belongs to item i // per_item; `starts` comes zeroed."""
    ends = starts.ints + 1
    for at in range(count):
        ends[(keys[at] >> shift) + 1] += 1
    for bucket in range(1, starts.size - 1):
        ends[bucket] += ends[bucket - 1]
    for item in range(count // per_item):
        for at in range(item * per_item, (item + 1) * per_item):
            members[ends[keys[at] >> shift]] = item
            ends[keys[at] >> shift] += 1


@final
@cclass
class HashTables:
    """Bucket b of table t holds members[t][starts[t][b] : starts[t][b + 1]]."""

    screen: Screen
    hasher: Hasher
    directions: Buffer
    table_count: int32
    shift: int32
    keys: Buffer
    starts: list[Buffer]
    members: list[Buffer]

    def __init__(self, screen: Screen, hasher: Hasher, directions: Buffer, table_count: int32) -> None:
        self.screen, self.hasher, self.directions, self.table_count = screen, hasher, directions, table_count
        count: int = screen.points.count
        self.shift = 32 - min(count.bit_length() + 1, MOST_BUCKET_BITS)

    def build(self, pool: Pool) -> None:
        count, table_count = self.screen.points.count, self.table_count
        self.keys = Buffer(b"i", table_count * count)
        pool.over_range(self._hash_rows, count, SHARED_ROWS)
        self.starts = [self._new_starts() for _ in range(table_count)]
        self.members = [Buffer(b"i", count) for _ in range(table_count)]
        pool.map(self._fill, [(table,) for table in range(table_count)])
        self.keys = Buffer(b"i")

    def _new_starts(self) -> Buffer:
        return Buffer.zeros(b"i", (1 << (32 - self.shift)) + 2)

    @cfunc
    @nogil
    @exceptval(check=False)
    def project_group(self, point: p_float, table: int32, out: p_float) -> void:
        dims = self.screen.dims
        project(point, dims, self.directions.floats + table // TABLE_GROUP * GROUP_LANES * dims, out)

    def _hash_rows(self, start: Size, end: Size) -> None:
        projections = declare("float[GROUP_LANES]")
        count = self.screen.points.count
        with nogil:
            for row in range(start, end):
                for table in range(self.table_count):
                    if table % TABLE_GROUP == 0:
                        self.project_group(
                            self.screen.quantized.floats + row * self.screen.dims, table, projections
                        )
                    self.keys.ints[table * count + row] = self.hasher.key(
                        table, projections + table % TABLE_GROUP * HASHES
                    )

    def _fill(self, table: int32) -> None:
        starts: Buffer = self.starts[table]
        members: Buffer = self.members[table]
        with nogil:
            _group(
                cast(pointer[uint], self.keys.ints) + table * members.size,
                members.size,
                self.shift,
                1,
                starts,
                members.ints,
            )

    def probe(self, sweep: Sweep) -> None:
        count, probes = sweep.queries.count, self.hasher.probe_count
        projections: Buffer = Buffer(b"f", count * GROUP_LANES)
        keys: Buffer = Buffer(b"i", count * probes)
        askers: Buffer = Buffer(b"i", keys.size)
        for table in range(self.table_count):
            starts: Buffer = self.starts[table]
            members: Buffer = self.members[table]
            asked: Buffer = self._new_starts()
            with nogil:
                for query in range(count):
                    projection = projections.floats + query * GROUP_LANES
                    if table % TABLE_GROUP == 0:
                        self.project_group(
                            sweep.quantized.floats + query * self.screen.dims, table, projection
                        )
                    self.hasher.probe_keys(
                        table,
                        projection + table % TABLE_GROUP * HASHES,
                        cast(pointer[uint], keys.ints) + query * probes,
                    )
                _group(cast(pointer[uint], keys.ints), keys.size, self.shift, probes, asked, askers.ints)
                for bucket in range(starts.size - 2):
                    size: Size = starts.ints[bucket + 1] - starts.ints[bucket]
                    asking: Size = asked.ints[bucket + 1] - asked.ints[bucket]
                    done: Size = 0
                    while size and done < asking:  # colliding probes can outnumber the queries
                        sweep.compare(
                            members.ints + starts.ints[bucket],
                            size,
                            askers.ints + asked.ints[bucket] + done,
                            min(asking - done, count),
                        )
                        done += count
