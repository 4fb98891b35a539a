"""The float64 distances by which neighbours are ranked, for each layout of points that the indexes use.

A reduced distance starts from zero and takes in the axes' differences in order. Vector lanes hold different
points, never different axes, so every layout and every instruction set gives the same bits.

This is not the only arithmetic for the norms. The packets of tree/packet.py and the screens in brute/ have
approximations of their own, in float32 or in bytes, so a new norm needs a case and an error bound there too.
Those only rule points out, except on small integers, where a screen's bound can be tight enough to give the
very value that is computed here. `loose_distance` is likewise only for bounds.

The public functions pass each common norm to an inline helper as a constant, so that the compiler makes a
separate loop for it. Those that go through `pair_distances` serve any metric; the others require a norm, and
of those only `block_distances` serves DOT.
"""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    address,
    cast,
    cfunc,
    declare,
    double,
    exceptval,
    inline,
    int as int32,
    longlong,
    nogil,
    p_double,
    p_int,
    pointer,
    sizeof,
    uint,
    ulonglong as Bits,
    void,
)
from cython.cimports.knn_cli.core.buffer import AHEAD, PADDING, Buffer
from cython.cimports.knn_cli.core.intrinsics import SignedWide, Wide, prefetch
from cython.cimports.knn_cli.core.metrics.metric import DOT, L1, L2, LINF, LP, NO_NORM, Metric, Norm
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.search.kernels.distances import BLOCK, FANOUT
from cython.cimports.knn_cli.search.kernels.lanes import LANES, lanes_at_most
from cython.cimports.libc.float import DBL_EPSILON
from cython.cimports.libc.math import fabs

assert BLOCK * sizeof(double) <= PADDING, "BLOCK lanes are read even from a shorter last block"
assert FANOUT <= BLOCK <= 8 * sizeof(uint), "each lane has a bit in a mask"


@inline
@cfunc
@nogil
@exceptval(check=False)
def _add_difference(norm: Norm, power: int32, total: double, difference: double) -> double:
    """Return the reduced distance `total` with one more axis's difference taken in. Only LP reads `power`."""
    magnitude: double = fabs(difference)
    if norm == L2:
        return total + difference * difference
    if norm == L1:
        return total + magnitude
    if norm == LINF:
        return max(total, magnitude)
    raised = magnitude if power & 1 else 1.0
    for bit in range(1, 6):  # repeated squaring, in a fixed number of steps so that callers still vectorise
        magnitude *= magnitude
        raised = raised * magnitude if power >> bit & 1 else raised
    return total + raised


@inline
@cfunc
@nogil
@exceptval(check=False)
def _add_axis(norm: Norm, power: int32, total: double, first: double, second: double) -> double:
    """Return the reduced distance `total` with one more axis taken in, given both coordinates on it."""
    return total - first * second if norm == DOT else _add_difference(norm, power, total, first - second)


def add_difference(metric: Metric, total: double, difference: double) -> double:
    """Return the reduced distance `total` with one more axis's difference taken in, by the metric's norm."""
    return _add_difference(metric.norm, metric.power, total, difference)


def wide_distance(metric: Metric, query: p_double, points: Points, row: Size) -> Wide:
    """Return the exact reduced distance from a query to that row, as a 128-bit integer.

    Requires the norm L1, L2 or LINF, integer coordinates of magnitude at most 2^64, and a result that fits.
    """
    point = points.values.doubles + row * points.dims
    total: Wide = 0 if points.tags is None else points.tags.extra_differences(query, point)
    if metric.norm == LINF:
        total = min(total, 1)
    for axis in range(points.measured_dims):
        if fabs(query[axis]) + fabs(point[axis]) < 2.0**62:  # 64 bits are far quicker
            difference: longlong = cast(longlong, query[axis]) - cast(longlong, point[axis])
            magnitude: Wide = cast(Bits, -difference if difference < 0 else difference)
        else:
            low, high = min(query[axis], point[axis]), max(query[axis], point[axis])
            magnitude = cast(SignedWide, high) - cast(SignedWide, low)
        if metric.norm == L2:
            total += magnitude * magnitude
        elif metric.norm == L1:
            total += magnitude
        elif metric.norm == LINF:
            total = max(total, magnitude)
    return total


def rounding_bound(dims: Size) -> double:
    """Return a bound on the relative error of a reduced distance, summed in any order, and of its length."""
    return cast(double, (dims + 4) * DBL_EPSILON)


