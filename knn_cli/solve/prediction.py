"""Answers a problem whose rows have labels or targets, by a vote or a mean among each query's neighbours."""

from __future__ import annotations

from knn_cli.core.buffer import Buffer
from knn_cli.core.pool import once
from knn_cli.core.result import Result
from knn_cli.predict.weights import Weighting
from knn_cli.solve.solver import Solver, new_tie_finder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from knn_cli.core.boundary_ties import BoundaryTies, DuplicateGroups
    from knn_cli.core.dataset import Labels, Problem, Targets
    from knn_cli.core.neighbours import Neighbours
    from knn_cli.core.pool import Pool
    from knn_cli.solve.prepared import Prepared
    from knn_cli.solve.settings import Settings


class PredictionSolver(Solver):
    """What classifying and regressing share. A subclass supplies the three kernels that differ."""

    k: int

    def __init__(self, problem: Problem, prepared: Prepared, settings: Settings, pool: Pool) -> None:
        super().__init__(problem, prepared, settings, pool)
        assert prepared.outcomes
        self.outcomes = prepared.outcomes
        self._weighting = Weighting(
            settings.weights, settings.offset, settings.sigma, prepared.arithmetic.metric
        )
        rule = settings.ties or ("share" if problem.reference.is_table else "first")
        shares_ties = rule == "share" and settings.index_kind.is_exact and not settings.centroid
        # Finds the rows that tie for the last places and share them. None if the earlier row wins.
        self._sharers = new_tie_finder(self._searcher, prepared, lenient=False) if shares_ties else None
        summarise, outcomes, tie_sets = self._summarise, self.outcomes, self._searcher.tie_sets
        self._group_outcomes = once(lambda: summarise(tie_sets().groups(), outcomes))

    def batches(self) -> list[range]:
        """Return ranges that cover the queries. They can be long, as no neighbour is printed."""
        return self._searcher.batches()

    def solve(self, queries: range, *, with_votes: bool = False) -> Result:
        """Return the predictions for those queries, and if asked the votes behind any labels."""
        return self.solve_for_each_k(queries, [self.k], with_votes=with_votes)

    def solve_for_each_k(self, queries: range, ks: list[int], *, with_votes: bool = False) -> Result:
        """Predict from one search for each of the ascending `ks`, the last of which is the solver's k.

        The result has len(ks) predictions for each query, and the votes for the last k.
        """
        if self._sharers is None:
            return self._predict(queries, self._search(queries), ks, with_votes)
        predictor = None
        for ties in self._sharers.search(queries, is_self_search=self.problem.is_self_search):
            predictor = predictor or self._new_predictor(ties.found, ks, with_votes)
            predictor.predict_sharing(ties, self._outcomes_of_groups(ties))
        assert predictor
        return Result(queries.start, ties.found, predictor.predictions, predictor.votes)

    def solve_with_ties(self, queries: range, *, with_votes: bool = False) -> Result:
        """Return what `solve` does, and mark the queries for which another prediction is as good."""
        result = self.solve(queries, with_votes=with_votes) if self._sharers else None
        has_other = Buffer(b"i", len(queries))
        for ties, attainable in self.attainable(queries):
            result = result or self._predict(queries, ties.found, [self.k], with_votes)
            attainable.mark_ties(result.predictions, has_other)
        assert result
        return Result(queries.start, result.neighbours, result.predictions, result.votes, has_other)

    def attainable(self, queries: Buffer | range) -> Iterator[tuple[BoundaryTies, Any]]:
        """Find every prediction that some valid way of breaking ties would give, in steps.

        Each step yields the ties, as `TieFinder.search` does, and an AttainableClasses or AttainableMeans
        that can be asked about the queries that the step completed.
        """
        attainable = None
        for ties in self.tie_finder().search(queries, is_self_search=self.problem.is_self_search):
            attainable = attainable or self._new_attainable(ties.found)
            attainable.use(ties, self._outcomes_of_groups(ties))
            yield ties, attainable

    def _predict(self, queries: range, found: Neighbours, ks: list[int], with_votes: bool) -> Result:
        predictor = self._new_predictor(found, ks, with_votes)
        predictor.predict()
        return Result(queries.start, found, predictor.predictions, predictor.votes)

    def _outcomes_of_groups(self, ties: BoundaryTies) -> Any:
        """Return the summary of each group of duplicates, or None while no query has a tie set."""
        return None if ties.groups is None else self._group_outcomes()

    def _new_predictor(self, found: Neighbours, ks: list[int], with_votes: bool) -> Any:
        raise NotImplementedError

    def _new_attainable(self, found: Neighbours) -> Any:
        raise NotImplementedError

    @staticmethod
    def _summarise(groups: DuplicateGroups, outcomes: Any) -> Any:
        raise NotImplementedError


class Classifier(PredictionSolver):
    """Predicts labels by a vote."""

    outcomes: Labels

    def _new_predictor(self, found: Neighbours, ks: list[int], with_votes: bool) -> Any:
        from knn_cli.predict.votes import VoteCounter

        return VoteCounter(found, self.outcomes, self._weighting, Buffer.of(b"i", ks), with_votes)

    def _new_attainable(self, found: Neighbours) -> Any:
        from knn_cli.predict.attainable_classes import AttainableClasses

        return AttainableClasses(found, self.outcomes, self._weighting)

    @staticmethod
    def _summarise(groups: DuplicateGroups, outcomes: Any) -> Any:
        from knn_cli.predict.tie_sets import GroupClasses

        return GroupClasses(groups, outcomes.values, len(outcomes.names))


class Regressor(PredictionSolver):
    """Predicts targets by a mean."""

    outcomes: Targets

    def _new_predictor(self, found: Neighbours, ks: list[int], with_votes: bool) -> Any:
        from knn_cli.predict.means import Averager

        return Averager(found, self.outcomes, self._weighting, Buffer.of(b"i", ks))

    def _new_attainable(self, found: Neighbours) -> Any:
        from knn_cli.predict.attainable_means import AttainableMeans

        return AttainableMeans(found, self.outcomes, self._weighting)

    @staticmethod
    def _summarise(groups: DuplicateGroups, outcomes: Any) -> Any:
        from knn_cli.predict.tie_sets import GroupTargets

        return GroupTargets(groups, outcomes.values)
