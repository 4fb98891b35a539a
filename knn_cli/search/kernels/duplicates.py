"""Finds the copies of each point."""

from __future__ import annotations

from cython import Py_ssize_t as Size, bint, cast, int as int32, nogil, p_double, pointer, ulonglong as Bits
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import SCATTER
from cython.cimports.knn_cli.core.points import Points

from knn_cli.core.boundary_ties import DuplicateGroups


class PointTable:
    """A hash table of each distinct point's first row. `sizes` counts the copies, at that row."""

    def __init__(self, points: Points) -> None:
        self.points = points
        self.slot_bits = 1
        while cast(Size, 1) << self.slot_bits < 2 * points.count:
            self.slot_bits += 1
        self.slots = Buffer.repeat(-1, cast(Size, 1) << self.slot_bits)
        self.firsts = Buffer(b"i", points.count)
        self.sizes = Buffer.zeros(b"i", points.count)
        sizes = self.sizes.ints
        with nogil:
            for row in range(points.count):
                slot = self.slots.ints + self.slot_of(points.values.doubles + row * points.dims)
                if slot[0] < 0:
                    slot[0] = row
                self.firsts.ints[row] = slot[0]
                sizes[slot[0]] += 1
        self.max_duplicates = self.sizes.largest()

    def slot_of(self, point: p_double) -> Size:
        dims, words = self.points.dims, cast(pointer[Bits], point)
        code: Bits = 0
        for axis in range(dims):  # a sum of independent terms, which vectorises
            word: Bits = words[axis] if words[axis] << 1 else 0  # -0 is 0
            word = ((word ^ word >> 32) + axis) * SCATTER
            code += (word ^ word >> 29) * (2 * axis + 1)
        slot: Size = code * SCATTER >> (64 - self.slot_bits)
        while self.slots.ints[slot] >= 0:
            other = self.points.values.doubles + self.slots.ints[slot] * dims
            same: bint = True
            axis = 0
            while same and axis < dims:
                same = point[axis] == other[axis]
                axis += 1
            if same:
                break
            slot = (slot + 1) & (self.slots.size - 1)
        return slot

    def find(self, point: p_double) -> int32:
        """The point's first row, or -1."""
        return self.slots.ints[self.slot_of(point)]

    def without_late_duplicates(self, most: Size) -> Buffer:
        """Ascending rows, less each point's copies after the first `most`."""
        seen: Buffer = Buffer.zeros(b"i", self.points.count)
        kept: Buffer = Buffer(b"i", self.points.count)
        kept.size = 0
        for row in range(self.points.count):
            seen.ints[self.firsts.ints[row]] += 1
            kept.ints[kept.size] = row
            kept.size += seen.ints[self.firsts.ints[row]] <= most
        return kept

    def groups(self) -> DuplicateGroups:
        """In the order of their first rows."""
        count = self.points.count
        starts: Buffer = Buffer.zeros(b"i", count + 1)
        rows: Buffer = Buffer(b"i", count)
        places: Buffer = Buffer(b"i", count)  # by first row: where the next copy goes
        group: Size = 0
        for row in range(count):
            first = self.firsts.ints[row]
            if first == row:
                places.ints[row] = starts.ints[group]
                starts.ints[group + 1] = starts.ints[group] + self.sizes.ints[row]
                group += 1
            rows.ints[places.ints[first]] = row
            places.ints[first] += 1
        return DuplicateGroups(starts.part(0, group + 1), rows)