@inline
@cfunc
@nogil
@exceptval(check=False)
def _loose_distance(norm: Norm, power: int32, first: p_double, second: p_double, dims: Size) -> double:
    """Return the reduced distance from 16 interleaved totals, so that the axes can share a vector."""
    totals = declare("double[16]")
    total = 0.0
    grouped_axes = dims - dims % 16
    if grouped_axes:
        for lane in range(16):
            totals[lane] = 0
        for start in range(0, grouped_axes, 16):
            for lane in range(16):
                totals[lane] = _add_difference(
                    norm, power, totals[lane], first[start + lane] - second[start + lane]
                )
        for lane in range(16):
            total = max(total, totals[lane]) if norm == LINF else total + totals[lane]
    for axis in range(grouped_axes, dims):
        total = _add_difference(norm, power, total, first[axis] - second[axis])
    return total


def loose_distance(metric: Metric, first: p_double, second: p_double, dims: Size) -> double:
    """Return the reduced distance between two points quickly, by taking the axes in another order.

    Its last bits may differ from those of the other functions here, so use it for bounds, never for ranking.
    """
    if metric.norm == L2:
        return _loose_distance(L2, 2, first, second, dims)
    if metric.norm == L1:
        return _loose_distance(L1, 1, first, second, dims)
    return _loose_distance(metric.norm, metric.power, first, second, dims)


def reduced_distance(metric: Metric, first: tuple[float, ...], second: tuple[float, ...]) -> float:
    """Return the reduced distance between two points of equal length, for callers in plain Python."""
    both: Buffer = Buffer.of(b"d", [*first, *second])
    if len(first) != len(second):
        raise ValueError("the points differ in length")
    row: int32 = 1
    reduced = declare(double)
    distances_from(metric, both.doubles, both.doubles, address(row), 1, len(first), address(reduced))
    return reduced


@inline
@cfunc
@nogil
@exceptval(check=False)
def _four_distances(
    norm: Norm, power: int32, firsts: pointer[p_double], seconds: pointer[p_double], dims: Size, out: p_double
) -> void:
    """Write the reduced distances of four pairs of points. Four sums at once hide the additions' latency."""
    totals = declare("double[4]")
    for pair in range(4):
        totals[pair] = 0
    for axis in range(dims):
        for pair in range(4):
            totals[pair] = _add_axis(norm, power, totals[pair], firsts[pair][axis], seconds[pair][axis])
    for pair in range(4):
        out[pair] = totals[pair]


def pair_distances(
    metric: Metric,
    firsts: pointer[p_double],
    seconds: pointer[p_double],
    count: Size,
    dims: Size,
    out: p_double,
) -> void:
    """Write the reduced distance between firsts[i] and seconds[i] to out[i], for each i < count."""
    if metric.norm == NO_NORM:
        for at in range(count):
            out[at] = metric.measure(firsts[at], seconds[at], dims)
        return
    grouped_pairs = count - count % 4
    for at in range(0, grouped_pairs, 4):
        if metric.norm == L2:
            _four_distances(L2, 2, firsts + at, seconds + at, dims, out + at)
        elif metric.norm == L1:
            _four_distances(L1, 1, firsts + at, seconds + at, dims, out + at)
        elif metric.norm == DOT:
            _four_distances(DOT, 1, firsts + at, seconds + at, dims, out + at)
        elif metric.power == 3:
            _four_distances(LP, 3, firsts + at, seconds + at, dims, out + at)
        else:
            _four_distances(metric.norm, metric.power, firsts + at, seconds + at, dims, out + at)
    for at in range(grouped_pairs, count):
        total = 0.0
        for axis in range(dims):
            total = _add_axis(metric.norm, metric.power, total, firsts[at][axis], seconds[at][axis])
        out[at] = total


def distances_from(
    metric: Metric, origin: p_double, points: p_double, rows: p_int, count: Size, dims: Size, out: p_double
) -> void:
    """Write the reduced distance from `origin` to row rows[i] of `points` to out[i], for each i < count."""
    origins = declare("double*[BLOCK]")
    others = declare("double*[BLOCK]")
    done: Size = 0
    while done < count:
        size = min(count - done, BLOCK)
        for at in range(size):
            origins[at] = origin
            others[at] = points + rows[done + at] * dims
        pair_distances(metric, origins, others, size, dims, out + done)
        done += size


