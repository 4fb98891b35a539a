"""The metrics that are a p-norm of the differences between two points' coordinates."""

from __future__ import annotations

from cython import Py_ssize_t as Size, cclass, cfunc, double, exceptval, int as int32, nogil, p_double, void
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.metrics.metric import L1, L2, LINF, LP, Metric
from cython.cimports.knn_cli.core.points import PointSet
from cython.cimports.libc.math import fabs

from knn_cli.core.limits import LARGEST_REDUCED
from knn_cli.core.metrics.metric import MEAN, MEDIAN


@cclass
class PNorm(Metric):
    """A metric that applies its norm to the coordinates as they are, without embedding them."""

    is_p_norm = embeds_by_dividing = True

    def in_units(self, per_unit: double) -> PNorm:
        """Return this metric for coordinates that have been multiplied by `per_unit`."""
        return PNorm(self.norm, self.power, per_unit)

    def first_invalid_row(self, points: PointSet) -> tuple[int, str] | None:
        """Return the first row with a coordinate whose power could overflow, and the reason, or None.

        Only powers above 2 are checked, as the limits on input keep squares safe.
        """
        if self.norm != LP:
            return None
        largest = self.length(LARGEST_REDUCED / points.dims) / 2
        scratch: Buffer = Buffer(b"d", points.dims)
        for row in range(points.count):
            point = points.point(row, scratch.doubles)
            for axis in range(points.dims):
                if fabs(point[axis]) > largest:
                    cause = f"with -p {self.power}, numbers past {largest:.3g} in magnitude would overflow"
                    return row, cause
        return None

    def centre(self) -> str | None:
        """Return MEDIAN for L1, whose sum of distances it minimises, None for LP, and otherwise MEAN."""
        if self.norm == LP:
            return None
        return MEDIAN if self.norm == L1 else MEAN

    @cfunc
    @nogil
    @exceptval(check=False)
    def squares_beyond(
        self, reduced: p_double, count: Size, nearest: double, width: double, out: p_double
    ) -> void:
        """Write what `Metric.squares_beyond` does. L2 has the squares already, so no root is rounded."""
        if self.norm != L2:
            Metric.squares_beyond(self, reduced, count, nearest, width, out)
            return
        units = width * self.per_unit
        for at in range(count):
            out[at] = (reduced[at] - nearest) / units / units


@cclass
class Euclidean(PNorm):
    """The straight-line distance."""

    def __init__(self) -> None:
        PNorm.__init__(self, L2, power=2)


@cclass
class Manhattan(PNorm):
    """The sum of the distances along the axes."""

    def __init__(self) -> None:
        PNorm.__init__(self, L1)


@cclass
class Chebyshev(PNorm):
    """The largest distance along one axis."""

    def __init__(self) -> None:
        PNorm.__init__(self, LINF)


@cclass
class Minkowski(PNorm):
    """The p-norm for any integer power."""

    takes_power = True

    def __init__(self, power: int32) -> None:
        PNorm.__init__(self, L1 if power == 1 else L2 if power == 2 else LP, power)
