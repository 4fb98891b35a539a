"""Judges one query's printed answer where it differs from ours."""

from collections import Counter
from math import isfinite

from knn_cli.core.errors import counted, quoted
from knn_cli.formats.scan.chunk import read_number
from knn_cli.formats.scan.labels import ClassFinder
from knn_cli.formats.write.number_printer import shortest
from knn_cli.formats.write.text import HEADING_END, HEADING_START
from knn_cli.judge.check.printed import Printed, mean_allowance
from knn_cli.judge.check.rejections import Malformed, Rejection
from knn_cli.search.exact.ties import Point, Ranked
from knn_cli.solve.alternatives import NO_ANSWER, ClosestAlternatives, PredictionAlternatives
from knn_cli.solve.closest import ClosestSolver
from knn_cli.solve.prediction import PredictionSolver
from knn_cli.solve.solver import Solver

MOST_SHOWN = 8


def referee_for(solver: Solver, case_number: int, strict: bool) -> "ClosestReferee | PredictionReferee":
    if isinstance(solver, ClosestSolver):
        return ClosestReferee(solver, case_number, strict)
    assert isinstance(solver, PredictionSolver)
    return PredictionReferee(solver, strict)


def _take_line(printed: Printed, count: int, expected: str) -> list[bytes]:
    tokens = printed.line(count)
    if len(tokens) < count:
        raise Malformed(f"the output ends where {expected} should be")
    return tokens


def _number(token: bytes, expected: str) -> float:
    value = read_number(token)
    if value is None:
        raise Malformed(f"expected {expected}, found {quoted(token)}")
    return value


def _listed(items: list[str], separator: str) -> str:
    return separator.join(items[:MOST_SHOWN] + ["..."] * (len(items) > MOST_SHOWN))


class ClosestReferee:
    opener = HEADING_START[:1]
    judges_means = False

    def __init__(self, solver: ClosestSolver, case_number: int, strict: bool) -> None:
        self.solver = solver
        self.case_number = case_number
        self.strict = strict
        self.ties = ClosestAlternatives(solver).ties

    def judge(self, number: int, ours: bytes, printed: Printed) -> None:
        points, query = self.solver.case.points, self.solver.case.queries.row(number)
        wanted = self.solver.wanted.view()[number]
        ranked = self.ties.around(number, wanted)
        our_count = ours.count(b"\n") - 1
        counts = (
            [our_count]
            if self.strict
            else self.ties.counts(query, ranked, wanted, self.solver.searcher.limit)
        )
        unused = Counter(points.row(row) for _, row in ranked)
        place = f"case {self.case_number}, query {number + 1}"
        try:
            count = self._read_heading(printed)
            if count not in counts:
                raise Rejection(f"the heading promises {counted(count, 'point')}, expected {our_count}")
            seen: list[Point] = []
            for rank in range(count):
                place = f"case {self.case_number}, query {number + 1}, rank {rank + 1}"
                point = tuple(
                    _number(token, "a coordinate") for token in _take_line(printed, points.dims, "a point")
                )
                seen.append(point)
                if self.strict:
                    right = point == points.row(ranked[rank][1])
                else:
                    right = unused[point] > 0 and self.ties.tied(
                        query, self.ties.distance(query, point), ranked[rank][0]
                    )
                if not right:
                    raise Rejection(self._diagnosis(query, seen, ranked, unused))
                unused[point] -= 1
        except Rejection as fault:
            raise type(fault)(f"{place}: {fault}") from None

    def _read_heading(self, printed: Printed) -> int:
        before, after = HEADING_START.split(), HEADING_END.split()
        words = _take_line(printed, len(before) + 1 + len(after), "a heading")
        count = words[len(before)]
        if words != [*before, count, *after] or not count.isdigit() or len(count) > 15:
            raise Malformed(f"expected 'the closest m points are:', found {quoted(b' '.join(words))}")
        return int(count)

    def _diagnosis(self, query: Point, seen: list[Point], ranked: Ranked, unused: Counter[Point]) -> str:
        points, point = self.solver.case.points, seen[-1]
        missed = next(other for other in (points.row(row) for _, row in ranked) if unused[other] > 0)
        occurrences = points.occurrences(point)
        printed = self._described(query, point) if occurrences else self._shown(point)
        if not occurrences:
            printed += ", which is not in the input"
        elif seen.count(point) > occurrences:
            printed += f", which occurs only {counted(occurrences, 'time')} in the input"
        elif self.ties.tied(query, self.ties.distance(query, point), self.ties.distance(query, missed)):
            printed += ", a tie that goes to the earlier row"
        return f"printed {printed}; missed {self._described(query, missed)}"

    def _shown(self, point: Point) -> str:
        return f"({_listed([shortest(x) if isfinite(x) else 'out of range' for x in point], ' ')})"

    def _described(self, query: Point, point: Point) -> str:
        reduced = self.ties.distance(query, point)
        exact = str(reduced) if self.ties.integers else shortest(reduced)
        if not self.solver.settings.search.squared:
            return f"{self._shown(point)} at distance {exact}"
        return f"{self._shown(point)} at distance {self.ties.true_distance(reduced):.10g} (squared {exact})"