@inline
@cfunc
@nogil
@exceptval(check=False)
def _lane_distances(
    norm: Norm,
    power: int32,
    lanes: int32,
    query: p_double,
    block: p_double,
    stride: Size,
    dims: Size,
    out: p_double,
) -> void:
    """Write the reduced distances to `lanes` points, of which point i is at block[axis * stride + i]."""
    totals = declare("double[BLOCK]")
    for lane in range(lanes):
        totals[lane] = _add_axis(norm, power, 0, query[0], block[lane])
    for axis in range(1, dims):
        block += stride
        for lane in range(lanes):
            totals[lane] = _add_axis(norm, power, totals[lane], query[axis], block[lane])
    for lane in range(lanes):
        out[lane] = totals[lane]


@inline
@cfunc
@nogil
@exceptval(check=False)
def _lane_distances_by_norm(
    metric: Metric, lanes: int32, query: p_double, block: p_double, stride: Size, dims: Size, out: p_double
) -> void:
    """Call `_lane_distances` with the metric's norm as a constant."""
    if metric.norm == L2:
        _lane_distances(L2, 2, lanes, query, block, stride, dims, out)
    elif metric.norm == L1:
        _lane_distances(L1, 1, lanes, query, block, stride, dims, out)
    elif metric.norm == LINF:
        _lane_distances(LINF, 1, lanes, query, block, stride, dims, out)
    elif metric.norm == DOT:
        _lane_distances(DOT, 1, lanes, query, block, stride, dims, out)
    elif metric.power == 3:
        _lane_distances(LP, 3, lanes, query, block, stride, dims, out)
    else:
        _lane_distances(metric.norm, metric.power, lanes, query, block, stride, dims, out)


def pack_blocks(points: Points, rows: p_int, count: Size, block: p_double) -> void:
    """Copy those rows into consecutive blocks of up to BLOCK points, each stored axis by axis.

    `rows` must lie in a Buffer, as it is read a little past its end.
    """
    dims, values = points.dims, points.values.doubles
    while count > 0:
        width = min(count, BLOCK)
        for lane in range(width):
            prefetch(values + rows[lane + AHEAD] * dims)
            point = values + rows[lane] * dims
            for axis in range(dims):
                block[axis * width + lane] = point[axis]
        rows += width
        block += width * dims
        count -= width


def block_distances(
    metric: Metric,
    query: p_double,
    block: p_double,
    stride: Size,
    dims: Size,
    kth_distance: double,
    out: p_double,
) -> uint:
    """Write the reduced distances from the query to BLOCK points, and return a mask of those that are near.

    Bit i of the mask is set if point i is no farther than `kth_distance`. Its coordinates are at
    block[axis * stride + i]. If the block has fewer points, the caller must ignore the other lanes.
    """
    _lane_distances_by_norm(metric, BLOCK, query, block, stride, dims, out)
    within: uint = 0
    for vector in range(BLOCK // LANES):
        within |= cast(uint, lanes_at_most(out + vector * LANES, kth_distance)) << vector * LANES
    return within


def centre_distances(metric: Metric, query: p_double, centres: p_double, dims: Size, out: p_double) -> void:
    """Write the reduced distances from the query to FANOUT points, which are stored axis by axis."""
    _lane_distances_by_norm(metric, FANOUT, query, centres, FANOUT, dims, out)


@inline
@cfunc
@nogil
@exceptval(check=False)
def _box_distances(
    norm: Norm, power: int32, query: p_double, boxes: p_double, dims: Size, out: p_double
) -> void:
    totals = declare("double[FANOUT]")
    for lane in range(FANOUT):
        totals[lane] = 0
    for axis in range(dims):
        x = query[axis]
        for lane in range(FANOUT):
            totals[lane] = _add_difference(
                norm, power, totals[lane], x - min(max(x, boxes[lane]), boxes[FANOUT + lane])
            )
        boxes += 2 * FANOUT
    for lane in range(FANOUT):
        out[lane] = totals[lane]


def box_distances(metric: Metric, query: p_double, boxes: p_double, dims: Size, out: p_double) -> void:
    """Write the reduced distance from the query to the nearest point of each of FANOUT boxes.

    For each axis in turn, `boxes` holds FANOUT low sides and then FANOUT high sides. Rounding is monotone and
    the axes are taken in the usual order, so no point in a box has a smaller computed distance than the box.
    """
    if metric.norm == L2:
        _box_distances(L2, 2, query, boxes, dims, out)
    elif metric.norm == L1:
        _box_distances(L1, 1, query, boxes, dims, out)
    elif metric.norm == LINF:
        _box_distances(LINF, 1, query, boxes, dims, out)
    elif metric.power == 3:
        _box_distances(LP, 3, query, boxes, dims, out)
    else:
        _box_distances(metric.norm, metric.power, query, boxes, dims, out)
