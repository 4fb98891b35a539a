"""Finds duplicates, which are rows that hold equal points."""

from __future__ import annotations

from cython import Py_ssize_t as Size, bint, cast, int as int32, nogil, p_double, pointer, ulonglong as Bits
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import SCATTER
from cython.cimports.knn_cli.core.points import PointSet

from knn_cli.core.boundary_ties import DuplicateGroups


class PointTable:
    """A hash table from each distinct point to the first row that holds it. Building it takes linear time.

    The rows that hold one point make a *duplicate group*, even if there is only one of them.
    """

    def __init__(self, points: PointSet) -> None:
        self.points = points
        self.scratch = Buffer(b"d", 2 * points.dims)
        self.bucket_bits = 1
        while cast(Size, 1) << self.bucket_bits < 2 * points.count:
            self.bucket_bits += 1
        self.buckets = Buffer.repeat(-1, cast(Size, 1) << self.bucket_bits)
        self.first_rows = Buffer(b"i", points.count)
        self.group_sizes = Buffer.zeros(b"i", points.count)
        group_sizes = self.group_sizes.ints
        with nogil:
            for row in range(points.count):
                bucket = self.buckets.ints + self.bucket_of(points.point(row, self.scratch.doubles))
                if bucket[0] < 0:
                    bucket[0] = row
                self.first_rows.ints[row] = bucket[0]
                group_sizes[bucket[0]] += 1
        self.max_duplicates = self.group_sizes.largest()

    def bucket_of(self, point: p_double) -> Size:
        """Return the bucket that holds that point, or the empty one where linear probing would put it."""
        dims, words = self.points.dims, cast(pointer[Bits], point)
        hashed: Bits = 0
        for axis in range(dims):  # a sum of independent terms, which vectorises
            word: Bits = words[axis] if words[axis] << 1 else 0  # -0.0 must hash as 0.0 does
            word = ((word ^ word >> 32) + axis) * SCATTER
            hashed += (word ^ word >> 29) * (2 * axis + 1)
        bucket: Size = hashed * SCATTER >> (64 - self.bucket_bits)
        while self.buckets.ints[bucket] >= 0:
            other = self.points.point(self.buckets.ints[bucket], self.scratch.doubles + dims)
            same: bint = True
            axis = 0
            while same and axis < dims:
                same = point[axis] == other[axis]
                axis += 1
            if same:
                break
            bucket = (bucket + 1) & (self.buckets.size - 1)
        return bucket

    def find(self, point: p_double) -> int32:
        """Return the first row that holds that point, or -1 if none does."""
        return self.buckets.ints[self.bucket_of(point)]

    def without_late_duplicates(self, max_kept: Size) -> Buffer:
        """Return the rows in ascending order, keeping only the first `max_kept` of each duplicate group."""
        seen: Buffer = Buffer.zeros(b"i", self.points.count)
        kept: Buffer = Buffer(b"i", self.points.count)
        kept.size = 0
        for row in range(self.points.count):
            seen.ints[self.first_rows.ints[row]] += 1
            kept.ints[kept.size] = row
            kept.size += seen.ints[self.first_rows.ints[row]] <= max_kept
        return kept

    def groups(self) -> DuplicateGroups:
        """Return all the duplicate groups, in the order of their first rows."""
        count = self.points.count
        starts: Buffer = Buffer.zeros(b"i", count + 1)
        rows: Buffer = Buffer(b"i", count)
        next_positions: Buffer = Buffer(b"i", count)  # by first row: where the group's next row goes
        group: Size = 0
        for row in range(count):
            first = self.first_rows.ints[row]
            if first == row:
                next_positions.ints[row] = starts.ints[group]
                starts.ints[group + 1] = starts.ints[group] + self.group_sizes.ints[row]
                group += 1
            rows.ints[next_positions.ints[first]] = row
            next_positions.ints[first] += 1
        return DuplicateGroups(starts.part(0, group + 1), rows)
