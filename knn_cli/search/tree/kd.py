"""The kd-tree (Bentley, 1975). Each part is cut across one axis, and enclosed in its tight bounding box."""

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
from cython.cimports.knn_cli.search.tree.nodes import LEAF, NodeLayout, Tree
from cython.cimports.knn_cli.search.tree.partition import Partition
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcpy

from knn_cli.core.pool import Pool

# A part's widest side is judged by SAMPLE of its points, or by SMALL_SAMPLE in a part below SMALL_PART.
SAMPLE = declare(Size, 32)
SMALL_SAMPLE = declare(Size, 8)
SMALL_PART = declare(Size, 128)


@cclass
class AxisPartition(Partition):
    """The base of the partitions that cut across an axis. With `traced`, it records its cuts for drawing."""

    is_traced: bint
    # Both are empty unless traced. They are indexed by the position where a part's second half begins.
    cut_axes = declare(Buffer, visibility="readonly")  # the axis that was cut, or -1 if none was
    cut_coordinates = declare(Buffer, visibility="readonly")  # the coordinate at which it was cut

    def __init__(self, points: Points, leaf_size: Size, traced: bint = False) -> None:
        Partition.__init__(self, points, leaf_size)
        self.is_traced = traced
        trace_size = points.count if traced else 0
        self.cut_axes = Buffer.repeat(-1, trace_size)
        self.cut_coordinates = Buffer(b"d", trace_size)

    @cfunc
    @nogil
    @exceptval(check=False)
    def cut(self, start: Size, end: Size, axis: Size, coordinate: double, tie_row: int32) -> Size:
        """Split a part at that coordinate of the axis, and return the position where its second half begins.

        Points below the coordinate go first, and so do points exactly on it whose row is less than `tie_row`.
        Both halves keep their order.
        """
        column, dims = self.points.values.doubles + axis, self.points.dims
        rows, second_part = self.rows.ints, self.scratch_rows.ints + start
        middle: Size = start
        for at in range(start, end):  # both stores always happen, so that no branch is mispredicted
            prefetch(column + rows[min(at + 48, end - 1)] * dims)
            row = rows[at]
            x = column[row * dims]
            rows[middle] = row
            second_part[at - middle] = row
            if tie_row == 0:
                middle += x < coordinate
            else:
                middle += (x < coordinate) | ((x == coordinate) & (row < tie_row))
        memcpy(rows + middle, second_part, (end - middle) * sizeof(int32))
        if self.is_traced:
            self.cut_axes.ints[middle], self.cut_coordinates.doubles[middle] = axis, coordinate
        return middle


