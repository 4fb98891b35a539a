"""Finds everything that ties with a query's last neighbour, exactly or within rounding."""

from __future__ import annotations

from _thread import allocate_lock
from math import sqrt
from sys import float_info

from knn_cli.core.buffer import Buffer
from knn_cli.core.limits import EXACT_INTEGERS
from knn_cli.core.neighbours import Neighbours
from knn_cli.core.points import Points
from knn_cli.core.pool import Pool
from knn_cli.search.base.copies import rows_without_late_copies
from knn_cli.search.base.distances import integer_distance, reduced_distance
from knn_cli.search.index import UNLIMITED, Index, SearchSettings, Workload
from knn_cli.search.registry import build_index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

Ranked = list[tuple[float, int]]  # ascending (reduced distance, row); the distance may be a Python integer
Point = tuple[float, ...]


class Ties:
    """Between integer points a tie is exact equality. Otherwise it allows for the rounding of the
    arithmetic and of the coordinates, whose size before any scaling `hidden_reach` adds to.

    Copies of a point beyond the first k + 1 are left out, so that a million of them cost nothing.
    With `outcomes`, copies must also share their class or target.
    """

    def __init__(
        self,
        points: Points,
        queries: Points,
        k: int,
        settings: SearchSettings,
        outcomes: Buffer | None = None,
        hidden_reach: float = 0,
    ) -> None:
        self.points = points
        self.queries = queries
        self.k = k
        self.settings = settings
        self.outcomes = outcomes
        self.hidden_reach = hidden_reach
        self.integers = queries.all_integers() and points.all_integers()
        self.relative = (points.dims + 4) * float_info.epsilon
        self._index: Index | None = None
        self._building = allocate_lock()

    def distance(self, first: Point, second: Point) -> float:
        measure = integer_distance if self.integers else reduced_distance
        return measure(self.settings.metric_code, first, second)

    def true_distance(self, reduced: float) -> float:
        return sqrt(reduced) if self.settings.squared else float(reduced)

    def tied(self, query: Point, first: float, second: float) -> bool:
        """Whether two reduced distances from `query` count as equal."""
        return first == second or (not self.integers and self._within_rounding(query, first, second))

    def doubtful(self, found: Neighbours, queries: Points, first_rank: int) -> list[int]:
        """At least those queries where a neighbour from `first_rank` on ties with the one before."""
        return found.close_calls(first_rank, self.relative, self._margin(queries.reach()))

    def ranked(self, queries: Points, wanted: list[int]) -> Iterator[tuple[int, Ranked]]:
        """For each query, in no set order: its number, and its wanted neighbours with at least all
        that tie with the last. The radius is not applied."""
        waiting, width = list(range(queries.count)), self.k + 8
        while waiting:
            index, rows = self._prepared()
            width = min(width, len(rows))
            step = (1 << 18) // width + 1
            unfinished = []
            for start in range(0, len(waiting), step):
                numbers = waiting[start : start + step]
                found = index.search(
                    queries.take(Buffer.of(b"i", numbers)), Buffer.repeat(width, len(numbers)), UNLIMITED
                )
                for at, number in enumerate(numbers):
                    query, pairs = queries.row(number), found.of(at)
                    end = min(wanted[number], width)
                    last = pairs[end - 1][0]
                    if width < len(rows) and self._within_rounding(query, last, pairs[-1][0]):
                        unfinished.append(number)
                        continue
                    while end < width and self._within_rounding(query, last, pairs[end][0]):
                        end += 1
                    yield (
                        number,
                        self._settled(query, [(distance, rows[row]) for distance, row in pairs[:end]]),
                    )
            waiting, width = unfinished, 4 * width

    def around(self, number: int, wanted: int) -> Ranked:
        """As `ranked`, for the one query with that number."""
        return next(self.ranked(self.queries.part(number, number + 1), [wanted]))[1]

    def counts(self, query: Point, ranked: Ranked, wanted: int, limit: float) -> range:
        """How many neighbours the query may have, when some lie on the radius within rounding."""
        if limit == UNLIMITED:
            return range(wanted, wanted + 1)
        on_edge = [not self.integers and self.tied(query, distance, limit) for distance, _ in ranked[:wanted]]
        inside = sum(pair[0] <= limit and not edge for pair, edge in zip(ranked, on_edge, strict=False))
        return range(inside, inside + sum(on_edge) + 1)

    def first_tie(self, query: Point, ranked: Ranked, wanted: int) -> int | None:
        """The first rank, from 0, among the wanted that ties with the next."""
        ranks = range(min(wanted, len(ranked) - 1))
        return next((rank for rank in ranks if self.tied(query, ranked[rank][0], ranked[rank + 1][0])), None)

    def _margin(self, reach: float) -> float:
        """How far the rounding of decimal coordinates can move two distances apart."""
        return 0 if self.integers else 2 * float_info.epsilon * (reach + self.hidden_reach) * self.points.dims

    def _within_rounding(self, query: Point, first: float, second: float) -> bool:
        if first == second:
            return True
        near, far = self.true_distance(min(first, second)), self.true_distance(max(first, second))
        return far - near <= far * self.relative + self._margin(max(map(abs, query)))

    def _settled(self, query: Point, pairs: Ranked) -> Ranked:
        if not self.integers or pairs[-1][0] < EXACT_INTEGERS:
            return pairs
        return sorted((self.distance(query, self.points.row(row)), row) for _, row in pairs)

    def _prepared(self) -> tuple[Index, list[int]]:
        with self._building:
            if self._index is None:
                rows = rows_without_late_copies(self.points, self.k + 1, self.outcomes)
                kept = self.points if rows.size == self.points.count else self.points.take(rows)
                exact = SearchSettings(metric=self.settings.metric)
                self._rows: list[int] = rows.view()
                work = Workload(kept, self.queries, min(self.k, kept.count), UNLIMITED, exact, Pool(1))
                self._index = build_index("auto", work)
        return self._index, self._rows
