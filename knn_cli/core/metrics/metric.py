"""The base class of the metrics.

A distance has three forms, which rise and fall together:

    reduced distance   what searches compute and rank by, such as a sum of squares
    length             its `power`-th root; under a norm, this obeys the triangle inequality
    distance           what users see, such as kilometres
"""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    address,
    cast,
    cfunc,
    double,
    exceptval,
    inline,
    int as int32,
    nogil,
    p_double,
    ulonglong as Bits,
    void,
)
from cython.cimports.knn_cli.core.metrics.metric import DOT, L1, L2, LINF, LP, NO_NORM, Norm
from cython.cimports.libc.math import INFINITY, NAN, nextafter, pow, sqrt

from knn_cli.core.limits import MAX_POWER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.points import Points, PointSet
    from knn_cli.core.pool import Pool

__all__ = ["DOT", "L1", "L2", "LINF", "LP", "MEAN", "MEDIAN", "NO_NORM", "Metric"]
globals().update(NO_NORM=NO_NORM, L1=L1, L2=L2, LINF=LINF, LP=LP, DOT=DOT)  # for plain Python

MEAN, MEDIAN = "mean", "median"


@cfunc
@nogil
@exceptval(check=False)
def _higher_power(power: int32, length: double) -> double:
    """Return length^power by repeated multiplication, which gives the same bits on every machine."""
    raised = length
    for _ in range(power - 1):
        raised *= length
    return raised


@cfunc
@nogil
@exceptval(check=False)
def _higher_root(power: int32, reduced: double) -> double:
    """Return the largest length whose power is at most `reduced`, whatever the last bits of `pow` are."""
    root: double = pow(reduced, 1.0 / power)
    if 1e-300 < reduced < INFINITY:
        while _higher_power(power, root) <= reduced:
            root = nextafter(root, INFINITY)
        while _higher_power(power, root) > reduced:
            root = nextafter(root, 0)
    return root


@inline
@cfunc
@nogil
@exceptval(check=False)
def _root(power: int32, reduced: double) -> double:
    if power == 2:
        return cast(double, sqrt(reduced))
    return reduced if power == 1 else _higher_root(power, reduced)


@inline
@cfunc
@nogil
@exceptval(check=False)
def _raised(power: int32, length: double) -> double:
    if power == 2:
        return length * length
    return length if power == 1 else _higher_power(power, length)


class Metric:
    """A way to measure how far apart two points are.

    The simplest subclass overrides `measure` and `tie_tolerance`, and is then served by a plain scan. One
    that names a `norm` instead, of the points as `embed` maps them, gets the fast indexes.

    A subclass is a `@cclass`. `measure`, `distance` and `divisor` are C methods, so an override needs the
    decorators `@cfunc @nogil @exceptval(check=False)`. docs/architecture.md has an example.
    """

    # Whether the distance is a norm of the coordinates' own differences. Only then are integers and short
    # decimals ranked exactly, trees drawn, and random tests made.
    is_p_norm = False  # only PNorm sets it; a new one is its subclass
    is_lat_lon = False  # whether a point is a latitude and a longitude, in degrees
    is_signed = False  # whether distances can be negative, so that they are no lengths of any kind
    # Whether it has a norm, and `embed` does no more than divide each point by its `divisor`, which may be 1.
    embeds_by_dividing = False
    takes_power = False  # whether the constructor needs the value of -p

    def __init__(self, norm: Norm = NO_NORM, power: int32 = 1, per_unit: double = 1) -> None:
        """Check and keep the norm and its `power`: 2 for L2, 3 or more for LP, and otherwise 1.

        `per_unit` is the factor by which the coordinates have been multiplied, which `distance` divides
        out.
        """
        usual_power = 2 if norm == L2 else 1
        if not (3 <= power <= MAX_POWER if norm == LP else power == usual_power):
            raise ValueError(f"that norm cannot have the power {power}")
        self.norm = norm
        self.power = power
        self.per_unit = per_unit

    # What a subclass may override.

    def measure(self, first: p_double, second: p_double, dims: Size) -> double:
        """Return the reduced distance between two points: finite, and never negative.

        It is called only if the metric has no norm. Use plain arithmetic, in a fixed order, so that every
        machine gets the same bits.
        """
        return cast(double, NAN)

    def tie_tolerance(self, dims: int) -> float:
        """Return an absolute bound on the difference between two computed lengths that are truly equal.

        Lengths that close tie, and go in row order; with 0, rounding decides their order. For a ratio of two
        sums that lies in [0, 1], (dims + 4) * 2^-50 will do. The p-norms settle ties by exact arithmetic.
        """
        return 0.0

    def distance(self, reduced: double) -> double:
        """Return the distance that users see. It must never fall as `reduced` grows."""
        return _root(self.power, reduced) / self.per_unit

    def first_invalid_row(self, points: PointSet) -> tuple[int, str] | None:
        """Return the first row that this metric cannot measure and the reason, or None if all are valid."""
        return None

    def embed(self, points: Points, pool: Pool) -> Points:
        """Map valid points to the coordinates that are measured. Released points may be overwritten."""
        return points

    def divisor(self, point: p_double, dims: Size) -> double:
        """Return the positive number by which `embed` divides that point, if it `embeds_by_dividing`."""
        return 1

    def in_units(self, per_unit: double) -> Metric:
        """Return this metric for coordinates that have been multiplied by `per_unit`, if they can be."""
        raise NotImplementedError

    def centre(self) -> str | None:
        """Return MEAN or MEDIAN, whichever makes a class's centre for --centroid, or None if neither does."""
        return None

    def for_embedded_points(self) -> Metric:
        """Return the metric whose `embed` takes a mean of embedded points back among the embedded points."""
        return self

    # What follows from the above.

    def length(self, reduced: double) -> double:
        """Return the length that goes with a reduced distance."""
        return _root(self.power, reduced)

    def reduced(self, length: double) -> double:
        """Return the reduced distance that goes with a length."""
        return _raised(self.power, length)

    def to_lengths(self, values: p_double, count: Size) -> void:
        """Replace each reduced distance with its length."""
        power = self.power
        for at in range(count):
            values[at] = _root(power, values[at])

    def to_reduced(self, values: p_double, count: Size) -> void:
        """Replace each length with its reduced distance."""
        power = self.power
        for at in range(count):
            values[at] = _raised(power, values[at])

    def squares_beyond(
        self, reduced: p_double, count: Size, nearest: double, width: double, out: p_double
    ) -> void:
        """Write (d^2 - n^2) / width^2 for each distance d, where n is the distance of `nearest`.

        Gaussian weights need this. `reduced` and `nearest` are reduced distances.
        """
        base = self.distance(nearest)
        for at in range(count):
            distance = self.distance(reduced[at])
            out[at] = (distance - base) / width * ((distance + base) / width)

    def distance_of(self, reduced: double) -> float:
        """Call `distance` from plain Python."""
        return self.distance(reduced)

    def length_of(self, reduced: double) -> float:
        """Call `length` from plain Python."""
        return self.length(reduced)

    def reduced_of(self, length: double) -> float:
        """Call `reduced` from plain Python."""
        return self.reduced(length)

    def largest_within(self, radius: double) -> float:
        """Return the largest reduced distance whose float64 distance is at most `radius`."""
        found: Bits = 0
        for bit in range(62, -1, -1):  # positive floats order as their bits do
            tried: Bits = found | cast(Bits, 1) << bit
            if self.distance(cast(p_double, address(tried))[0]) <= radius:
                found = tried
        return cast(p_double, address(found))[0]
