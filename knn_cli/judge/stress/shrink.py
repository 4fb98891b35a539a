"""Makes a failing input smaller while it stays legal and still fails (after Zeller's delta debugging)."""

from collections.abc import Callable, Iterator
from io import BytesIO
from itertools import combinations
from time import monotonic
from typing import NamedTuple, TypeVar

from knn_cli.core.buffer import Buffer
from knn_cli.core.dataset import Labels, Problem
from knn_cli.core.pool import Pool
from knn_cli.formats.scan.stream import TokenStream
from knn_cli.formats.write.number_printer import shortest
from knn_cli.solve.problems import read_problems
from knn_cli.solve.settings import Settings

Item = TypeVar("Item")
Point = tuple[float, ...]
PAIRWISE_SIZES = range(12, 60)  # still too many points to read, yet few enough to try dropping every pair


def shrink(text: bytes, fails: Callable[[bytes], bool], seconds: float, pool: Pool) -> None:
    """Try ever smaller versions of a failing input, until none of them fails or the time is up.

    `fails` must say whether a text is a legal input that the program still fails on. The last text for which
    it says so is the smallest.
    """
    # Targets are read as labels, as no edit changes either.
    drafts = [_draft_of(problem) for problem in read_problems(TokenStream(BytesIO(text), pool), Settings())]
    Shrinker(drafts, fails, monotonic() + seconds).run()


class Row(NamedTuple):
    """A point or a query, with the one token that may follow its coordinates."""

    point: Point
    tail: str = ""  # a training row's outcome, or the k of a query in the HDU 4347 format


class Draft(NamedTuple):
    """One problem, in a form that is easy to edit."""

    points: list[Row]
    queries: list[Row]
    k: int | None  # None in the HDU 4347 format, where each query has its own

    def text(self) -> str:
        """Return the problem in its judge format, with any k above the number of points lowered to that."""
        count, dims = len(self.points), len(self.points[0].point)
        points = [f"{_line(point)} {outcome}" if outcome else _line(point) for point, outcome in self.points]
        queries = [
            f"{_line(point)}\n{min(int(k), count)}" if k else _line(point) for point, k in self.queries
        ]
        if self.k is None:
            return "\n".join([f"{count} {dims}", *points, str(len(queries)), *queries, ""])
        return "\n".join([f"{count} {dims} {min(self.k, count)} {len(queries)}", *points, *queries, ""])

    def map_points(self, convert: Callable[[Point], Point]) -> "Draft":
        """Return a copy in which the coordinates of every point and query are converted."""
        points = [Row(convert(point), tail) for point, tail in self.points]
        queries = [Row(convert(point), tail) for point, tail in self.queries]
        return Draft(points, queries, self.k)

    def total_magnitude(self) -> float:
        """Return the sum of the absolute values of all coordinates."""
        return sum(abs(x) for row in self.points + self.queries for x in row.point)


class Shrinker:
    """Edits the problems of one input, and keeps each edit after which the input still `fails`.

    `drafts` is always the smallest failing input so far, and a `case` is an index into it. No edit is tried
    once `monotonic()` has reached the deadline.
    """

    def __init__(self, drafts: list[Draft], fails: Callable[[bytes], bool], deadline: float) -> None:
        self.drafts = drafts
        self._fails = fails
        self._deadline = deadline

    def run(self) -> None:
        """Make passes over the input, with the boldest edits first, until a whole pass changes nothing."""
        before: list[Draft] = []
        while before != self.drafts and self._has_time():
            before = self.drafts
            self._drop_items(self.drafts, self._try)
            for case in range(len(self.drafts)):
                self._shrink_case(case)
            if before == self.drafts:  # single values matter only once the size has settled
                for case in range(len(self.drafts)):
                    self._shrink_values(case, "queries")
                    self._shrink_values(case, "points")

    def _has_time(self) -> bool:
        return monotonic() < self._deadline

    def _try(self, drafts: list[Draft]) -> bool:
        """Keep those drafts if they still fail, and return whether they do."""
        if self._has_time() and self._fails("".join(draft.text() for draft in drafts).encode()):
            self.drafts = drafts
            return True
        return False

    def _try_case(self, case: int, draft: Draft) -> bool:
        return self._try(_replaced(self.drafts, case, draft))

    def _try_rows(self, case: int, field: str, rows: list[Row]) -> bool:
        """Try the case with those rows in place of its "points" or its "queries"."""
        return self._try_case(case, self.drafts[case]._replace(**{field: rows}))  # type: ignore[arg-type]

    def _drop_items(self, items: list[Item], try_items: Callable[[list[Item]], bool]) -> None:
        """Try the list without stretches of its items: halves, then quarters and so on. One always stays."""
        length = len(items)
        while length > 1:
            length, start = (length + 1) // 2, 0
            while start < len(items) and self._has_time():
                rest = items[:start] + items[start + length :]
                if rest and try_items(rest):
                    items = rest
                else:
                    start += length

    def _shrink_case(self, case: int) -> None:
        """Drop queries, then points, and then make broad edits for as long as one of them is kept."""
        self._drop_items(self.drafts[case].queries, lambda rows: self._try_rows(case, "queries", rows))
        self._drop_items(self.drafts[case].points, lambda rows: self._try_rows(case, "points", rows))
        while self._has_time():
            if not any(self._try_case(case, edit) for edit in _broad_edits(self.drafts[case])):
                break

    def _shrink_values(self, case: int, field: str) -> None:
        """Try to bring each coordinate of the case's "points" or "queries" one step nearer to zero."""
        for row in range(len(getattr(self.drafts[case], field))):
            for axis in range(len(self.drafts[case].points[0].point)):
                if not self._has_time():
                    return
                rows = getattr(self.drafts[case], field)
                point, tail = rows[row]
                for x in _nearer_to_zero(point[axis]):
                    changed = Row((*point[:axis], x, *point[axis + 1 :]), tail)
                    if self._try_rows(case, field, _replaced(rows, row, changed)):
                        break


