"""Decides how a problem is ranked: exactly, in integer units, or in float64. docs/formats.md has the rule."""

from __future__ import annotations

from knn_cli.core.limits import EXACT_INTEGERS, LARGEST_WIDE_REDUCED
from knn_cli.core.metrics.metric import DOT
from knn_cli.search.exact import units
from knn_cli.search.index import UNLIMITED
from knn_cli.search.kernels.distances import reduced_distance

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from knn_cli.core.metrics.metric import Metric
    from knn_cli.core.points import Points
    from knn_cli.core.pool import Pool
    from knn_cli.core.uncertainty import Uncertainty

SAMPLE_VALUES = 2048  # enough to show that most float64 inputs have no unit, without reading the rest
MIN_VALUES_PER_JOB = 200_000  # fewer coordinates are not worth a thread


class Unit:
    """The power of ten, 10^-decimal_places, of which every coordinate is an integer multiple."""

    def __init__(
        self, decimal_places: int, *, outgrows_float64: bool = False, origin: list[int] | None = None
    ) -> None:
        self.decimal_places = decimal_places
        self.outgrows_float64 = outgrows_float64  # whether a reduced distance can pass 2^53
        self.origin = origin  # to count the units from, if the coordinates are too large to count from zero


class Arithmetic:
    """How one problem's distances are computed and compared. Without a `unit`, plain float64 ranks them."""

    def __init__(
        self,
        metric: Metric,
        dims: int,
        unit: Unit | None,
        uncertainty: Uncertainty | None,
        radius: float | None,
    ) -> None:
        self.unit = unit
        self.uncertainty = uncertainty  # None if the coordinates are as they were read
        self.radius = radius
        self.is_integer = unit is not None  # whether the index sees nothing but integers
        self.is_exact = self.is_integer and uncertainty is None  # whether no rounding affects the ranking
        self.decimal_places = unit.decimal_places if unit else 0
        self.outgrows_float64 = bool(unit and unit.outgrows_float64)
        if self.decimal_places:
            metric = metric.in_units(10**self.decimal_places)
        self.metric = metric  # for coordinates in units
        # The largest reduced distance within the radius. It is an integer wherever ranking is exact.
        self.limit = UNLIMITED if radius is None else self._limit_for(radius, dims)

    def ranks_like(self, other: Arithmetic) -> bool:
        """Return whether that arithmetic, for the same metric, has the same unit and origin."""
        return (self.unit and vars(self.unit)) == (other.unit and vars(other.unit))

    def to_units(self, points: Points, pool: Pool) -> Points:
        """Return the points as the index must see them. Released points may be overwritten."""
        if not (self.unit and self.decimal_places):
            return points
        out = points.reuse_or_allocate()
        if self.unit.origin:
            units.shift_to_units(points, self.decimal_places, self.unit.origin, out)
        else:
            pool.over_range(
                lambda start, end: units.scale_to_units(points, self.decimal_places, out, start, end),
                points.count,
                MIN_VALUES_PER_JOB // points.dims,
            )
        return out

    def _limit_for(self, radius: float, dims: int) -> float:
        """Return the largest reduced distance within the radius. Exact ranking takes that as written."""
        metric = self.metric
        if not self.is_exact:
            limit, tolerance = metric.largest_within(radius), metric.tie_tolerance(dims)
            return metric.reduced_of(metric.length_of(limit) + tolerance) if tolerance else limit
        from decimal import Decimal

        numerator, denominator = Decimal(str(radius)).as_integer_ratio()
        exact_limit: int = (numerator * 10**self.decimal_places) ** metric.power // denominator**metric.power
        return min(exact_limit, 1 << 127 if self.outgrows_float64 else EXACT_INTEGERS)


def may_have_unit(metric: Metric) -> bool:
    """Return whether that metric's reduced distances are integers wherever the coordinates are."""
    return metric.is_p_norm or metric.norm == DOT


