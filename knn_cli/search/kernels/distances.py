"""The one definition of each fold, applied to the layouts that the indexes use.

A reduced distance folds the axes' gaps in order, from zero, in float64. Vector lanes hold different
points, never different axes, so every layout and instruction set gives the same bits.
Each public function passes the common folds on as constants, which compiles a loop for each.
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
from cython.cimports.knn_cli.core.buffer import PADDING, Buffer
from cython.cimports.knn_cli.core.intrinsics import Wide
from cython.cimports.knn_cli.core.metrics.metric import L1, L2, LINF, LP, NO_NORM, Metric, Norm
from cython.cimports.knn_cli.search.kernels.distances import BLOCK, FAN
from cython.cimports.knn_cli.search.kernels.lanes import LANES, lanes_at_most
from cython.cimports.libc.float import DBL_EPSILON
from cython.cimports.libc.math import fabs

assert BLOCK * sizeof(double) <= PADDING, "a leaf's last block is read whole"
assert FAN <= BLOCK <= 8 * sizeof(uint), "each lane has a bit in a mask"


@inline
@cfunc
@nogil
@exceptval(check=False)
def _add_difference(norm: Norm, power: int32, total: double, gap: double) -> double:
    size: double = fabs(gap)
    if norm == L2:
        return total + gap * gap
    if norm == L1:
        return total + size
    if norm == LINF:
        return max(total, size)
    raised = size if power & 1 else 1.0
    for bit in range(1, 6):  # a fixed number of steps, so that lanes still go together
        size *= size
        raised = raised * size if power >> bit & 1 else raised
    return total + raised


def add_difference(metric: Metric, total: double, gap: double) -> double:
    return _add_difference(metric.norm, metric.power, total, gap)


def wide_distance(metric: Metric, first: p_double, second: p_double, dims: Size) -> Wide:
    """The first three folds without rounding, for integers up to 2^53. At any d they fit 126 bits."""
    total: Wide = 0
    for axis in range(dims):
        gap: longlong = cast(longlong, first[axis]) - cast(longlong, second[axis])
        size: Wide = cast(Bits, -gap if gap < 0 else gap)
        if metric.norm == L2:
            total += size * size
        elif metric.norm == L1:
            total += size
        elif metric.norm == LINF:
            total = max(total, size)
    return total


def rounding_bound(dims: Size) -> double:
    """Above the relative error of a reduced distance and of its length, summed in any order."""
    return cast(double, (dims + 4) * DBL_EPSILON)


@inline
@cfunc
@nogil
@exceptval(check=False)
def _across_axes(norm: Norm, power: int32, first: p_double, second: p_double, dims: Size) -> double:
    totals = declare("double[16]")
    total, whole = 0.0, dims - dims % 16
    if whole:
        for lane in range(16):
            totals[lane] = 0
        for start in range(0, whole, 16):
            for lane in range(16):
                totals[lane] = _add_difference(
                    norm, power, totals[lane], first[start + lane] - second[start + lane]
                )
        for lane in range(16):
            total = max(total, totals[lane]) if norm == LINF else total + totals[lane]
    for axis in range(whole, dims):
        total = _add_difference(norm, power, total, first[axis] - second[axis])
    return total


def loose_distance(metric: Metric, first: p_double, second: p_double, dims: Size) -> double:
    """Quick, but folded in another order: for bounds, never for ranking."""
    if metric.norm == L2:
        return _across_axes(L2, 2, first, second, dims)
    if metric.norm == L1:
        return _across_axes(L1, 1, first, second, dims)
    return _across_axes(metric.norm, metric.power, first, second, dims)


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
def _four_pairs(
    norm: Norm, power: int32, firsts: pointer[p_double], seconds: pointer[p_double], dims: Size, out: p_double
) -> void:
    """Four sums at once hide the latency of the additions."""
    totals = declare("double[4]")
    for pair in range(4):
        totals[pair] = 0
    for axis in range(dims):
        for pair in range(4):
            totals[pair] = _add_difference(
                norm, power, totals[pair], firsts[pair][axis] - seconds[pair][axis]
            )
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
    if metric.norm == NO_NORM:
        for at in range(count):
            out[at] = metric.measure(firsts[at], seconds[at], dims)
        return
    whole = count - count % 4
    for at in range(0, whole, 4):
        if metric.norm == L2:
            _four_pairs(L2, 2, firsts + at, seconds + at, dims, out + at)
        elif metric.norm == L1:
            _four_pairs(L1, 1, firsts + at, seconds + at, dims, out + at)
        elif metric.power == 3:
            _four_pairs(LP, 3, firsts + at, seconds + at, dims, out + at)
        else:
            _four_pairs(metric.norm, metric.power, firsts + at, seconds + at, dims, out + at)
    for at in range(whole, count):
        total = 0.0
        for axis in range(dims):
            total = _add_difference(metric.norm, metric.power, total, firsts[at][axis] - seconds[at][axis])
        out[at] = total


def distances_from(
    metric: Metric, origin: p_double, points: p_double, rows: p_int, count: Size, dims: Size, out: p_double
) -> void:
    """From `origin` to the given rows of `points`."""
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
def _lanes(
    norm: Norm,
    power: int32,
    lanes: int32,
    query: p_double,
    block: p_double,
    stride: Size,
    dims: Size,
    out: p_double,
) -> void:
    totals = declare("double[BLOCK]")
    for lane in range(lanes):
        totals[lane] = _add_difference(norm, power, 0, query[0] - block[lane])
    for axis in range(1, dims):
        block += stride
        for lane in range(lanes):
            totals[lane] = _add_difference(norm, power, totals[lane], query[axis] - block[lane])
    for lane in range(lanes):
        out[lane] = totals[lane]


@inline
@cfunc
@nogil
@exceptval(check=False)
def _lanes_by_norm(
    metric: Metric, lanes: int32, query: p_double, block: p_double, stride: Size, dims: Size, out: p_double
) -> void:
    if metric.norm == L2:
        _lanes(L2, 2, lanes, query, block, stride, dims, out)
    elif metric.norm == L1:
        _lanes(L1, 1, lanes, query, block, stride, dims, out)
    elif metric.norm == LINF:
        _lanes(LINF, 1, lanes, query, block, stride, dims, out)
    elif metric.power == 3:
        _lanes(LP, 3, lanes, query, block, stride, dims, out)
    else:
        _lanes(metric.norm, metric.power, lanes, query, block, stride, dims, out)


def block_distances(
    metric: Metric,
    query: p_double,
    block: p_double,
    stride: Size,
    dims: Size,
    kth_distance: double,
    out: p_double,
) -> uint:
    """To BLOCK points stored axis by axis. Returns a bit for each that is no farther than `kth_distance`."""
    _lanes_by_norm(metric, BLOCK, query, block, stride, dims, out)
    within: uint = 0
    for vector in range(BLOCK // LANES):
        within |= cast(uint, lanes_at_most(out + vector * LANES, kth_distance)) << vector * LANES
    return within


def centre_distances(metric: Metric, query: p_double, centres: p_double, dims: Size, out: p_double) -> void:
    """To FAN points stored axis by axis."""
    _lanes_by_norm(metric, FAN, query, centres, FAN, dims, out)


@inline
@cfunc
@nogil
@exceptval(check=False)
def _boxes(norm: Norm, power: int32, query: p_double, boxes: p_double, dims: Size, out: p_double) -> void:
    totals = declare("double[FAN]")
    for lane in range(FAN):
        totals[lane] = 0
    for axis in range(dims):
        x = query[axis]
        for lane in range(FAN):
            totals[lane] = _add_difference(
                norm, power, totals[lane], x - min(max(x, boxes[lane]), boxes[FAN + lane])
            )
        boxes += 2 * FAN
    for lane in range(FAN):
        out[lane] = totals[lane]


def box_distances(metric: Metric, query: p_double, boxes: p_double, dims: Size, out: p_double) -> void:
    """To the nearest point of FAN boxes, stored axis by axis as FAN low sides then FAN high sides.

    Rounding is monotone and the axes fold in the same order, so no point in a box comes out nearer.
    """
    if metric.norm == L2:
        _boxes(L2, 2, query, boxes, dims, out)
    elif metric.norm == L1:
        _boxes(L1, 1, query, boxes, dims, out)
    elif metric.norm == LINF:
        _boxes(LINF, 1, query, boxes, dims, out)
    elif metric.power == 3:
        _boxes(LP, 3, query, boxes, dims, out)
    else:
        _boxes(metric.norm, metric.power, query, boxes, dims, out)
