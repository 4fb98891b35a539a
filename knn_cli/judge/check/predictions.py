"""Compares printed labels and means with knn's own.

A *claim* is what one printed token stands for: a class, or a mean. A claim that differs from knn's own
prediction still passes if it is *attainable*, which is to say that some valid way of breaking ties gives it.
"""

from math import isnan, nan
from typing import Any

from knn_cli.core.buffer import Buffer
from knn_cli.core.errors import quoted
from knn_cli.core.result import Result
from knn_cli.formats.labels import ClassFinder
from knn_cli.formats.write.number_printer import shortest
from knn_cli.judge.check.printed import Printed, parse_number
from knn_cli.judge.check.rejections import MAX_SHOWN, Malformed, Rejection, abridged
from knn_cli.judge.check.rules import CheckRules
from knn_cli.solve.prediction import Classifier, PredictionSolver, Regressor
from knn_cli.solve.solver import Solver

# The claims that are no class. NO_ANSWER is also what is predicted for a query without neighbours.
NO_ANSWER, UNKNOWN_LABEL = -1, -2


class PredictionComparator:
    """What comparing labels and comparing means share. `no_answer` is printed for a query without neighbours.

    A *position* is a query's index within the batch in hand.
    """

    def __init__(self, solver: PredictionSolver, no_answer: bytes, rules: CheckRules) -> None:
        self.solver = solver
        self.no_answer = no_answer
        self.rules = rules

    def compare(self, result: Result, printed: Printed) -> None:
        """Read one token for each of the result's queries, and raise Rejection at the first wrong one."""
        assert result.predictions
        tokens, ours = printed.read_lines(result.neighbours.size), result.predictions.view().tolist()
        claims = self._claims(tokens)
        wrong = self._differing_positions(claims, ours)
        if wrong and not self.rules.own_ties:
            wrong = self._unattainable_positions(wrong, claims, result.first_query)
        if wrong:
            position, query = wrong[0], result.first_query + wrong[0]
            attainable = None if self.rules.own_ties else self._all_attainable(query)
            expected = self._describe_expected(result, position, attainable)
            raise Rejection(f"query {query + 1}: printed {quoted(tokens[position])}, expected {expected}")
        place = f"query {result.first_query + len(claims) + 1}"
        if len(claims) < len(tokens):
            raise Malformed(f"{place}: expected a number, found {quoted(tokens[len(claims)])}")
        if len(claims) < len(ours):
            raise Malformed(f"{place}: the output ends where an answer should be")

    def _unattainable_positions(self, positions: list[int], claims: list[Any], first_query: int) -> list[int]:
        """Return those of the positions whose claims are not attainable. Their queries are searched again."""
        queries = Buffer.of(b"i", [first_query + position for position in positions])
        claim_buffers = self._claim_buffers([claims[position] for position in positions])
        is_attainable = Buffer(b"i", len(positions))
        for _, attainable in self.solver.attainable(queries):
            attainable.mark_attainable(*claim_buffers, is_attainable)
        return [positions[index] for index in is_attainable.indices_of(0).view()]

    def _all_attainable(self, query: int) -> Any:
        """Return the query's attainable classes, or the least and the greatest of its attainable means."""
        steps = self.solver.attainable(range(query, query + 1))
        return next(attainable.attainable_for(0) for ties, attainable in steps if ties.ready.size)

    # What a subclass supplies.

    def _claims(self, tokens: list[bytes]) -> list[Any]:
        """Return what the tokens stand for, stopping before the first that cannot be an answer at all."""
        raise NotImplementedError

    def _differing_positions(self, claims: list[Any], ours: list[Any]) -> list[int]:
        """Return the positions, in order, at which the claim is not knn's own prediction."""
        raise NotImplementedError

    def _claim_buffers(self, claims: list[Any]) -> list[Buffer]:
        """Return the claims as the leading arguments of `mark_attainable`."""
        raise NotImplementedError

    def _describe_expected(self, result: Result, position: int, attainable: Any) -> str:
        """Say which answers would have passed. `attainable` is None if only knn's own would have."""
        raise NotImplementedError


