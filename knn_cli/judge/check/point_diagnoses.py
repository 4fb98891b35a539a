"""Words the messages for a wrong list of points. `point_lists.py` decides that a list is wrong."""

from decimal import Decimal, localcontext
from functools import cached_property
from math import isfinite

from knn_cli.core.buffer import Buffer
from knn_cli.core.dataset import Spellings
from knn_cli.core.errors import counted, quoted
from knn_cli.core.metrics.metric import DOT, LINF, Metric
from knn_cli.core.points import Points
from knn_cli.core.pool import Pool
from knn_cli.formats.hdu import HEADING_END, HEADING_START
from knn_cli.formats.write.number_printer import canonical, shortest
from knn_cli.judge.check.printed import Printed
from knn_cli.judge.check.rejections import Malformed, Rejection, abridged
from knn_cli.search.exact.units import decimal_places
from knn_cli.search.kernels.distances import reduced_distance
from knn_cli.solve.prepared import Prepared

Point = tuple[float, ...]
EXACT_DIGITS = 60  # more than there are in any reduced distance that is ranked exactly


def quoted_heading(count: int) -> str:
    """Return the line that heads a list of that many points, in quotes for a message."""
    return quoted((HEADING_START + b"%d" % count + HEADING_END).strip())


class PointDiagnoses:
    """Describes faults in the answers to one problem. A `place` says where, as in "case 1, query 2"."""

    def __init__(self, prepared: Prepared, metric: Metric, spellings: Spellings | None) -> None:
        self.arithmetic = prepared.arithmetic
        self.points = prepared.scaled.points
        self.embedded_queries = prepared.embedded.queries
        self.metric = metric
        self.spellings = spellings

    @cached_property
    def _floats(self) -> set[float]:
        """The coordinates that the input writes with a fraction or an exponent."""
        tokens = bytes(self.spellings.text.view()).split(b"\0") if self.spellings else []
        return {float(token) for token in tokens if token.strip(b"+-0123456789")}

    def has_integer_points(self) -> bool:
        """Return whether every coordinate of every point is an integer. It scans them all."""
        return decimal_places(self.points, 0, 0, self.points.count)[0] == 0

    def has_radius(self) -> bool:
        """Return whether a radius may leave a query with fewer neighbours than it asks for."""
        return self.arithmetic.radius is not None

    def require_plain(self, token: bytes, place: str) -> None:
        """Raise Malformed if the token is an integer in any but its plain spelling, as 4.0 and +4 are."""
        plain = canonical(token)
        if token != plain and plain.removeprefix(b"-").isdigit():
            raise Malformed(f"{place}: printed {quoted(token)}; a judge's diff accepts only {quoted(plain)}")

    def require_float(self, token: bytes, place: str) -> None:
        """Raise Rejection unless an integer that float64 rounds stands for one of the input's floats.

        The input's integers are all exact, so it would otherwise pass for one that it differs from.
        """
        if float(token) not in self._floats:
            raise Rejection(f"{place}: printed {quoted(token)}, which is no coordinate of the input")

    def wrong_count(
        self, place: str, printed: Printed, number_count: int, promised_count: int, our_count: int
    ) -> Rejection:
        """Return the rejection for a list of the wrong length, or with the wrong count in its heading.

        The heading promised `promised_count` points, where knn lists `our_count`. After it came
        `number_count` numbers, and `printed` is at whatever came next.
        """
        dims, following = self.points.dims, printed.rest_of_line().split()[:1]
        point_count = number_count // dims
        if number_count < promised_count * dims and following and following != HEADING_START.split()[:1]:
            return Malformed(
                f"{place}, rank {point_count + 1}: expected a coordinate, found {quoted(following[0])}"
            )
        if number_count == our_count * dims:
            expected, found = quoted_heading(our_count), quoted_heading(promised_count)
            return Rejection(f"{place}: expected {expected}, found {found}")
        if number_count % dims:
            expected = f"{counted(our_count, 'point')} of {dims}"
            return Malformed(f"{place}: printed {counted(number_count, 'number')}, expected {expected}")
        reason = "within the radius" if self.has_radius() else "asked for"
        expected = f"{our_count} {'was' if our_count == 1 else 'were'} {reason}"
        kind = Rejection if point_count == promised_count else Malformed
        return kind(f"{place}: printed {counted(point_count, 'point')}, {expected}")

    def wrong_point(
        self, query: int, point: Point, occurrences: int, missed_row: int, *, is_used_up: bool
    ) -> str:
        """Say why a printed point is wrong, and which point should have come instead.

        The input holds the point `occurrences` times, and `is_used_up` says that the list has had them all
        already. `missed_row` is -1 if no point is missing.
        """
        text = "printed " + (self._describe(query, point) if occurrences else self._point_text(point))
        if not occurrences:
            text += ", which is not in the input"
        elif is_used_up:
            text += f", which occurs only {counted(occurrences, 'time')} in the input"
        elif missed_row < 0:
            text += ", which is beyond the radius"
        elif self._reduced_distance(query, point) == self._reduced_distance(
            query, self.points.row(missed_row)
        ):
            text += ", a tie that goes to the earlier row"
        return text if missed_row < 0 else f"{text}; missed {self.describe_row(query, missed_row)}"

    def describe_row(self, query: int, row: int) -> str:
        """Return that row's coordinates and its distance from the query, in words."""
        return self._describe(query, self.points.row(row))

    def _point_text(self, point: Point) -> str:
        return f"({abridged([shortest(x) if isfinite(x) else 'out of range' for x in point], ' ')})"

    def _describe(self, query: int, point: Point) -> str:
        """Return the point and its distance in words. A Euclidean one gets its square too, which is exact."""
        reduced = self._reduced_distance(query, point)
        is_integer = self.arithmetic.is_exact and reduced == int(reduced)
        digits = str(int(reduced)) if is_integer else canonical(str(reduced).encode()).decode()
        if self.metric.norm == DOT or (self.metric.is_p_norm and self.metric.power == 1):
            return f"{self._point_text(point)} at distance {digits}"
        distance = self.metric.distance_of(float(reduced))
        square = f" (squared {digits})" if self.metric.is_p_norm and self.metric.power == 2 else ""
        return f"{self._point_text(point)} at distance {distance:.10g}{square}"

    def _reduced_distance(self, query: int, point: Point) -> Decimal:
        """Return the point's reduced distance from the query: exact if the ranking is, else float64."""
        query_point = self.embedded_queries.row(query)
        point = self.metric.embed(Points(Buffer.of(b"d", list(point)), len(point)), Pool(1)).row(0)
        if not self.arithmetic.is_exact:
            return Decimal(shortest(reduced_distance(self.metric, query_point, point)))
        with localcontext() as context:
            context.prec = EXACT_DIGITS
            pairs = [
                (Decimal(shortest(a)), Decimal(shortest(b))) for a, b in zip(query_point, point, strict=True)
            ]
            if self.metric.norm == DOT:
                return Decimal(0) - sum(a * b for a, b in pairs)
            powers = [abs(a - b) ** self.metric.power for a, b in pairs]
            return max(powers) if self.metric.norm == LINF else sum(powers, Decimal(0))
