"""Answers as JSON, one object a query, with what led to each."""

from __future__ import annotations

import json
from collections.abc import Callable

from knn_cli.formats.write.rows import neighbour_lists, vote_lists
from knn_cli.formats.write.text import HEADING_START, number_lines
from knn_cli.solve.alternatives import ClosestAlternatives, PredictionAlternatives
from knn_cli.solve.closest import ClosestSolver
from knn_cli.solve.prediction import PredictionSolver
from knn_cli.solve.solver import Solver

TRUTH = (b"false", b"true")


def explainer(solver: Solver, case_number: int) -> Callable[[int, int], bytes]:
    """Like `solver.text`, but JSON."""
    if isinstance(solver, ClosestSolver):
        return ClosestExplainer(solver, case_number).text
    assert isinstance(solver, PredictionSolver)
    return PredictionExplainer(solver).text


class ClosestExplainer:
    def __init__(self, solver: ClosestSolver, case_number: int) -> None:
        self.solver = solver
        self.alternatives = ClosestAlternatives(solver)
        self.line = (
            b'{"case": %d, ' % case_number
            + b'"query": %d, "answer": [%s], "rows": [%s], "distances": [%s], "tie": %s}\n'
        )

    def text(self, start: int, end: int) -> bytes:
        found, tied = self.alternatives.search(start, end)
        listings = [
            block.partition(b"\n")[2][:-1] for block in self.solver.text_of(found).split(HEADING_START)[1:]
        ]
        answers = [
            b"[%s]" % points.replace(b" ", b", ").replace(b"\n", b"], [") if points else b""
            for points in listings
        ]
        flags = [TRUTH[query in tied] for query in range(start, end)]
        columns = (
            range(start + 1, end + 1),
            answers,
            neighbour_lists(found, True),
            neighbour_lists(found, False),
            flags,
        )
        return b"".join([self.line % fields for fields in zip(*columns, strict=True)])


class PredictionExplainer:
    def __init__(self, solver: PredictionSolver) -> None:
        self.solver = solver
        self.alternatives = PredictionAlternatives(solver)
        names = [
            json.dumps(name.decode(errors="backslashreplace")).encode()
            for name in solver.training.names or []
        ]
        self.answers = [*names, b"null"]  # class -1 has no answer
        self.keys = [name + b": " for name in names]

    def text(self, start: int, end: int) -> bytes:
        solver = self.solver
        found, hanging = self.alternatives.search(start, end)
        fields = {b'"query": %d': list[object](range(start + 1, end + 1))}
        if solver.training.names is None:
            fields[b'"answer": %s'] = [
                *number_lines(solver.outcomes(found, [solver.k]), b"null").splitlines()
            ]
        else:
            election = solver.election(found, [solver.k])
            fields[b'"answer": %s'] = [self.answers[winner] for winner in election.winners.view()]
        if not solver.settings.centroid:  # a class mean is no row
            fields[b'"rows": [%s]'] = [*neighbour_lists(found, True)]
        fields[b'"distances": [%s]'] = [*neighbour_lists(found, False)]
        if solver.training.names is not None:
            fields[b'"votes": {%s}'] = [*vote_lists(election.votes(), self.keys)]
        fields[b'"tie": %s'] = [TRUTH[query in hanging] for query in range(start, end)]
        line = b"{" + b", ".join(fields) + b"}\n"
        return b"".join([line % values for values in zip(*fields.values(), strict=True)])
