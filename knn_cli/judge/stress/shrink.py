"""Makes a failing input smaller while it stays legal and still fails (after Zeller's delta debugging)."""

from collections.abc import Callable, Iterator
from io import BytesIO
from itertools import combinations
from time import monotonic
from typing import NamedTuple, TypeVar

from knn_cli.core.buffer import Buffer
from knn_cli.core.dataset import Problem
from knn_cli.core.pool import Pool
from knn_cli.formats.registry import detect_format
from knn_cli.formats.scan.stream import TokenStream
from knn_cli.formats.write.number_printer import shortest
from knn_cli.solve.problems import read_problems
from knn_cli.solve.settings import Settings

Item = TypeVar("Item")
PAIRWISE_SIZES = range(12, 60)  # still too many points to read, yet few enough to try every pair


class Row(NamedTuple):
    point: tuple[float, ...]
    tail: float | None = None  # a label, or a query's m


class Draft(NamedTuple):
    """One editable problem. Only the training format has a `k`; its labels must be numbers."""

    points: list[Row]
    queries: list[Row]
    k: int | None

    def text(self) -> str:
        """Neighbour counts follow the number of points down."""
        count, dims = len(self.points), len(self.points[0].point)
        points = [
            " ".join(map(shortest, point if tail is None else (*point, tail))) for point, tail in self.points
        ]
        queries = [
            " ".join(map(shortest, point)) + (f"\n{min(tail, count)}" if tail else "")
            for point, tail in self.queries
        ]
        if self.k is None:
            return "\n".join([f"{count} {dims}", *points, str(len(queries)), *queries, ""])
        return "\n".join([f"{count} {dims} {min(self.k, count)} {len(queries)}", *points, *queries, ""])

    def moved(self, move: Callable[[tuple[float, ...]], tuple[float, ...]]) -> "Draft":
        points, queries = (
            [Row(move(point), tail) for point, tail in rows] for rows in (self.points, self.queries)
        )
        return Draft(points, queries, self.k)


def _draft(problem: Problem) -> Draft:
    points, queries, outcomes = problem.reference.points, problem.queries.points, problem.reference.outcomes
    point_tails = outcomes.values.view() if outcomes else [None] * points.count
    query_tails = problem.k.view() if isinstance(problem.k, Buffer) else [None] * queries.count
    return Draft(
        [Row(points.row(row), tail) for row, tail in enumerate(point_tails)],
        [Row(queries.row(row), tail) for row, tail in enumerate(query_tails)],
        problem.k if isinstance(problem.k, int) else None,
    )


def _with(items: list[Item], at: int, item: Item) -> list[Item]:
    return [*items[:at], item, *items[at + 1 :]]


def _smaller_numbers(x: float) -> list[float]:
    whole = float(int(x))
    return [
        other
        for other in dict.fromkeys([0.0, whole, float(int(x / 10)), float(int(x / 2))])
        if abs(other) < abs(x)
    ]


def _size(draft: Draft) -> float:
    return sum(abs(x) for row in draft.points + draft.queries for x in row.point)


def _divided(draft: Draft, by: int) -> Draft:
    return draft.moved(lambda point: tuple(float(int(x / by)) for x in point))


def _without_axis(draft: Draft, axis: int) -> Draft:
    return draft.moved(lambda point: point[:axis] + point[axis + 1 :])


def _whole_edits(draft: Draft) -> Iterator[Draft]:
    """Fewer dimensions, fewer neighbours, all values shrunk at once, and two points fewer."""
    origin = draft.queries[0].point
    for axis in range(len(origin) if len(origin) > 1 else 0):
        yield _without_axis(draft, axis)
    for k in range(1, min(draft.k or 0, len(draft.points))):
        yield draft._replace(k=k)
    if draft.k and 1 < draft.k <= len(draft.points):  # a voter can often go only with its seat
        for at in range(len(draft.points)):
            yield Draft(draft.points[:at] + draft.points[at + 1 :], draft.queries, draft.k - 1)
    for at, (point, asked) in enumerate(draft.queries):
        for fewer in range(1, min(int(asked or 0), len(draft.points))):
            yield draft._replace(queries=_with(draft.queries, at, Row(point, fewer)))
    centred = draft.moved(lambda point: tuple(round(x - by, 9) for x, by in zip(point, origin, strict=True)))
    moves = [centred, *(_divided(draft, by) for by in (100, 10, 2, 1))]
    yield from (moved for moved in moves if _size(moved) < _size(draft))
    if len(draft.points) in PAIRWISE_SIZES:  # one from each side keeps a tree's medians where they were
        for pair in combinations(range(len(draft.points)), 2):
            yield draft._replace(points=[row for at, row in enumerate(draft.points) if at not in pair])


class Shrinker:
    """`fails` says whether a text is a legal input that the command still fails on."""

    def __init__(self, text: bytes, fails: Callable[[bytes], bool], seconds: float, pool: Pool) -> None:
        stream = TokenStream(BytesIO(text), pool)
        is_training = stream.more() and detect_format(stream).has_outcomes
        self.drafts = [_draft(problem) for problem in read_problems(stream, Settings(regress=is_training))]
        self.fails = fails
        self.deadline = monotonic() + seconds

    def shrink(self) -> None:
        before: list[Draft] = []
        while before != self.drafts and monotonic() < self.deadline:
            before = self.drafts
            self._drop(self.drafts, self._try)
            for at in range(len(self.drafts)):
                self._shrink_rows(at)
            if before == self.drafts:  # values matter only once the size has settled
                for at in range(len(self.drafts)):
                    self._shrink_values(at, "queries")
                    self._shrink_values(at, "points")

    def _try(self, drafts: list[Draft]) -> bool:
        if monotonic() < self.deadline and self.fails("".join(draft.text() for draft in drafts).encode()):
            self.drafts = drafts
            return True
        return False

    def _try_edit(self, at: int, draft: Draft) -> bool:
        return self._try(_with(self.drafts, at, draft))

    def _drop(self, items: list[Item], accept: Callable[[list[Item]], bool]) -> None:
        """Removes runs of items, long runs first, and always leaves one."""
        run = len(items)
        while run > 1:
            run, start = (run + 1) // 2, 0
            while start < len(items) and monotonic() < self.deadline:
                rest = items[:start] + items[start + run :]
                if rest and accept(rest):
                    items = rest
                else:
                    start += run

    def _shrink_rows(self, at: int) -> None:
        self._drop(
            self.drafts[at].queries, lambda rows: self._try_edit(at, self.drafts[at]._replace(queries=rows))
        )
        self._drop(
            self.drafts[at].points, lambda rows: self._try_edit(at, self.drafts[at]._replace(points=rows))
        )
        while monotonic() < self.deadline and any(
            self._try_edit(at, edit) for edit in _whole_edits(self.drafts[at])
        ):
            pass

    def _shrink_values(self, at: int, field: str) -> None:
        for number in range(len(getattr(self.drafts[at], field))):
            for axis in range(len(self.drafts[at].points[0].point)):
                draft = self.drafts[at]
                rows = getattr(draft, field)
                point, tail = rows[number]
                for x in _smaller_numbers(point[axis]) if monotonic() < self.deadline else []:
                    changed = _with(rows, number, Row((*point[:axis], x, *point[axis + 1 :]), tail))
                    if self._try_edit(at, draft._replace(**{field: changed})):  # type: ignore[arg-type]
                        break
