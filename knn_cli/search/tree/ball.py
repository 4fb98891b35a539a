"""The ball tree (Omohundro, 1989; Moore, 2000): parts split around a farthest pair, each enclosed
in the ball about its centroid."""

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
from cython.cimports.knn_cli.search.tree.nodes import Tree
from cython.cimports.knn_cli.search.tree.partition import Partition
from cython.cimports.libc.string import memcpy

from knn_cli.core.metrics.p_norms import Euclidean

EUCLIDEAN = declare(Metric, Euclidean())  # parts are split by it under every metric


@cfunc
@nogil
@exceptval(check=False)
def _centroid(points: Points, rows: p_int, count: Size, out: p_double) -> void:
    """Averages the offsets from the first point, so that equal points give that very point."""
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
def _farthest(distances: p_double, count: Size) -> Size:
    place: Size = 0
    largest = distances[0]
    for at in range(count):
        if distances[at] > largest:
            place, largest = at, distances[at]
    return place


@final
@cclass
class BallPartition(Partition):
    """A is the point farthest from the centroid and B the farthest from A; each point joins the nearer."""

    to_a: Buffer
    to_b: Buffer
    # A part keeps its centroid at start // leaf_size, which no other part larger than a leaf shares.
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
        dims, values, count = self.points.dims, self.points.values.doubles, end - start
        rows, later = self.rows.ints + start, self.spare.ints + start
        to_a, to_b = self.to_a.doubles + start, self.to_b.doubles + start
        centroid = self.centroids.doubles + start // self.leaf_size * dims
        _centroid(self.points, rows, count, centroid)
        distances_from(EUCLIDEAN, centroid, values, rows, count, dims, to_a)
        distances_from(
            EUCLIDEAN, values + rows[_farthest(to_a, count)] * dims, values, rows, count, dims, to_a
        )
        distances_from(
            EUCLIDEAN, values + rows[_farthest(to_a, count)] * dims, values, rows, count, dims, to_b
        )
        middle: Size = 0
        for at in range(count):
            row = rows[at]
            rows[middle] = later[at - middle] = row
            middle += to_a[at] < to_b[at]
        memcpy(rows + middle, later, (count - middle) * sizeof(int32))
        return start + middle


@final
@cclass
class BallTree(Tree):
    """A node's shapes are its children's centres, axis by axis, then their radii."""

    distances: Buffer
    centres: Buffer  # working space: one point for each child of the root, which fill in parallel
    slack: double  # above the relative rounding error of any distance

    def __init__(self, partition: Partition, metric: Metric) -> None:
        dims = partition.points.dims
        self.distances = Buffer(b"d", partition.points.count)
        self.centres = Buffer(b"d", FANOUT * dims)
        self.slack = rounding_bound(dims + 4)
        Tree.__init__(self, partition, metric, dims + 1)

    @cfunc
    @nogil
    @exceptval(check=False)
    def enclose(self, node: int32, slot: int32) -> void:
        start = self.nodes[node].edges[slot]
        count = self.nodes[node].edges[slot + 1] - start
        branch = 0
        while self.nodes[0].edges[branch + 1] <= start:
            branch += 1
        centre = self.centres.doubles + branch * self.dims
        rows, distances = self.rows.ints + start, self.distances.doubles + start
        _centroid(self.points, rows, count, centre)
        distances_from(self.metric, centre, self.points.values.doubles, rows, count, self.dims, distances)
        reach = distances[_farthest(distances, count)]
        shape = self.shapes.doubles + node * self.shape_size + slot
        for axis in range(self.dims):
            shape[axis * FANOUT] = centre[axis]
        shape[self.dims * FANOUT] = self.metric.length(reach) * (1 + self.slack)

    @cfunc
    @nogil
    @exceptval(check=False)
    def lower_bounds(self, node: int32, query: p_double, out: p_double) -> void:
        """The triangle inequality, with room for rounding on both sides. A ball of radius zero holds
        copies of its centre, so its bound is exact and lets the search skip late ties."""
        centres = self.shapes.doubles + node * self.shape_size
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
            # Any negative bound will do inside a ball; this one sends the search to the nearest centre first.
            bound: double = out[lane] if out[lane] > 0 else -reduced[lane]
            out[lane] = bound if radii[lane] > 0 else reduced[lane]

    def balls(self, node: int32) -> list[tuple[list[float], float]]:
        """Each child's centre and radius."""
        self.shapes.checked(node * self.shape_size)
        shape = self.shapes.doubles + node * self.shape_size
        return [
            ([shape[axis * FANOUT + slot] for axis in range(self.dims)], shape[self.dims * FANOUT + slot])
            for slot in range(self.nodes[node].size)
        ]