def choose_arithmetic(
    points: Points,
    queries: Points,
    metric: Metric,
    uncertainty: Uncertainty | None,
    radius: float | None,
    pool: Pool,
    pair_axes: Iterable[int] = (),
) -> Arithmetic:
    """Look at the coordinates, and return the arithmetic that ranks them. A sample settles most inputs.

    `pair_axes` are those of the text columns that will have tags, as in `TagAxes`.
    """

    def unit_of(points: Points, queries: Points) -> Unit | None:
        return _find_unit(points, queries, metric, pair_axes, pool, are_computed=uncertainty is not None)

    rows = SAMPLE_VALUES // points.dims + 1
    has_hope = may_have_unit(metric) and (
        points.values.size <= SAMPLE_VALUES or unit_of(points.sample(rows), queries.sample(rows))
    )
    unit = unit_of(points, queries) if has_hope else None
    return Arithmetic(metric, points.dims, unit, uncertainty, radius)


def _find_unit(
    points: Points,
    queries: Points,
    metric: Metric,
    pair_axes: Iterable[int],
    pool: Pool,
    *,
    are_computed: bool,
) -> Unit | None:
    """Return the unit in which those coordinates can be ranked exactly, or None if there is none.

    Coordinates that knn computed itself have a unit only if they are all integers.
    """
    places, magnitude = 0, 0.0  # the most decimal places, and the largest magnitude, so far
    for part in (queries, points):
        places, part_magnitude = _decimal_places(part, places, pool)
        if places == units.NOT_SHORT or (places and are_computed):
            return None
        magnitude = max(magnitude, part_magnitude)
    if places and magnitude > EXACT_INTEGERS:  # its units could outgrow 128 bits
        return None
    magnitude *= 10**places
    fits_from_zero = magnitude < units.DIGITS_BELOW
    if metric.norm == DOT:
        return Unit(places) if fits_from_zero and _products_fit(points, queries, places, magnitude) else None
    if not queries.count or (
        fits_from_zero and points.dims * int(2 * magnitude + 2) ** metric.power < EXACT_INTEGERS
    ):
        return Unit(places) if fits_from_zero else None
    # The magnitude alone leaves a doubt, so take the largest distance between the two bounding boxes.
    axes = _axis_bounds(points, queries, places)
    differences = [
        float(max(high - query_low, query_high - low)) for low, high, query_low, query_high in axes
    ]
    for axis in pair_axes:
        differences[axis] = differences[axis + 1] = 10.0**places
    farthest = reduced_distance(metric, tuple(differences), (0.0,) * len(differences))
    outgrows = farthest >= EXACT_INTEGERS
    if outgrows and (places or are_computed or metric.power > 2 or farthest >= LARGEST_WIDE_REDUCED):
        return None
    origin = None if fits_from_zero else [(min(axis) + max(axis)) // 2 for axis in axes]
    return Unit(places, outgrows_float64=outgrows, origin=origin)


def _axis_bounds(points: Points, queries: Points, places: int) -> list[tuple[int, ...]]:
    """Return for each axis, in units, the points' lowest and highest coordinate, and then the queries'."""
    corners = [units.units_of(corner, places) for part in (points, queries) for corner in part.bounds()]
    return list(zip(*corners, strict=True))


def _products_fit(points: Points, queries: Points, places: int, magnitude: float) -> bool:
    """Return whether the products of each axis's largest magnitudes, in units, add up to less than 2^53."""
    if not queries.count or points.dims * int(magnitude + 1) ** 2 < EXACT_INTEGERS:
        return True
    axes = _axis_bounds(points, queries, places)
    return (
        sum(max(-low, high) * max(-own_low, own_high) for low, high, own_low, own_high in axes)
        < EXACT_INTEGERS
    )


def _decimal_places(points: Points, at_least: int, pool: Pool) -> tuple[int, float]:
    """Return the most decimal places that a coordinate has, or NOT_SHORT, and the largest magnitude."""
    if points.values.size < MIN_VALUES_PER_JOB:
        return units.decimal_places(points, at_least, 0, points.count)
    parts = pool.over_range(
        lambda start, end: units.decimal_places(points, at_least, start, end),
        points.count,
        MIN_VALUES_PER_JOB // points.dims,
    )
    places, magnitudes = zip(*parts, strict=True)
    return units.NOT_SHORT if units.NOT_SHORT in places else max(places), max(magnitudes)
