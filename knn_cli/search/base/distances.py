"""The one definition of each metric, applied to the layouts that the indexes use.

A reduced distance folds the axes' gaps in order, from zero, in float64. Vector lanes hold different
points, never different axes, so every layout and instruction set gives the same bits.
Each public function passes the metric on as a constant, which compiles one loop for each metric.
"""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    cast,
    cfunc,
    declare,
    double,
    exceptval,
    inline,
    int as int32,
    nogil,
    p_double,
    p_int,
    pointer,
    uint,
    void,
)
from cython.cimports.knn_cli.search.base.distances import BLOCK, CHEBYSHEV, EUCLIDEAN, FAN, MANHATTAN
from cython.cimports.knn_cli.search.base.lanes import LANES, lanes_at_most
from cython.cimports.libc.math import fabs

METRICS: dict[str, int] = {"euclidean": EUCLIDEAN, "manhattan": MANHATTAN, "chebyshev": CHEBYSHEV}


@inline
@cfunc
@nogil
@exceptval(check=False)
def _fold(metric: int32, total: double, gap: double) -> double:
    if metric == EUCLIDEAN:
        return total + gap * gap
    size: double = fabs(gap)
    return total + size if metric == MANHATTAN else max(total, size)


def reduced_distance(metric: int32, first: tuple[float, ...], second: tuple[float, ...]) -> float:
    total = 0.0
    for at in range(len(first)):
        total = _fold(metric, total, first[at] - second[at])
    return total


def integer_distance(metric: int32, first: tuple[float, ...], second: tuple[float, ...]) -> int:
    """The reduced distance between integer points, without rounding."""
    gaps = [abs(int(a) - int(b)) for a, b in zip(first, second, strict=True)]
    if metric == EUCLIDEAN:
        return sum([gap * gap for gap in gaps])
    return sum(gaps) if metric == MANHATTAN else max(gaps)


@inline
@cfunc
@nogil
@exceptval(check=False)
def _four_pairs(
    metric: int32, firsts: pointer[p_double], seconds: pointer[p_double], dims: Size, out: p_double
) -> void:
    """Four sums at once hide the latency of the additions."""
    totals = declare("double[4]")
    for pair in range(4):
        totals[pair] = 0
    for axis in range(dims):
        for pair in range(4):
            totals[pair] = _fold(metric, totals[pair], firsts[pair][axis] - seconds[pair][axis])
    for pair in range(4):
        out[pair] = totals[pair]


def pair_distances(
    metric: int32,
    firsts: pointer[p_double],
    seconds: pointer[p_double],
    count: Size,
    dims: Size,
    out: p_double,
) -> void:
    whole = count - count % 4
    for at in range(0, whole, 4):
        if metric == EUCLIDEAN:
            _four_pairs(EUCLIDEAN, firsts + at, seconds + at, dims, out + at)
        elif metric == MANHATTAN:
            _four_pairs(MANHATTAN, firsts + at, seconds + at, dims, out + at)
        else:
            _four_pairs(CHEBYSHEV, firsts + at, seconds + at, dims, out + at)
    for at in range(whole, count):
        total = 0.0
        for axis in range(dims):
            total = _fold(metric, total, firsts[at][axis] - seconds[at][axis])
        out[at] = total


def distances_from(
    metric: int32, origin: p_double, points: p_double, rows: p_int, count: Size, dims: Size, out: p_double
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
    metric: int32, lanes: int32, query: p_double, block: p_double, stride: Size, dims: Size, out: p_double
) -> void:
    totals = declare("double[BLOCK]")
    for lane in range(lanes):
        totals[lane] = _fold(metric, 0, query[0] - block[lane])
    for axis in range(1, dims):
        block += stride
        for lane in range(lanes):
            totals[lane] = _fold(metric, totals[lane], query[axis] - block[lane])
    for lane in range(lanes):
        out[lane] = totals[lane]


@inline
@cfunc
@nogil
@exceptval(check=False)
def _lanes_by_metric(
    metric: int32, lanes: int32, query: p_double, block: p_double, stride: Size, dims: Size, out: p_double
) -> void:
    if metric == EUCLIDEAN:
        _lanes(EUCLIDEAN, lanes, query, block, stride, dims, out)
    elif metric == MANHATTAN:
        _lanes(MANHATTAN, lanes, query, block, stride, dims, out)
    else:
        _lanes(CHEBYSHEV, lanes, query, block, stride, dims, out)


def block_distances(
    metric: int32, query: p_double, block: p_double, stride: Size, dims: Size, worst: double, out: p_double
) -> uint:
    """To BLOCK points stored axis by axis. Returns a bit for each that is no farther than `worst`."""
    _lanes_by_metric(metric, BLOCK, query, block, stride, dims, out)
    within: uint = 0
    for vector in range(BLOCK // LANES):
        within |= cast(uint, lanes_at_most(out + vector * LANES, worst)) << vector * LANES
    return within


def centre_distances(metric: int32, query: p_double, centres: p_double, dims: Size, out: p_double) -> void:
    """To FAN points stored axis by axis."""
    _lanes_by_metric(metric, FAN, query, centres, FAN, dims, out)


@inline
@cfunc
@nogil
@exceptval(check=False)
def _boxes(metric: int32, query: p_double, boxes: p_double, dims: Size, out: p_double) -> void:
    totals = declare("double[FAN]")
    for lane in range(FAN):
        totals[lane] = 0
    for axis in range(dims):
        x = query[axis]
        for lane in range(FAN):
            totals[lane] = _fold(metric, totals[lane], x - min(max(x, boxes[lane]), boxes[FAN + lane]))
        boxes += 2 * FAN
    for lane in range(FAN):
        out[lane] = totals[lane]


def box_distances(metric: int32, query: p_double, boxes: p_double, dims: Size, out: p_double) -> void:
    """To the nearest point of FAN boxes, stored axis by axis as FAN low sides then FAN high sides.

    Rounding is monotone and the axes fold in the same order, so no point in a box comes out nearer.
    """
    if metric == EUCLIDEAN:
        _boxes(EUCLIDEAN, query, boxes, dims, out)
    elif metric == MANHATTAN:
        _boxes(MANHATTAN, query, boxes, dims, out)
    else:
        _boxes(CHEBYSHEV, query, boxes, dims, out)
