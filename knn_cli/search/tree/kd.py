"""The kd-tree (Bentley, 1975): parts cut across one axis, each enclosed in its tight box."""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    bint,
    cclass,
    cfunc,
    declare,
    double,
    exceptval,
    final,
    int as int32,
    nogil,
    p_double,
    sizeof,
    void,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import prefetch
from cython.cimports.knn_cli.core.metrics.metric import Metric
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.core.sorting import select_pairs
from cython.cimports.knn_cli.search.kernels.distances import BLOCK, FANOUT, box_distances
from cython.cimports.knn_cli.search.tree.nodes import LEAF, Tree
from cython.cimports.knn_cli.search.tree.partition import Partition
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcpy

# A part's widest side is judged by this many of its points; small parts make do with fewer.
SAMPLE = declare(Size, 32)
SMALL_SAMPLE = declare(Size, 8)
SMALL_PART = declare(Size, 128)


@cclass
class AxisPartition(Partition):
    """What every cutting rule shares. With `traced`, the cuts are kept for drawing."""

    # At the place where a part's second half begins: the axis that was cut, or -1, and where.
    cut_axes = declare(Buffer, visibility="readonly")
    cut_positions = declare(Buffer, visibility="readonly")

    def __init__(self, points: Points, leaf_size: Size, traced: bint = False) -> None:
        Partition.__init__(self, points, leaf_size)
        if traced:
            self.cut_axes = Buffer.repeat(-1, points.count)
            self.cut_positions = Buffer(b"d", points.count)

    @cfunc
    @nogil
    @exceptval(check=False)
    def cut(self, start: Size, end: Size, axis: Size, position: double, first_row_after: int32) -> Size:
        """Points before `position` go first, and those on it whose row is before `first_row_after`."""
        column, dims = self.points.values.doubles + axis, self.points.dims
        rows, later = self.rows.ints, self.spare.ints + start
        middle: Size = start
        for at in range(start, end):  # both stores always happen, so that no branch is mispredicted
            prefetch(column + rows[min(at + 48, end - 1)] * dims)
            row = rows[at]
            x = column[row * dims]
            rows[middle] = row
            later[at - middle] = row
            middle += (
                x < position
                if first_row_after == 0
                else (x < position) | ((x == position) & (row < first_row_after))
            )
        memcpy(rows + middle, later, (end - middle) * sizeof(int32))
        if self.cut_axes is not None:
            self.cut_axes.ints[middle], self.cut_positions.doubles[middle] = axis, position
        return middle


@cclass
class MidpointPartition(AxisPartition):
    """Cuts the widest side of a small sample in half. Sample points lie on both sides, so no part
    is empty, as with the sliding midpoint rule (Maneewongvatana and Mount, 1999)."""

    @cfunc
    @nogil
    @exceptval(check=False)
    def split(self, start: Size, end: Size, depth: int32) -> Size:
        middle = self.split_by_sample(
            start, end, (end - start) // (SMALL_SAMPLE if end - start < SMALL_PART else SAMPLE) + 1
        )
        return middle if middle > start else self.split_by_sample(start, end, 1)

    @cfunc
    @nogil
    @exceptval(check=False)
    def split_by_sample(self, start: Size, end: Size, step: Size) -> Size:
        dims, values = self.points.dims, self.points.values.doubles
        lows = declare("double[16]")
        highs = declare("double[16]")
        widest: Size = 0
        low = high = 0.0
        for first_axis in range(0, dims, 16):
            for lane in range(16):
                lows[lane], highs[lane] = INFINITY, -INFINITY
            at = start
            while at < end:
                point = values + self.rows.ints[at] * dims + first_axis
                for lane in range(16):
                    lows[lane], highs[lane] = min(lows[lane], point[lane]), max(highs[lane], point[lane])
                at += step
            for lane in range(min(16, dims - first_axis)):
                if highs[lane] - lows[lane] > high - low:
                    widest, low, high = first_axis + lane, lows[lane], highs[lane]
        if low == high:
            return start
        position = (low + high) / 2
        return self.cut(start, end, widest, position if position > low else high, 0)


