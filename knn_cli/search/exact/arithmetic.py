"""Decides how a problem is ranked: exactly, in whole units, or in float64. docs/formats.md has the rule."""

from __future__ import annotations

from knn_cli.core.buffer import Buffer
from knn_cli.core.limits import EXACT_INTEGERS
from knn_cli.core.points import Points
from knn_cli.search.kernels.distances import reduced_distance
from knn_cli.search.exact import units
from knn_cli.search.index import UNLIMITED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.pool import Pool
    from knn_cli.core.problem import Uncertainty
    from knn_cli.search.settings import SearchSettings

SAMPLE_VALUES = 2048  # enough to show that most float64 inputs are such, without reading the rest
SHARED_VALUES = 200_000  # fewer are not worth a thread


def chord_tolerance(dims: int) -> float:
    """Above what rounding can put between two equal chords: each errs by under (d + 16) 2^-52."""
    return (dims + 16) * 2.0**-51


class Arithmetic:
    """Of one problem. If `is_integer`, its coordinates are whole numbers of the unit 10^-places.

    `limit` is the largest reduced distance within the radius: an integer wherever ranking is exact.
    """

    def __init__(
        self,
        points: Points,
        queries: Points,
        settings: SearchSettings,
        pool: Pool,
        uncertainty: Uncertainty | None,
    ) -> None:
        self.points = points
        self.queries = queries
        self.settings = settings
        self.pool = pool
        self.uncertainty = uncertainty
        self.metric = settings.build_metric()
        self.is_integer = self.outgrows_float64 = False
        self.places = 0
        self.origin: list[int] | None = None  # in units; only where coordinates are too large without
        self.limit: float = UNLIMITED

    def is_exact(self) -> bool:
        return self.is_integer and self.uncertainty is None

    def find_unit(self) -> None:
        if self.points.values.size > SAMPLE_VALUES:
            rows = SAMPLE_VALUES // self.points.dims + 1
            if self._unit_of(self.points.sample(rows), self.queries.sample(rows)) is None:
                return
        if unit := self._unit_of(self.points, self.queries):
            self.is_integer = True
            self.places, self.outgrows_float64, self.origin = unit
            if self.places:
                self.metric = self.settings.build_metric(10**self.places)

    def find_limit(self, radius: float) -> None:
        if not self.is_exact():
            self.limit = self.metric.largest_within(radius)
            if self.metric.on_sphere:
                chord = self.metric.length_of(self.limit) + chord_tolerance(self.points.dims)
                self.limit = chord * chord
            return
        from decimal import Decimal

        top, bottom = Decimal(str(radius)).as_integer_ratio()
        limit = (top * 10**self.places) ** self.metric.power // bottom**self.metric.power
        self.limit = min(limit, 1 << 127 if self.outgrows_float64 else EXACT_INTEGERS)

    def in_units(self, overwrites: bool) -> tuple[Points, Points]:
        """The points and the queries as the index sees them."""
        if not self.places:
            return self.points, self.queries
        points = self._converted(self.points, overwrites)
        return points, points if self.queries is self.points else self._converted(self.queries, overwrites)

    def _unit_of(self, points: Points, queries: Points) -> tuple[int, bool, list[int] | None] | None:
        """The places, whether distances outgrow float64, and the origin. None where float64 ranks."""
        places, reach = 0, 0.0
        for part in (queries, points):
            places, part_reach = self._places_of(part, places)
            if places == units.NOT_SHORT or (places and self.uncertainty):
                return None
            reach = max(reach, part_reach)
        reach *= 10**places
        small = reach < units.DIGITS_BELOW
        if not queries.count or (
            small and points.dims * int(2 * reach + 2) ** self.metric.power < EXACT_INTEGERS
        ):
            return (places, False, None) if small else None
        ends = [units.units_of(end, places) for part in (points, queries) for end in part.bounds()]
        axes = list(zip(*ends, strict=True))
        gaps = tuple([float(max(high - first, last - low)) for low, high, first, last in axes])
        outgrows = reduced_distance(self.metric.fold, gaps, (0.0,) * len(gaps)) >= EXACT_INTEGERS
        if outgrows and (places or self.uncertainty or self.metric.power > 2):
            return None
        return places, outgrows, None if small else [(min(axis) + max(axis)) // 2 for axis in axes]

    def _places_of(self, points: Points, least: int) -> tuple[int, float]:
        if points.values.size < SHARED_VALUES:
            return units.decimal_places(points, least, 0, points.count)
        parts = self.pool.over_range(
            lambda start, end: units.decimal_places(points, least, start, end),
            points.count,
            SHARED_VALUES // points.dims,
        )
        places, reaches = zip(*parts, strict=True)
        return units.NOT_SHORT if units.NOT_SHORT in places else max(places), max(reaches)

    def _converted(self, points: Points, overwrites: bool) -> Points:
        out = points if overwrites else Points(Buffer(b"d", points.values.size), points.dims)
        if self.origin:
            units.shift_to_units(points, self.places, self.origin, out)
        else:
            self.pool.over_range(
                lambda start, end: units.scale_to_units(points, self.places, out, start, end),
                points.count,
                SHARED_VALUES // points.dims,
            )
        return out


def choose_arithmetic(
    points: Points, queries: Points, settings: SearchSettings, pool: Pool, uncertainty: Uncertainty | None
) -> Arithmetic:
    arithmetic = Arithmetic(points, queries, settings, pool, uncertainty)
    if not arithmetic.metric.on_sphere:
        arithmetic.find_unit()
    if settings.radius is not None:
        arithmetic.find_limit(settings.radius)
    return arithmetic
