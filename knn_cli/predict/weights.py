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
MIN_DISPLAY_SCALE = declare(double, 1e-100)

TAYLOR = declare("double[14]")  # 1 / i!
TAYLOR[0] = 1
for _term in range(1, 14):
    TAYLOR[_term] = TAYLOR[_term - 1] / _term


@inline
@cfunc
@nogil
@exceptval(check=False)
def _decay(lanes: int32, values: p_double) -> void:
    """Replace each of up to 12 values x >= 0 with exp(-x / 2), as a power of two times a Taylor series.

    The last bit of the C library's exp differs between processors, and this one's does not.
    """
    remainders = declare("double[12]")
    totals = declare("double[12]")
    powers = declare("long long[12]")
    for lane in range(lanes):
        # 709 takes 1023 halvings, which leaves the power of two without any bits, and so gives 0.
        x: double = values[lane] / 2 if values[lane] < 1416 else 709.0
        halvings = cast(int32, x * 1.4426950408889634 + 0.5)  # x / ln 2, rounded
        # The two constants add up to ln 2, with more precision than one float64 has.
        remainders[lane] = (halvings * 0.6931471803691238 - x) + halvings * 1.9082149292705877e-10
        totals[lane], powers[lane] = TAYLOR[13], cast(longlong, 1023 - halvings) << 52
    for term in range(12, -1, -1):
        for lane in range(lanes):
            totals[lane] = totals[lane] * remainders[lane] + TAYLOR[term]
    for lane in range(lanes):
        values[lane] = totals[lane] * cast(p_double, powers)[lane]


class Weighting:
    """The rule that turns a neighbour's reduced distance into its weight. `name` is a key of WEIGHTS.

    At a distance d, an inverse weight is 1 / (d + offset), and a Gaussian one is exp(-d^2 / (2 sigma^2)). A
    `sigma` of None stands for the distance of the farthest neighbour used.
    """

    def __init__(self, name: str, offset: double, sigma: float | None, metric: Metric) -> None:
        self.kind = WEIGHTS[name]
        self.offset = offset
        self.sigma = sigma or 0
        self.metric = metric
        self.follows_k = self.kind == GAUSSIAN and sigma is None

    def width(self, farthest: double) -> double:
        """Return the sigma of Gaussian weights, given the reduced distance of the farthest neighbour used."""
        return self.metric.distance(farthest) if self.follows_k else self.sigma

    def weight(self, reduced: double, nearest: double, width: double) -> double:
        """Return the weight at the reduced distance `reduced`, where `nearest` is the nearest neighbour's.

        Gaussian weights are divided by that of `nearest`, so that they cannot all underflow.
        """
        if self.kind == INVERSE:
            if nearest == 0 and self.offset == 0:
                # Neighbours at the query itself would weigh infinitely, so only they count.
                return reduced == 0
            return 1 / (self.metric.distance(reduced) + self.offset)
        if self.kind == UNIFORM or reduced == nearest:
            return 1
        value = declare(double)
        self.metric.squares_beyond(address(reduced), 1, nearest, width, address(value))
        _decay(1, address(value))
        return value

    def fill(self, reduced: p_double, count: Size, nearest: double, width: double, out: p_double) -> void:
        """Write the `weight` of each of `count` reduced distances to `out`. Gaussian ones are vectorised."""
        vectorised: Size = count - count % 12 if self.kind == GAUSSIAN and width > 0 else 0
        if vectorised:
            self.metric.squares_beyond(reduced, vectorised, nearest, width, out)
            for start in range(0, vectorised, 12):
                _decay(12, out + start)
        for at in range(vectorised, count):
            out[at] = self.weight(reduced[at], nearest, width)

    def display_scale(self, nearest: double, width: double) -> double:
        """Return the factor that turns results of `weight` into the formula's own values, for display.

        It is 1 if those values would be vanishingly small.
        """
        scale = self.weight(nearest, 0, width) if self.kind == GAUSSIAN else 1.0
        return scale if scale > MIN_DISPLAY_SCALE else 1.0