@cclass
class CyclePartition(AxisPartition):
    """Cuts at the median, taking the axes in turn."""

    keys: Buffer

    def __init__(self, points: Points, leaf_size: Size, traced: bint = False) -> None:
        AxisPartition.__init__(self, points, leaf_size, traced)
        self.keys = Buffer(b"d", points.count)

    @cfunc
    @nogil
    @exceptval(check=False)
    def axis_for(self, start: Size, end: Size, depth: int32) -> Size:
        return (depth - 1) % self.points.dims

    @cfunc
    @nogil
    @exceptval(check=False)
    def split(self, start: Size, end: Size, depth: int32) -> Size:
        axis = self.axis_for(start, end, depth)
        keys, rows = self.keys.doubles, self.spare.ints
        for at in range(start, end):
            rows[at] = self.rows.ints[at]
            keys[at] = self.points.values.doubles[rows[at] * self.points.dims + axis]
        middle = (start + end) // 2
        select_pairs(keys + start, rows + start, end - start, middle - start)
        return self.cut(start, end, axis, keys[middle], rows[middle])


@cclass
class VariancePartition(CyclePartition):
    """Cuts at the median of the axis with the largest variance."""

    @cfunc
    @nogil
    @exceptval(check=False)
    def axis_for(self, start: Size, end: Size, depth: int32) -> Size:
        dims, values = self.points.dims, self.points.values.doubles
        sums = declare("double[16]")
        squares = declare("double[16]")
        chosen: Size = 0
        largest = -1.0
        for first_axis in range(0, dims, 16):
            origin = values + self.rows.ints[start] * dims + first_axis  # shifting avoids cancellation
            for lane in range(16):
                sums[lane] = squares[lane] = 0
            for at in range(start, end):
                point = values + self.rows.ints[at] * dims + first_axis
                for lane in range(16):
                    gap = point[lane] - origin[lane]
                    sums[lane] += gap
                    squares[lane] += gap * gap
            for lane in range(min(16, dims - first_axis)):
                spread = squares[lane] - sums[lane] / (end - start) * sums[lane]
                if spread > largest:
                    chosen, largest = first_axis + lane, spread
        return chosen


SPLIT_RULES = {"auto": MidpointPartition, "cycle": CyclePartition, "variance": VariancePartition}


@final
@cclass
class KdTree(Tree):
    def __init__(self, partition: Partition, metric: Metric) -> None:
        Tree.__init__(self, partition, metric, 2 * partition.points.dims)

    @cfunc
    @nogil
    @exceptval(check=False)
    def lower_bounds(self, node: int32, query: p_double, out: p_double) -> void:
        box_distances(self.metric, query, self.shapes.doubles + node * self.shape_size, self.dims, out)

    @cfunc
    @nogil
    @exceptval(check=False)
    def enclose(self, node: int32, slot: int32) -> void:
        child = self.nodes[node].children[slot]
        end: Size = self.nodes[node].edges[slot + 1]
        box = self.shapes.doubles + node * self.shape_size + slot
        for axis in range(self.dims):
            low, high = INFINITY, -INFINITY
            if child == LEAF:
                place: Size = self.nodes[node].edges[slot]
                while place < end:
                    width = min(end - place, BLOCK)
                    column = self.blocks.doubles + place * self.dims + axis * width
                    for lane in range(width):
                        low, high = min(low, column[lane]), max(high, column[lane])
                    place += width
            else:
                sides = self.shapes.doubles + child * self.shape_size + axis * 2 * FANOUT
                for lane in range(self.nodes[child].size):
                    low, high = min(low, sides[lane]), max(high, sides[FANOUT + lane])
            box[axis * 2 * FANOUT], box[axis * 2 * FANOUT + FANOUT] = low, high