class LabelComparator(PredictionComparator):
    """Compares labels. A claim is a class, NO_ANSWER or UNKNOWN_LABEL."""

    def __init__(self, solver: Classifier, no_answer: bytes, rules: CheckRules) -> None:
        super().__init__(solver, no_answer, rules)
        self._labels = solver.outcomes
        self._finder = ClassFinder(self._labels.names)
        self._no_answer_class = self._finder.class_of(no_answer)  # None, unless that text is a label too

    def _claims(self, tokens: list[bytes]) -> list[int]:
        claims = {token: self._claim(token) for token in set(tokens)}
        return [claims[token] for token in tokens]

    def _claim(self, token: bytes) -> int:
        if (known_class := self._finder.class_of(token)) is not None:
            return known_class
        return NO_ANSWER if token == self.no_answer else UNKNOWN_LABEL

    def _differing_positions(self, claims: list[int], ours: list[int]) -> list[int]:
        return [
            position
            for position, (claim, own) in enumerate(zip(claims, ours, strict=False))
            if claim != own and not (own == NO_ANSWER and claim == self._no_answer_class)
        ]

    def _claim_buffers(self, claims: list[int]) -> list[Buffer]:
        return [Buffer.of(b"i", claims)]

    def _describe_expected(self, result: Result, position: int, attainable: list[int] | None) -> str:
        assert result.predictions
        names = [*self._labels.names, self.no_answer]  # so that NO_ANSWER, which is -1, picks the last
        classes, found = self._labels.values.view(), result.neighbours
        allowed = sorted({result.predictions.view()[position], *(attainable or [])})
        nearest = [
            f"{quoted(names[classes[row]])} at {found.metric.distance_of(reduced):.10g}"
            for reduced, row in found.of(position)[: MAX_SHOWN + 1]
        ]
        expected = abridged([quoted(names[claim]) for claim in allowed], " or ")
        return f"{expected}; nearest: {abridged(nearest, ', ') or 'none'}"


class MeanComparator(PredictionComparator):
    """Compares means, within the rules' tolerances. A claim is a float, and NaN stands for no answer."""

    def _claims(self, tokens: list[bytes]) -> list[float]:
        values = [nan if token == self.no_answer else parse_number(token) for token in tokens]
        return values[: values.index(None)] if None in values else values  # type: ignore[return-value]

    def _differing_positions(self, claims: list[float], ours: list[float]) -> list[int]:
        absolute, relative = self.rules.absolute_tolerance, self.rules.relative_tolerance
        no_answer_value = parse_number(self.no_answer)  # None, unless that text could be a real mean too
        return [
            position
            for position, (claim, own) in enumerate(zip(claims, ours, strict=False))
            if not (abs(claim - own) <= absolute or abs(claim - own) <= relative * abs(own))
            and not (isnan(claim) and (isnan(own) or own == no_answer_value))
        ]

    def _claim_buffers(self, claims: list[float]) -> list[Buffer]:
        """Return the least and the greatest mean that each claim is close enough to."""
        # An infinity less its own tolerance would be NaN, and so would pass for no answer.
        finite = [claim if isnan(claim) else min(max(claim, -1e300), 1e300) for claim in claims]
        return [
            Buffer.of(b"d", [claim + sign * self.rules.tolerance_at(claim) for claim in finite])
            for sign in (-1, 1)
        ]

    def _describe_expected(
        self, result: Result, position: int, attainable: tuple[float, float] | None
    ) -> str:
        assert result.predictions
        if attainable:
            low, high = attainable
            if high - low > self.rules.tolerance_at(low):
                return f"{low:.12g} to {high:.12g}"
        own = result.predictions.view()[position]
        return self.no_answer.decode(errors="replace") if isnan(own) else shortest(own)


def prediction_comparator(solver: Solver, no_answer: bytes, rules: CheckRules) -> PredictionComparator:
    """Return the comparator for the solver, which must be a Classifier or a Regressor."""
    if isinstance(solver, Classifier):
        return LabelComparator(solver, no_answer, rules)
    assert isinstance(solver, Regressor)
    return MeanComparator(solver, no_answer, rules)
