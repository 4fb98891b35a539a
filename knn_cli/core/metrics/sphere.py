"""The metrics of angles. Points become unit vectors, and the chord between two grows with their angle.

Sines are summed here from their series, as the C library's last bits differ from one machine to the next.
"""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    address,
    cast,
    cclass,
    cfunc,
    declare,
    double,
    exceptval,
    inline,
    int as int32,
    nogil,
    p_double,
    void,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.metrics.metric import L2, Metric
from cython.cimports.knn_cli.core.points import Points, PointSet
from cython.cimports.libc.math import M_PI, fabs, floor, sqrt

from knn_cli.core.metrics.metric import MEAN
from knn_cli.core.pool import Pool

EARTH_RADIUS = declare(double, 6371.0088)  # the mean radius of WGS 84, in kilometres
MIN_VALUES_PER_JOB = 50_000  # fewer coordinates are not worth a thread


@inline
@cfunc
@nogil
@exceptval(check=False)
def _sine_and_cosine(degrees: double, sine: p_double, cosine: p_double) -> void:
    """Write an angle's sine and cosine. Quarter turns are removed exactly, leaving at most 45 degrees."""
    quarters = floor(degrees / 90 + 0.5)
    x: double = (degrees - 90 * quarters) * (M_PI / 180)
    odd = even = 1.0  # the Taylor series of sin(x) / x and of cos(x), by Horner's rule
    for step in range(8):
        term = 16 - 2 * step
        odd = 1 - odd * (x * x * (1.0 / (term * (term + 1))))
        even = 1 - even * (x * x * (1.0 / (term * (term - 1))))
    turn = cast(int32, quarters) & 3
    sine[0] = (even if turn & 1 else x * odd) * (1 - (turn & 2))
    cosine[0] = (x * odd if turn & 1 else even) * (1 - ((turn + 1) & 2))


@inline
@cfunc
@nogil
@exceptval(check=False)
def _arcsine(sine: double) -> double:
    """Return the angle in radians that has that sine, which must be from 0 to 1.

    The angle is halved three times, so that a short series is enough. Every step rises with the sine, so
    the result never falls as the sine grows.
    """
    for _ in range(3):
        sine /= sqrt(2 + 2 * sqrt(1 - sine * sine))
    total = 1.0
    for step in range(11):
        term = 21 - 2 * step
        total = 1 + total * (sine * sine * (1.0 * term * term / ((term + 1) * (term + 2))))
    return 8 * sine * total


@cclass
class Cosine(Metric):
    """One minus the cosine of the angle between two vectors, which is half their squared chord."""

    embeds_by_dividing = True

    def __init__(self) -> None:
        Metric.__init__(self, L2, power=2)

    def tie_tolerance(self, dims: int) -> float:
        """Return the combined error of two chords, each of which errs by under (dims + 16) 2^-52."""
        return (dims + 16) * 2.0**-51

    def centre(self) -> str | None:
        """Return MEAN: a class's centre is its mean direction."""
        return MEAN

    def for_embedded_points(self) -> Metric:
        """Return the cosine metric, which takes any vector but zero back to the sphere."""
        return Cosine()

    @cfunc
    @nogil
    @exceptval(check=False)
    def distance(self, reduced: double) -> double:
        """Return one minus the cosine, from 0 to 2, given the squared chord."""
        return min(reduced / 2, 2.0)

    def first_invalid_row(self, points: PointSet) -> tuple[int, str] | None:
        """Return the first row that is all zeros, which has no direction, and the reason, or None."""
        scratch: Buffer = Buffer(b"d", points.dims)
        for row in range(points.count):
            point = points.point(row, scratch.doubles)
            axis: Size = 0
            while axis < points.dims and point[axis] == 0:
                axis += 1
            if axis == points.dims:
                return row, "all its numbers are zero, so it has no direction for --metric cosine"
        return None

    def embed(self, points: Points, pool: Pool) -> Points:
        """Return the points as unit vectors."""
        out = self._output_for(points)
        pool.over_range(
            lambda start, end: self._embed_rows(points, out, start, end),
            points.count,
            MIN_VALUES_PER_JOB // points.dims,
        )
        return out

    def _output_for(self, points: Points) -> Points:
        """Return the memory to which the unit vectors of those points will be written."""
        return points.reuse_or_allocate()

    def _embed_rows(self, points: Points, out: Points, start: Size, end: Size) -> None:
        """Divide each of the rows from `start` to `end` by its length. `out` may be `points`."""
        dims = points.dims
        with nogil:
            for row in range(start, end):
                point, unit = points.values.doubles + row * dims, out.values.doubles + row * dims
                length = self.divisor(point, dims)
                for axis in range(dims):
                    unit[axis] = point[axis] / length

    @cfunc
    @nogil
    @exceptval(check=False)
    def divisor(self, point: p_double, dims: Size) -> double:
        """Return the point's length."""
        squares = declare("double[4]")
        squares[0] = squares[1] = squares[2] = squares[3] = 0
        for first in range(0, dims - 3, 4):
            for lane in range(4):
                squares[lane] += point[first + lane] * point[first + lane]
        for axis in range(dims & -4, dims):
            squares[0] += point[axis] * point[axis]
        return cast(double, sqrt(squares[0] + squares[1] + (squares[2] + squares[3])))


@cclass
class Haversine(Cosine):
    """The great-circle distance in kilometres, between latitudes and longitudes in degrees."""

    is_lat_lon = True
    embeds_by_dividing = False

    @cfunc
    @nogil
    @exceptval(check=False)
    def distance(self, reduced: double) -> double:
        """Return the kilometres along the Earth's surface, given the squared chord of the unit sphere."""
        return 2 * EARTH_RADIUS * _arcsine(min(sqrt(reduced) / 2, 1.0))

    def first_invalid_row(self, points: PointSet) -> tuple[int, str] | None:
        """Return the first row that is not a latitude and a longitude, and the reason, or None."""
        if points.dims != 2:
            return 0, f"--metric haversine takes a latitude and a longitude, not {points.dims} numbers"
        scratch = declare("double[2]")
        for row in range(points.count):
            point = points.point(row, scratch)
            latitude, longitude = point[0], point[1]
            if fabs(latitude) > 90:
                question = "is it the longitude?" if fabs(latitude) <= 360 else "is it in degrees at all?"
                return row, f"the latitude {latitude:.15g} is past 90 degrees; {question}"
            if fabs(longitude) > 360:
                return row, f"the longitude {longitude:.15g} is past 360 degrees"
        return None

    def _output_for(self, points: Points) -> Points:
        return Points(Buffer(b"d", 3 * points.count), 3)

    def _embed_rows(self, points: Points, out: Points, start: Size, end: Size) -> None:
        """Write the three-dimensional unit vector of each of the rows from `start` to `end`."""
        latitude_cosine = declare(double)
        with nogil:
            for row in range(start, end):
                lat_lon, unit = points.values.doubles + 2 * row, out.values.doubles + 3 * row
                _sine_and_cosine(lat_lon[0], unit + 2, address(latitude_cosine))
                _sine_and_cosine(lat_lon[1], unit + 1, unit)
                unit[0] = unit[0] * latitude_cosine + 0.0  # adding 0 turns -0 into 0
                unit[1] = unit[1] * latitude_cosine + 0.0