class PredictionReferee:
    opener = b""

    def __init__(self, solver: PredictionSolver, strict: bool) -> None:
        self.solver = solver
        self.strict = strict
        self.judges_means = solver.training.names is None
        self.alternatives = PredictionAlternatives(solver)
        self.finder = ClassFinder(solver.training.names or [])

    def judge(self, number: int, ours: bytes, printed: Printed) -> None:
        try:
            (token,) = _take_line(printed, 1, "an answer")
            judge = self._judge_mean if self.judges_means else self._judge_label
            judge(number, ours.strip(), token)
        except Rejection as fault:
            raise type(fault)(f"query {number + 1}: {fault}") from None

    def _judge_label(self, number: int, ours: bytes, token: bytes) -> None:
        names, none = self.solver.training.names or [], self.solver.settings.none
        voted = self.finder.class_of(token)
        if voted is not None and names[voted] == ours:
            return
        ties, classes = self.alternatives.ties, self.alternatives.outcomes
        ranked = ties.around(number, self.solver.k)
        allowed = {ours}
        if not self.strict:
            allowed |= {
                none if other == NO_ANSWER else names[other]
                for other in self.alternatives.classes(number, ranked)
            }
        if (token if voted is None else names[voted]) not in allowed:
            nearest = [
                f"{quoted(names[classes[row]])} at {ties.true_distance(distance):.10g}"
                for distance, row in ranked[: self.solver.k]
            ]
            expected = _listed([quoted(name) for name in sorted(allowed)], " or ")
            raise Rejection(
                f"printed {quoted(token)}, expected {expected}; nearest: {_listed(nearest, ', ')}"
            )

    def _judge_mean(self, number: int, ours: bytes, token: bytes) -> None:
        none = self.solver.settings.none
        value = None if token == none else _number(token, "a number")
        means = [None if ours == none else float(ours)]
        if not _attainable(value, means) and not self.strict:
            means += self.alternatives.means(number, self.alternatives.ties.around(number, self.solver.k))
        if not _attainable(value, means):
            numbers = sorted({mean for mean in means if mean is not None})
            spread = len(numbers) > 1 and not _attainable(numbers[0], [numbers[-1]])
            expected = (
                f"{shortest(numbers[0])} to {shortest(numbers[-1])}"
                if spread
                else ours.decode(errors="replace")
            )
            raise Rejection(f"printed {quoted(token)}, expected {expected}")


def _attainable(value: float | None, means: list[float | None]) -> bool:
    numbers = [mean for mean in means if mean is not None]
    if value is None or not numbers:
        return value in means
    low, high = min(numbers), max(numbers)
    return low - mean_allowance(low) <= value <= high + mean_allowance(high)
