"""The hash tables, and their search, in which each bucket meets all the queries that probe it at once."""

from __future__ import annotations

from functools import partial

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

MAX_BUCKET_BITS = 26  # a table's starts then take 256 MB
MIN_PARALLEL_ROWS = 1000  # fewer are hashed sooner than a thread wakes


@cfunc
@nogil
@exceptval(check=False)
def _sort_into_buckets(
    keys: pointer[uint], count: Size, shift: int32, keys_per_item: Size, starts: Buffer, members: p_int
) -> void:
    """Group items by their keys' top bits, so that bucket b holds members[starts[b] : starts[b + 1]].

    This is a counting sort. Key i of the `count` belongs to item i // keys_per_item, and an item is listed
    once for each of its keys. `starts` must come zeroed, and be two longer than the number of buckets.
    """
    ends = starts.ints + 1  # first each bucket's start; filling the bucket moves it on to the next one's
    for at in range(count):
        ends[(keys[at] >> shift) + 1] += 1
    for bucket in range(1, starts.size - 1):
        ends[bucket] += ends[bucket - 1]
    for item in range(count // keys_per_item):
        for at in range(item * keys_per_item, (item + 1) * keys_per_item):
            members[ends[keys[at] >> shift]] = item
            ends[keys[at] >> shift] += 1


@final
@cclass
class HashTables:
    """The rows of a float screen, hashed into `table_count` tables by their quantized coordinates.

    Bucket b of table t holds the rows members[t][starts[t][b] : starts[t][b + 1]].
    """

    screen: Screen
    hasher: Hasher
    directions: Buffer
    table_count: int32
    shift: int32  # a key's bucket is key >> shift
    starts: list[Buffer]
    members: list[Buffer]

    def __init__(
        self, screen: Screen, hasher: Hasher, directions: Buffer, table_count: int32, pool: Pool
    ) -> None:
        self.screen = screen
        self.hasher = hasher
        self.directions = directions
        self.table_count = table_count
        count: int = screen.points.count
        self.shift = 32 - min(count.bit_length() + 1, MAX_BUCKET_BITS)
        keys = Buffer(b"i", table_count * count)
        pool.over_range(partial(self._hash_rows, keys), count, MIN_PARALLEL_ROWS)
        self.starts = [self._new_starts() for _ in range(table_count)]
        self.members = [Buffer(b"i", count) for _ in range(table_count)]
        pool.map(self._fill_table, [(keys, table) for table in range(table_count)])

    def _new_starts(self) -> Buffer:
        """Return zeroed `starts` for `_sort_into_buckets`."""
        return Buffer.zeros(b"i", (1 << (32 - self.shift)) + 2)

    @cfunc
    @nogil
    @exceptval(check=False)
    def project_group(self, point: p_float, table: int32, out: p_float) -> void:
        """Write a quantized point's projections for the group of tables that includes that one."""
        dims = self.screen.dims
        project(point, dims, self.directions.floats + table // TABLE_GROUP * GROUP_LANES * dims, out)

    def _hash_rows(self, keys: Buffer, start: Size, end: Size) -> None:
        """Write those rows' keys in every table to keys[table * count + row]."""
        projections = declare("float[GROUP_LANES]")
        count = self.screen.points.count
        with nogil:
            for row in range(start, end):
                for table in range(self.table_count):
                    if table % TABLE_GROUP == 0:
                        self.project_group(
                            self.screen.quantized.floats + row * self.screen.dims, table, projections
                        )
                    keys.ints[table * count + row] = self.hasher.key(
                        table, projections + table % TABLE_GROUP * HASHES
                    )

    def _fill_table(self, keys: Buffer, table: int32) -> None:
        starts: Buffer = self.starts[table]
        members: Buffer = self.members[table]
        table_keys = cast(pointer[uint], keys.ints) + table * members.size
        with nogil:
            _sort_into_buckets(table_keys, members.size, self.shift, 1, starts, members.ints)

    def probe(self, sweep: Sweep) -> None:
        """Compare each of the sweep's queries with the rows of every bucket that it probes.

        The sweep must be over the same screen, and made with `rows_ascend=False`.
        """
        count, probes = sweep.queries.count, self.hasher.probe_count
        projections: Buffer = Buffer(b"f", count * GROUP_LANES)
        keys: Buffer = Buffer(b"i", count * probes)
        probing_queries: Buffer = Buffer(b"i", keys.size)
        for table in range(self.table_count):
            starts: Buffer = self.starts[table]
            members: Buffer = self.members[table]
            query_starts: Buffer = self._new_starts()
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
                _sort_into_buckets(
                    cast(pointer[uint], keys.ints),
                    keys.size,
                    self.shift,
                    probes,
                    query_starts,
                    probing_queries.ints,
                )
                for bucket in range(starts.size - 2):
                    size: Size = starts.ints[bucket + 1] - starts.ints[bucket]
                    query_count: Size = query_starts.ints[bucket + 1] - query_starts.ints[bucket]
                    done: Size = 0
                    while size and done < query_count:  # probes that collide can outnumber the queries
                        sweep.compare(
                            members.ints + starts.ints[bucket],
                            size,
                            probing_queries.ints + query_starts.ints[bucket] + done,
                            min(query_count - done, count),
                        )
                        done += count
