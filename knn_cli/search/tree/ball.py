"""The ball tree (Omohundro, 1989; Moore, 2000).

Each part is split between two of its points that lie far apart, and enclosed in a ball about its centroid.
"""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    cclass,
    cfunc,
    declare,
    double,
    exceptval,
    final,
    int as int32,
    nogil,
    p_double,
    p_int,
    sizeof,
    void,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.metrics.metric import Metric
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.search.kernels.distances import (
    FANOUT,
    centre_distances,
    distances_from,
    rounding_bound,
)
from cython.cimports.knn_cli.search.tree.nodes import NodeLayout, Tree
from cython.cimports.knn_cli.search.tree.partition import Partition
from cython.cimports.libc.string import memcpy

from knn_cli.core.metrics.p_norms import Euclidean
from knn_cli.core.pool import Pool

EUCLIDEAN = declare(Metric, Euclidean())  # parts are split by it under every metric


@cfunc
@nogil
@exceptval(check=False)
def _centroid(points: Points, rows: p_int, count: Size, out: p_double) -> void:
    """Write the mean of the points in those rows to `out`.

    It averages their offsets from the first point, so that the mean of equal points is exactly that point.
    """
    dims, values = points.dims, points.values.doubles
    origin = values + rows[0] * dims  # 16 lanes read past a short point, into the next or the padding
    sums = declare("double[16]")
    for first_axis in range(0, dims, 16):
        for lane in range(16):
            sums[lane] = 0
        for at in range(count):
            point = values + rows[at] * dims + first_axis
            for lane in range(16):
                sums[lane] += point[lane] - origin[first_axis + lane]
        for lane in range(min(16, dims - first_axis)):
            out[first_axis + lane] = origin[first_axis + lane] + sums[lane] / count


@cfunc
@nogil
@exceptval(check=False)
def _index_of_max(distances: p_double, count: Size) -> Size:
    """Return the index of the first of the largest distances."""
    farthest: Size = 0
    largest = distances[0]
    for at in range(count):
        if distances[at] > largest:
            farthest, largest = at, distances[at]
    return farthest


@final
@cclass
class BallPartition(Partition):
    """Splits a part between A, its farthest point from the centroid, and B, its farthest point from A."""

    # Working space: for each position, its point's reduced distance to A and to B.
    to_a: Buffer
    to_b: Buffer
    # Working space: a part's centroid is at index start // leaf_size. Parts that are split at the same time
    # are disjoint and larger than a leaf, so they never share one.
    centroids: Buffer

    def __init__(self, points: Points, leaf_size: Size) -> None:
        Partition.__init__(self, points, leaf_size)
        self.to_a = Buffer(b"d", points.count)
        self.to_b = Buffer(b"d", points.count)
        self.centroids = Buffer(b"d", (points.count // leaf_size + 1) * points.dims)

    @cfunc
    @nogil
    @exceptval(check=False)
    def split(self, start: Size, end: Size, depth: int32) -> Size:
        """Put first the points that are nearer to A than to B, and return where the others begin."""
        dims, values, count = self.points.dims, self.points.values.doubles, end - start
        rows, second_part = self.rows.ints + start, self.scratch_rows.ints + start
        to_a, to_b = self.to_a.doubles + start, self.to_b.doubles + start
        centroid = self.centroids.doubles + start // self.leaf_size * dims
        _centroid(self.points, rows, count, centroid)
        distances_from(EUCLIDEAN, centroid, values, rows, count, dims, to_a)
        point_a = values + rows[_index_of_max(to_a, count)] * dims
        distances_from(EUCLIDEAN, point_a, values, rows, count, dims, to_a)
        point_b = values + rows[_index_of_max(to_a, count)] * dims
        distances_from(EUCLIDEAN, point_b, values, rows, count, dims, to_b)
        middle: Size = 0
        for at in range(count):
            row = rows[at]
            rows[middle] = second_part[at - middle] = row
            middle += to_a[at] < to_b[at]
        memcpy(rows + middle, second_part, (count - middle) * sizeof(int32))
        return start + middle


@final
@cclass
class BallTree(Tree):
    """A tree of balls. A node holds its children's centres, axis by axis, and then their radii as lengths."""

    # Working space for `enclose`. The root's children are filled in parallel, so each has its own centre.
    distances: Buffer
    centres: Buffer
    slack: double  # exceeds the relative rounding error of any distance

    def __init__(self, layout: NodeLayout, metric: Metric, pool: Pool) -> None:
        dims = layout.points.dims
        self.distances = Buffer(b"d", layout.points.count)
        self.centres = Buffer(b"d", FANOUT * dims)
        self.slack = rounding_bound(dims + 4)
        Tree.__init__(self, layout, metric, dims + 1, pool)

    @cfunc
    @nogil
    @exceptval(check=False)
    def enclose(self, node: int32, child: int32) -> void:
        """Store the child's centroid, and a radius that reaches all its points despite rounding."""
        start = self.nodes[node].edges[child]
        count = self.nodes[node].edges[child + 1] - start
        branch = 0  # the child of the root that this one lies under
        while self.nodes[0].edges[branch + 1] <= start:
            branch += 1
        centre = self.centres.doubles + branch * self.dims
        rows, distances = self.rows.ints + start, self.distances.doubles + start
        _centroid(self.points, rows, count, centre)
        distances_from(self.metric, centre, self.points.values.doubles, rows, count, self.dims, distances)
        reduced_radius = distances[_index_of_max(distances, count)]
        shape = self.shapes.doubles + node * self.shape_stride + child
        for axis in range(self.dims):
            shape[axis * FANOUT] = centre[axis]
        shape[self.dims * FANOUT] = self.metric.length(reduced_radius) * (1 + self.slack)

    @cfunc
    @nogil
    @exceptval(check=False)
    def lower_bounds(self, node: int32, query: p_double, out: p_double) -> void:
        """Write a bound for each ball by the triangle inequality, allowing for rounding on both sides.

        A ball of radius zero holds only duplicates of its centre. Its bound is exact, which lets the search
        skip those that tie with the k-th neighbour but come in later rows.
        """
        centres = self.shapes.doubles + node * self.shape_stride
        radii = centres + self.dims * FANOUT
        reduced = declare("double[FANOUT]")
        centre_distances(self.metric, query, centres, self.dims, reduced)
        for lane in range(FANOUT):
            out[lane] = reduced[lane]
        self.metric.to_lengths(out, FANOUT)
        shrink = 1 - 2 * self.slack
        for lane in range(FANOUT):
            out[lane] = max(out[lane] * shrink - radii[lane], 0.0)
        self.metric.to_reduced(out, FANOUT)
        for lane in range(FANOUT):
            # Inside a ball any negative bound will do. This one has the search try the nearest centre first.
            bound: double = out[lane] if out[lane] > 0 else -reduced[lane]
            out[lane] = bound if radii[lane] > 0 else reduced[lane]

    def balls(self, node: int32) -> list[tuple[list[float], float]]:
        """Return the centre and the radius of each of the node's children, for drawing."""
        self.shapes.checked(node * self.shape_stride)
        shape = self.shapes.doubles + node * self.shape_stride
        return [
            ([shape[axis * FANOUT + child] for axis in range(self.dims)], shape[self.dims * FANOUT + child])
            for child in range(self.nodes[node].size)
        ]
