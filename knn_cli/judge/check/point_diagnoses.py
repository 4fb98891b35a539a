"""Says what is wrong with a printed list of points."""

from decimal import Decimal, localcontext
from math import isfinite

from knn_cli.core.buffer import Buffer
from knn_cli.core.errors import counted, quoted
from knn_cli.core.metrics.metric import LINF, Metric
from knn_cli.core.points import Points
from knn_cli.core.pool import Pool
from knn_cli.formats.hdu import HEADING_END, HEADING_START
from knn_cli.formats.write.number_printer import canonical, shortest
from knn_cli.judge.check.printed import Printed
from knn_cli.judge.check.rejections import Malformed, Rejection, listed
from knn_cli.search.exact.units import decimal_places
from knn_cli.search.kernels.distances import reduced_distance
from knn_cli.solve.prepared import Prepared

Point = tuple[float, ...]
EXACT_DIGITS = 60  # more than any reduced distance that is ranked exactly


class PointDiagnoses:
    def __init__(self, prepared: Prepared, metric: Metric) -> None:
        self.arithmetic = prepared.arithmetic
        self.points = prepared.scaled.points
        self.embedded_queries = prepared.embedded.queries
        self.metric = metric

    def has_integer_points(self) -> bool:
        return decimal_places(self.points, 0, 0, self.points.count)[0] == 0

    def has_radius(self) -> bool:
        return self.arithmetic.radius is not None

    def require_plain(self, token: bytes, place: str) -> None:
        plain = canonical(token)
        if token != plain and plain.removeprefix(b"-").isdigit():
            raise Malformed(f"{place}: printed {quoted(token)}; a judge's diff accepts only {quoted(plain)}")

    def wrong_count(self, place: str, printed: Printed, numbers: int, promised: int, ours: int) -> Rejection:
        """`numbers` followed a heading that `promised` so many points, and `printed` is at what came next."""
        dims, following = self.points.dims, printed.rest_of_line().split()[:1]
        reason = "within the radius" if self.has_radius() else "asked for"
        wanted = f"{ours} {'was' if ours == 1 else 'were'} {reason}"
        if numbers < promised * dims and following and following != HEADING_START.split()[:1]:
            return Malformed(
                f"{place}, rank {numbers // dims + 1}: expected a coordinate, found {quoted(following[0])}"
            )
        if numbers == ours * dims:
            headings = [
                quoted((HEADING_START + b"%d" % count + HEADING_END).strip()) for count in (ours, promised)
            ]
            return Rejection(f"{place}: expected {headings[0]}, found {headings[1]}")
        if numbers % dims:
            return Malformed(
                f"{place}: printed {counted(numbers, 'number')}, expected {counted(ours, 'point')} of {dims}"
            )
        kind = Rejection if numbers == promised * dims else Malformed
        return kind(f"{place}: printed {counted(numbers // dims, 'point')}, {wanted}")

    def wrong_point(self, query: int, point: Point, copies: int, used_up: bool, missed: int) -> str:
        """The point has so many `copies` in the input. `missed` is a row, or -1 if none is left."""
        shown = self._described(query, point) if copies else self._shown(point)
        if not copies:
            shown += ", which is not in the input"
        elif used_up:
            shown += f", which occurs only {counted(copies, 'time')} in the input"
        elif missed < 0:
            shown += ", which is beyond the radius"
        elif self._reduced(query, point) == self._reduced(query, self.points.row(missed)):
            shown += ", a tie that goes to the earlier row"
        return f"printed {shown}" + (f"; missed {self.described_row(query, missed)}" if missed >= 0 else "")

    def described_row(self, query: int, row: int) -> str:
        return self._described(query, self.points.row(row))

    def _shown(self, point: Point) -> str:
        return f"({listed([shortest(x) if isfinite(x) else 'out of range' for x in point], ' ')})"

    def _described(self, query: int, point: Point) -> str:
        reduced = self._reduced(query, point)
        is_integer = self.arithmetic.is_exact and reduced == int(reduced)
        digits = str(int(reduced)) if is_integer else canonical(str(reduced).encode()).decode()
        if self.metric.power == 1:
            return f"{self._shown(point)} at distance {digits}"
        distance = self.metric.distance_of(float(reduced))
        square = f" (squared {digits})" if self.metric.is_p_norm and self.metric.power == 2 else ""
        return f"{self._shown(point)} at distance {distance:.10g}{square}"

    def _reduced(self, query: int, point: Point) -> Decimal:
        origin = self.embedded_queries.row(query)
        point = self.metric.embed(Points(Buffer.of(b"d", list(point)), len(point)), Pool(1)).row(0)
        if not self.arithmetic.is_exact:
            return Decimal(shortest(reduced_distance(self.metric, origin, point)))
        with localcontext() as context:
            context.prec = EXACT_DIGITS
            gaps = [
                abs(Decimal(shortest(a)) - Decimal(shortest(b))) for a, b in zip(origin, point, strict=True)
            ]
            powers = [gap**self.metric.power for gap in gaps]
            return max(powers) if self.metric.norm == LINF else sum(powers, Decimal(0))
