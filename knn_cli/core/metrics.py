"""The metrics.

Searches rank by a *reduced* distance, the fold of the gaps along the axes (see search.base.distances).
Its `power`-th root is a *length*, which obeys the triangle inequality. The *distance* is what users see.
"""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    address,
    cast,
    cclass,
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
from cython.cimports.knn_cli.core.metrics import CUBES, LARGEST, SIZES, SQUARES
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.libc.math import INFINITY, fabs, nextafter, pow, sqrt

from knn_cli.core.limits import LARGEST_REDUCED, MAX_POWER

SUM_OF_SQUARES: int = SQUARES
SUM_OF_SIZES: int = SIZES
LARGEST_SIZE: int = LARGEST
assert CUBES == 3


@cfunc
@nogil
@exceptval(check=False)
def _higher_power(power: int32, length: double) -> double:
    raised = length
    for _ in range(power - 1):
        raised *= length
    return raised


@cfunc
@nogil
@exceptval(check=False)
def _higher_root(power: int32, reduced: double) -> double:
    """The largest length whose power is no more. `pow` only guesses, so its last bits do not matter."""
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
    return sqrt(reduced) if power == 2 else reduced if power == 1 else _higher_root(power, reduced)


@inline
@cfunc
@nogil
@exceptval(check=False)
def _raised(power: int32, length: double) -> double:
    return length * length if power == 2 else length if power == 1 else _higher_power(power, length)


class Metric:
    """Coordinates count units of which `per_unit` make 1."""

    def __init__(self, fold: int32, per_unit: double) -> None:
        if not 0 <= fold <= MAX_POWER:
            raise ValueError(f"there is no fold {fold}")
        self.fold = fold
        self.power = {SQUARES: 2, SIZES: 1, LARGEST: 1}.get(fold, fold)
        self.on_sphere = False
        self.per_unit = per_unit

    def length(self, reduced: double) -> double:
        return _root(self.power, reduced)

    def reduced(self, length: double) -> double:
        return _raised(self.power, length)

    def to_lengths(self, values: p_double, count: Size) -> void:
        power = self.power
        for at in range(count):
            values[at] = _root(power, values[at])

    def to_reduced(self, values: p_double, count: Size) -> void:
        power = self.power
        for at in range(count):
            values[at] = _raised(power, values[at])

    def distance(self, reduced: double) -> double:
        """Never falls as `reduced` grows."""
        return _root(self.power, reduced) / self.per_unit

    def squares_beyond(
        self, reduced: p_double, count: Size, nearest: double, width: double, out: p_double
    ) -> void:
        """By how much each squared distance exceeds that of `nearest`, in squared `width`s."""
        base = self.distance(nearest)
        for at in range(count):
            distance = self.distance(reduced[at])
            out[at] = (distance - base) / width * ((distance + base) / width)

    def is_plain(self) -> bool:
        """Whether it takes any points, as they are."""
        return self.power <= 2 and not self.on_sphere

    def first_invalid_row(self, points: Points) -> tuple[int, str] | None:
        """The first row that this metric cannot measure, and why."""
        return None

    def distance_of(self, reduced: double) -> float:
        return self.distance(reduced)

    def length_of(self, reduced: double) -> float:
        return self.length(reduced)

    def largest_within(self, radius: double) -> float:
        """The largest reduced distance whose float64 distance is no more than `radius`."""
        found: Bits = 0
        for bit in range(62, -1, -1):  # numbers order as their bits do
            tried: Bits = found | cast(Bits, 1) << bit
            if self.distance(cast(p_double, address(tried))[0]) <= radius:
                found = tried
        return cast(p_double, address(found))[0]


@cclass
class Euclidean(Metric):
    def __init__(self, per_unit: double = 1) -> None:
        Metric.__init__(self, SQUARES, per_unit)

    @cfunc
    @nogil
    @exceptval(check=False)
    def squares_beyond(
        self, reduced: p_double, count: Size, nearest: double, width: double, out: p_double
    ) -> void:
        """The squares are at hand, without a root's rounding."""
        units = width * self.per_unit
        for at in range(count):
            out[at] = (reduced[at] - nearest) / units / units


@cclass
class Manhattan(Metric):
    def __init__(self, per_unit: double = 1) -> None:
        Metric.__init__(self, SIZES, per_unit)


@cclass
class Chebyshev(Metric):
    def __init__(self, per_unit: double = 1) -> None:
        Metric.__init__(self, LARGEST, per_unit)


@cclass
class Minkowski(Metric):
    def __init__(self, power: int32, per_unit: double = 1) -> None:
        Metric.__init__(self, power, per_unit)

    def first_invalid_row(self, points: Points) -> tuple[int, str] | None:
        largest = self.length(LARGEST_REDUCED / points.dims) / 2
        for at in range(points.values.size):
            if fabs(points.values.doubles[at]) > largest:
                return (
                    at // points.dims,
                    f"with -p {self.power}, numbers past {largest:.3g} in size would overflow",
                )
        return None


def _minkowski(per_unit: float, power: int) -> Metric:
    return (
        Minkowski(power, per_unit)
        if power > 2
        else Euclidean(per_unit)
        if power == 2
        else Manhattan(per_unit)
    )


def _on_sphere(name: str) -> Metric:
    """Imported only when asked for."""
    from knn_cli.core import sphere

    metric: Metric = getattr(sphere, name)()
    return metric


# From the units that make 1, and the option -p.
METRICS = {
    "euclidean": lambda per_unit, power: Euclidean(per_unit),
    "manhattan": lambda per_unit, power: Manhattan(per_unit),
    "chebyshev": lambda per_unit, power: Chebyshev(per_unit),
    "minkowski": _minkowski,
    "cosine": lambda per_unit, power: _on_sphere("Cosine"),
    "haversine": lambda per_unit, power: _on_sphere("Haversine"),
}