@cclass
class MidpointPartition(AxisPartition):
    """Cuts the widest side of a small sample's bounding box in half.

    Sample points lie on both sides of the cut, so no part is empty, as with the sliding midpoint rule
    (Maneewongvatana and Mount, 1999).
    """

    @cfunc
    @nogil
    @exceptval(check=False)
    def split(self, start: Size, end: Size, depth: int32) -> Size:
        """Cut the part by a sample of its points, or by all of them if the sampled ones are all equal."""
        sample_size = SMALL_SAMPLE if end - start < SMALL_PART else SAMPLE
        middle = self.split_by_sample(start, end, (end - start) // sample_size + 1)
        return middle if middle > start else self.split_by_sample(start, end, 1)

    @cfunc
    @nogil
    @exceptval(check=False)
    def split_by_sample(self, start: Size, end: Size, step: Size) -> Size:
        """Cut the part by the box around every `step`-th point. If those are all equal, return `start`."""
        dims, values = self.points.dims, self.points.values.doubles
        lows = declare("double[16]")
        highs = declare("double[16]")
        widest_axis: Size = 0
        low = high = 0.0
        for first_axis in range(0, dims, 16):  # lanes past the last axis are read, and then ignored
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
                    widest_axis, low, high = first_axis + lane, lows[lane], highs[lane]
        if low == high:
            return start
        coordinate = (low + high) / 2
        # Between adjacent floats the midpoint may round down to `low`, which would leave nothing before it.
        return self.cut(start, end, widest_axis, coordinate if coordinate > low else high, tie_row=0)


@cclass
class CyclePartition(AxisPartition):
    """Cuts at the median, taking the axes in turn."""

    keys: Buffer  # working space: for each position, its point's coordinate on the axis being cut

    def __init__(self, points: Points, leaf_size: Size, traced: bint = False) -> None:
        AxisPartition.__init__(self, points, leaf_size, traced=traced)
        self.keys = Buffer(b"d", points.count)

    @cfunc
    @nogil
    @exceptval(check=False)
    def axis_for(self, start: Size, end: Size, depth: int32) -> Size:
        """Return the axis across which to cut that part."""
        return (depth - 1) % self.points.dims

    @cfunc
    @nogil
    @exceptval(check=False)
    def split(self, start: Size, end: Size, depth: int32) -> Size:
        """Cut the part at its median (coordinate, row) pair, so that the halves are even despite ties."""
        axis = self.axis_for(start, end, depth)
        keys, rows = self.keys.doubles, self.scratch_rows.ints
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
        """Return the axis along which the part's points vary the most."""
        dims, values = self.points.dims, self.points.values.doubles
        sums = declare("double[16]")
        squares = declare("double[16]")
        best_axis: Size = 0
        max_spread = -1.0
        for first_axis in range(0, dims, 16):
            origin = values + self.rows.ints[start] * dims + first_axis  # shifting avoids cancellation
            for lane in range(16):
                sums[lane] = squares[lane] = 0
            for at in range(start, end):
                point = values + self.rows.ints[at] * dims + first_axis
                for lane in range(16):
                    difference = point[lane] - origin[lane]
                    sums[lane] += difference
                    squares[lane] += difference * difference
            for lane in range(min(16, dims - first_axis)):
                spread = squares[lane] - sums[lane] / (end - start) * sums[lane]
                if spread > max_spread:
                    best_axis, max_spread = first_axis + lane, spread
        return best_axis


# By the value of --split.
SPLIT_RULES = {"auto": MidpointPartition, "cycle": CyclePartition, "variance": VariancePartition}


@final
@cclass
class KdTree(Tree):
    """A tree of boxes. For each axis, a node holds its children's low sides and then their high sides."""

    def __init__(self, layout: NodeLayout, metric: Metric, pool: Pool) -> None:
        Tree.__init__(self, layout, metric, 2 * layout.points.dims, pool)

    @cfunc
    @nogil
    @exceptval(check=False)
    def lower_bounds(self, node: int32, query: p_double, out: p_double) -> void:
        """Write the reduced distance from the query to each child's box."""
        box_distances(self.metric, query, self.shapes.doubles + node * self.shape_stride, self.dims, out)

    @cfunc
    @nogil
    @exceptval(check=False)
    def enclose(self, node: int32, child: int32) -> void:
        """Store the smallest box around a leaf's points, or around an inner child's own children's boxes."""
        child_node = self.nodes[node].children[child]
        end: Size = self.nodes[node].edges[child + 1]
        box = self.shapes.doubles + node * self.shape_stride + child
        for axis in range(self.dims):
            low, high = INFINITY, -INFINITY
            if child_node == LEAF:
                position: Size = self.nodes[node].edges[child]
                while position < end:
                    width = min(end - position, BLOCK)
                    column = self.blocks.doubles + position * self.dims + axis * width
                    for lane in range(width):
                        low, high = min(low, column[lane]), max(high, column[lane])
                    position += width
            else:
                sides = self.shapes.doubles + child_node * self.shape_stride + axis * 2 * FANOUT
                for lane in range(self.nodes[child_node].size):
                    low, high = min(low, sides[lane]), max(high, sides[FANOUT + lane])
            box[axis * 2 * FANOUT], box[axis * 2 * FANOUT + FANOUT] = low, high