def _broad_edits(draft: Draft) -> Iterator[Draft]:
    """Yield smaller drafts: with an axis fewer, fewer neighbours, all values shrunk, or two points fewer."""
    origin, count = draft.queries[0].point, len(draft.points)
    if len(origin) > 1:
        for axis in range(len(origin)):
            yield _without_axis(draft, axis)
    if draft.k:
        for k in range(1, min(draft.k, count)):
            yield draft._replace(k=k)
        if 1 < draft.k <= count:  # often a voter can be dropped only if k falls with it
            for row in range(count):
                yield Draft(draft.points[:row] + draft.points[row + 1 :], draft.queries, draft.k - 1)
    for query, (point, own_k) in enumerate(draft.queries):
        for k in range(1, min(int(own_k or 0), count)):
            yield draft._replace(queries=_replaced(draft.queries, query, Row(point, str(k))))
    for moved in [_centred(draft, origin), *(_divided(draft, divisor) for divisor in (100, 10, 2, 1))]:
        if moved.total_magnitude() < draft.total_magnitude():
            yield moved
    if count in PAIRWISE_SIZES:  # dropping one from each side keeps a tree's medians where they were
        for pair in combinations(range(count), 2):
            yield draft._replace(points=[kept for row, kept in enumerate(draft.points) if row not in pair])


def _without_axis(draft: Draft, axis: int) -> Draft:
    return draft.map_points(lambda point: point[:axis] + point[axis + 1 :])


def _centred(draft: Draft, origin: Point) -> Draft:
    """Move `origin` to zero. The differences are rounded, so that short decimals stay short."""
    return draft.map_points(
        lambda point: tuple(round(x - by, 9) for x, by in zip(point, origin, strict=True))
    )


def _divided(draft: Draft, divisor: int) -> Draft:
    """Divide every coordinate, and drop the fractions."""
    return draft.map_points(lambda point: tuple(float(int(x / divisor)) for x in point))


def _nearer_to_zero(x: float) -> list[float]:
    """Return a few integers of smaller magnitude than x, in the order in which to try them."""
    candidates = dict.fromkeys([0.0, float(int(x)), float(int(x / 10)), float(int(x / 2))])
    return [candidate for candidate in candidates if abs(candidate) < abs(x)]


def _draft_of(problem: Problem) -> Draft:
    points, queries, outcomes = problem.reference.points, problem.queries.points, problem.reference.outcomes
    point_tails = [""] * points.count
    if isinstance(outcomes, Labels):
        names = [name.decode() for name in outcomes.names]
        point_tails = [names[index] for index in outcomes.values.view()]
    query_tails = map(str, problem.k.view()) if isinstance(problem.k, Buffer) else [""] * queries.count
    return Draft(
        [Row(points.row(row), tail) for row, tail in enumerate(point_tails)],
        [Row(queries.row(query), tail) for query, tail in enumerate(query_tails)],
        problem.k if isinstance(problem.k, int) else None,
    )


def _replaced(items: list[Item], index: int, item: Item) -> list[Item]:
    return [*items[:index], item, *items[index + 1 :]]


def _line(values: Point) -> str:
    return " ".join(map(shortest, values))
