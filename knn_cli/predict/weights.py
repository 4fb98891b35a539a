"""How much a neighbour counts, by its distance."""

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
    void,
)
from cython.cimports.knn_cli.core.metrics.metric import Metric
from cython.cimports.knn_cli.predict.weights import GAUSSIAN, INVERSE, UNIFORM

WEIGHTS: dict[str, int] = {"uniform": UNIFORM, "inverse": INVERSE, "gaussian": GAUSSIAN}
SMALLEST_SHOWN = declare(double, 1e-100)

TAYLOR = declare("double[14]")  # 1 / i!
TAYLOR[0] = 1
for _term in range(1, 14):
    TAYLOR[_term] = TAYLOR[_term - 1] / _term


@inline
@cfunc
@nogil
@exceptval(check=False)
def _decay(lanes: int32, values: p_double) -> void:
    """Each x >= 0 becomes exp(-x / 2). The C library's last bit differs between processors; ours does not."""
    rests = declare("double[12]")
    totals = declare("double[12]")
    powers = declare("long long[12]")
    for lane in range(lanes):
        x: double = values[lane] / 2 if values[lane] < 1416 else 709.0  # whose power of two has no bits: 0
        halvings = cast(int32, x * 1.4426950408889634 + 0.5)
        rests[lane] = (
            halvings * 0.6931471803691238 - x
        ) + halvings * 1.9082149292705877e-10  # ln 2, in parts
        totals[lane], powers[lane] = TAYLOR[13], cast(longlong, 1023 - halvings) << 52
    for term in range(12, -1, -1):
        for lane in range(lanes):
            totals[lane] = totals[lane] * rests[lane] + TAYLOR[term]
    for lane in range(lanes):
        values[lane] = totals[lane] * cast(p_double, powers)[lane]


class Weighting:
    """Takes reduced distances. A `sigma` of None stands for the distance of the farthest neighbour used."""

    def __init__(self, name: str, offset: double, sigma: float | None, metric: Metric) -> None:
        self.kind = WEIGHTS[name]
        self.offset = offset
        self.sigma = sigma or 0
        self.metric = metric
        self.follows_k = self.kind == GAUSSIAN and sigma is None

    def width(self, farthest: double) -> double:
        return self.metric.distance(farthest) if self.follows_k else self.sigma

    def weight(self, reduced: double, nearest: double, width: double) -> double:
        """Gaussian weights are relative to that of `nearest`, so they cannot all underflow."""
        if self.kind == INVERSE:
            if nearest == 0 and self.offset == 0:
                return reduced == 0
            return 1 / (self.metric.distance(reduced) + self.offset)
        if self.kind == UNIFORM or reduced == nearest:
            return 1
        value = declare(double)
        self.metric.squares_beyond(address(reduced), 1, nearest, width, address(value))
        _decay(1, address(value))
        return value

    def fill(self, reduced: p_double, count: Size, nearest: double, width: double, out: p_double) -> void:
        """`weight`, for many at once."""
        whole: Size = count - count % 12 if self.kind == GAUSSIAN and width > 0 else 0
        if whole:
            self.metric.squares_beyond(reduced, whole, nearest, width, out)
            for start in range(0, whole, 12):
                _decay(12, out + start)
        for at in range(whole, count):
            out[at] = self.weight(reduced[at], nearest, width)

    def unit(self, nearest: double, width: double) -> double:
        """Turns weights into the formula's own, for display, unless those are vanishingly small."""
        own = self.weight(nearest, 0, width) if self.kind == GAUSSIAN else 1.0
        return own if own > SMALLEST_SHOWN else 1.0
