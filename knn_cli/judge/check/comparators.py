"""Judges printed labels and means against ours, and where they differ, against all that ties allow."""

from math import isnan, nan
from typing import Any

from knn_cli.core.buffer import Buffer
from knn_cli.core.errors import quoted
from knn_cli.core.result import Result
from knn_cli.formats.labels import ClassFinder
from knn_cli.formats.write.number_printer import shortest
from knn_cli.judge.check.printed import Printed, any_number
from knn_cli.judge.check.rejections import MOST_SHOWN, Malformed, Rejection, listed
from knn_cli.judge.check.rules import CheckRules
from knn_cli.solve.prediction import Classifier, PredictionSolver, Regressor

NO_ANSWER, UNKNOWN_CLASS = -1, -2


class PredictionComparator:
    def __init__(self, solver: PredictionSolver, none: bytes, rules: CheckRules) -> None:
        self.solver = solver
        self.none = none
        self.rules = rules

    def judge(self, result: Result, printed: Printed) -> None:
        assert result.predictions
        tokens, ours = printed.lines(result.neighbours.size), result.predictions.view().tolist()
        claims = self._claims(tokens)
        places = self._differing(claims, ours)
        if places and not self.rules.own_ties:
            passed = Buffer(b"i", len(places))
            marked = self._as_marked([claims[at] for at in places])
            for _, attainable in self.solver.attainable(
                Buffer.of(b"i", [result.first_query + at for at in places])
            ):
                attainable.mark_attainable(*marked, passed)
            places = [places[at] for at in passed.indices_of(0).view()]
        if places:
            at = places[0]
            expected = self._expected(
                result, at, None if self.rules.own_ties else self._others(result.first_query + at)
            )
            raise Rejection(
                f"query {result.first_query + at + 1}: printed {quoted(tokens[at])}, expected {expected}"
            )
        place = f"query {result.first_query + len(claims) + 1}"
        if len(claims) < len(tokens):
            raise Malformed(f"{place}: expected a number, found {quoted(tokens[len(claims)])}")
        if len(claims) < len(ours):
            raise Malformed(f"{place}: the output ends where an answer should be")

    def _others(self, number: int) -> Any:
        searched = self.solver.attainable(range(number, number + 1))
        return next(attainable.listed(0) for cuts, attainable in searched if cuts.ready.size)

    def _claims(self, tokens: list[bytes]) -> list[Any]:
        """What the tokens stand for, up to the first that can be no answer at all."""
        raise NotImplementedError

    def _differing(self, claims: list[Any], ours: list[Any]) -> list[int]:
        raise NotImplementedError

    def _as_marked(self, claims: list[Any]) -> list[Buffer]:
        """The arguments of `mark_attainable`."""
        raise NotImplementedError

    def _expected(self, result: Result, at: int, others: Any) -> str:
        raise NotImplementedError


class LabelComparator(PredictionComparator):
    def __init__(self, solver: Classifier, none: bytes, rules: CheckRules) -> None:
        super().__init__(solver, none, rules)
        self.labels = solver.outcomes
        self.finder = ClassFinder(self.labels.names)
        # The text for no answer may be a label too.
        self.none_class = self.finder.class_of(none)

    def _claims(self, tokens: list[bytes]) -> list[int]:
        classes = {token: self.finder.class_of(token) for token in set(tokens)}
        other = {self.none: NO_ANSWER}
        known = {
            token: other.get(token, UNKNOWN_CLASS) if voted is None else voted
            for token, voted in classes.items()
        }
        return [known[token] for token in tokens]

    def _differing(self, claims: list[int], ours: list[int]) -> list[int]:
        pairs = enumerate(zip(claims, ours, strict=False))
        return [
            at for at, (claim, own) in pairs if claim != own and (own, claim) != (NO_ANSWER, self.none_class)
        ]

    def _as_marked(self, claims: list[int]) -> list[Buffer]:
        return [Buffer.of(b"i", claims)]

    def _expected(self, result: Result, at: int, others: list[int] | None) -> str:
        assert result.predictions
        names, classes, found = [*self.labels.names, self.none], self.labels.values.view(), result.neighbours
        allowed = sorted({result.predictions.view()[at], *(others or [])})
        nearest = [
            f"{quoted(names[classes[row]])} at {found.metric.distance_of(reduced):.10g}"
            for reduced, row in found.of(at)[: MOST_SHOWN + 1]
        ]
        expected = listed([quoted(names[voted]) for voted in allowed], " or ")
        return f"{expected}; nearest: {listed(nearest, ', ') or 'none'}"


class MeanComparator(PredictionComparator):
    def _claims(self, tokens: list[bytes]) -> list[float]:
        values = [nan if token == self.none else any_number(token) for token in tokens]
        return values[: values.index(None)] if None in values else values  # type: ignore[return-value]

    def _differing(self, claims: list[float], ours: list[float]) -> list[int]:
        absolute, relative, none = (
            self.rules.absolute_tolerance,
            self.rules.relative_tolerance,
            any_number(self.none),
        )
        return [
            at
            for at, (claim, own) in enumerate(zip(claims, ours, strict=False))
            if not (abs(claim - own) <= absolute or abs(claim - own) <= relative * abs(own))
            and not (isnan(claim) and (isnan(own) or own == none))
        ]

    def _as_marked(self, claims: list[float]) -> list[Buffer]:
        finite = [min(max(claim, -1e300), 1e300) if not isnan(claim) else claim for claim in claims]
        return [
            Buffer.of(b"d", [claim + side * self.rules.allowance(claim) for claim in finite])
            for side in (-1, 1)
        ]

    def _expected(self, result: Result, at: int, others: tuple[float, float] | None) -> str:
        assert result.predictions
        own = result.predictions.view()[at]
        if others and others[1] - others[0] > self.rules.allowance(others[0]):
            return f"{others[0]:.12g} to {others[1]:.12g}"
        return self.none.decode(errors="replace") if isnan(own) else shortest(own)


def prediction_comparator(
    solver: Classifier | Regressor, none: bytes, rules: CheckRules
) -> PredictionComparator:
    return (
        LabelComparator(solver, none, rules)
        if isinstance(solver, Classifier)
        else MeanComparator(solver, none, rules)
    )
