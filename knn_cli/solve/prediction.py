"""Answers a problem whose rows have labels or targets, by a vote or a mean among each query's neighbours."""

from __future__ import annotations

from knn_cli.core.buffer import Buffer
from knn_cli.core.pool import once
from knn_cli.core.result import Result
from knn_cli.predict.weights import Weighting
from knn_cli.search.searcher import IndexSearcher
from knn_cli.solve.solver import Solver, new_tie_finder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from knn_cli.core.boundary_ties import BoundaryTies, DuplicateGroups
    from knn_cli.core.dataset import Labels, Problem, Targets
    from knn_cli.core.neighbours import Neighbours
    from knn_cli.core.pool import Pool
    from knn_cli.predict.attainable_classes import AttainableClasses
    from knn_cli.predict.attainable_means import AttainableMeans
    from knn_cli.predict.means import Averager
    from knn_cli.predict.tie_sets import GroupClasses, GroupTargets
    from knn_cli.predict.votes import VoteCounter
    from knn_cli.solve.prepared import Prepared
    from knn_cli.solve.settings import Settings


class PredictionSolver(Solver):
    """What classifying and regressing share. A subclass supplies the three steps that differ."""

    k: int

    def __init__(self, problem: Problem, prepared: Prepared, settings: Settings, pool: Pool) -> None:
        super().__init__(problem, prepared, settings, pool)
        assert prepared.outcomes
        self.outcomes = prepared.outcomes
        self._weighting = self.weighting_for(settings)
        rule = settings.ties or ("share" if problem.reference.is_table else "first")
        shares_ties = rule == "share" and settings.index_kind.is_exact and not settings.centroid
        # Finds the tie sets that share the remaining slots. None if the earlier row wins a tie instead.
        self._share_finder = new_tie_finder(self._searcher, prepared, lenient=False) if shares_ties else None
        assert isinstance(self._searcher, IndexSearcher), "a base in blocks has no outcomes"
        # The closure must not hold `self`, or a cycle would keep the index alive.
        summarise, outcomes, tie_sets = self._summarise, self.outcomes, self._searcher.tie_sets
        self._all_groups = once(lambda: summarise(tie_sets().groups(), outcomes))

    def batches(self) -> list[range]:
        """Return ranges that cover the queries. They can be long, as no neighbour is printed."""
        return self._searcher.batches()

    def solve(self, queries: range, *, with_votes: bool = False) -> Result:
        """Return the predictions for those queries, and if asked the votes behind any labels."""
        return self.solve_for_each(queries, [self.k], [self._weighting], with_votes=with_votes)[0]

    def weighting_for(self, settings: Settings) -> Weighting:
        """Return the weights that those settings choose, for this solver's distances."""
        return Weighting(settings.weights, settings.offset, settings.sigma, self.prepared.arithmetic.metric)

    def solve_for_each(
        self, queries: range, ks: list[int], weightings: list[Weighting], *, with_votes: bool = False
    ) -> list[Result]:
        """Predict from one search under each weighting, for each of the ascending `ks` up to the solver's k.

        Each weighting's result has len(ks) predictions for each query, and the votes for the last k.
        """
        if self._share_finder is None:
            found = self._search(queries)
            return [self._predict(queries, found, ks, each, with_votes=with_votes) for each in weightings]
        predictors: list[VoteCounter | Averager] = []
        for ties in self._share_finder.search(queries, is_self_search=self._finds_own_rows):
            predictors = predictors or [
                self._new_predictor(ties.found, ks, each, with_votes=with_votes) for each in weightings
            ]
            for predictor in predictors:
                predictor.predict_sharing(ties, self._outcomes_by_group(ties))
        return [Result(queries.start, ties.found, each.predictions, each.votes) for each in predictors]

    def solve_with_ties(self, queries: range, *, with_votes: bool = False) -> Result:
        """Return what `solve` does, and mark the queries for which another prediction is as good."""
        # Sharing needs a search of its own. Otherwise the neighbours of the search for ties will do.
        result = self.solve(queries, with_votes=with_votes) if self._share_finder else None
        has_other = Buffer(b"i", len(queries))
        for ties, attainable in self.attainable(queries):
            result = result or self._predict(
                queries, ties.found, [self.k], self._weighting, with_votes=with_votes
            )
            assert result.predictions
            attainable.mark_ties(result.predictions, has_other)
        assert result
        return Result(queries.start, result.neighbours, result.predictions, result.votes, has_other)

    def attainable(self, queries: Buffer | range) -> Iterator[tuple[BoundaryTies, Any]]:
        """Find every prediction that some valid way of breaking ties would give, in steps.

        Each step yields the ties, as `TieFinder.search` does, and an AttainableClasses or AttainableMeans
        that can be asked about the queries that the step completed, until the next step begins.
        """
        assert not self.problem.is_self_search, "leaving a row out does not move the bounds on distances"
        for ties in self.tie_finder().search(queries, is_self_search=False):
            yield ties, self._attainable_in(ties)

    def _predict(
        self, queries: range, found: Neighbours, ks: list[int], weighting: Weighting, *, with_votes: bool
    ) -> Result:
        """Return the predictions from those neighbours as they are listed."""
        predictor = self._new_predictor(found, ks, weighting, with_votes=with_votes)
        predictor.predict()
        return Result(queries.start, found, predictor.predictions, predictor.votes)

    def _outcomes_by_group(self, ties: BoundaryTies) -> Any:
        """Return the summary of that step's duplicate groups. Only a step with tie sets has any."""
        return self._all_groups() if ties.groups.count else self._summarise(ties.groups, self.outcomes)

    def _new_predictor(
        self, found: Neighbours, ks: list[int], weighting: Weighting, *, with_votes: bool
    ) -> VoteCounter | Averager:
        """Return the kernel that turns those neighbours into predictions."""
        raise NotImplementedError

    def _attainable_in(self, ties: BoundaryTies) -> AttainableClasses | AttainableMeans:
        """Return the finder of attainable predictions for one step of a tie search."""
        raise NotImplementedError

    @staticmethod
    def _summarise(groups: DuplicateGroups, outcomes: Any) -> GroupClasses | GroupTargets:
        """Return the labels or targets of each group of duplicates, summed up."""
        raise NotImplementedError


class Classifier(PredictionSolver):
    """Predicts labels by a vote."""

    outcomes: Labels

    def _new_predictor(
        self, found: Neighbours, ks: list[int], weighting: Weighting, *, with_votes: bool
    ) -> VoteCounter:
        from knn_cli.predict.votes import VoteCounter

        return VoteCounter(found, self.outcomes, weighting, Buffer.of(b"i", ks), keeps_votes=with_votes)

    def _attainable_in(self, ties: BoundaryTies) -> AttainableClasses:
        from knn_cli.predict.attainable_classes import AttainableClasses

        return AttainableClasses(ties, self._outcomes_by_group(ties), self.outcomes, self._weighting)

    @staticmethod
    def _summarise(groups: DuplicateGroups, outcomes: Labels) -> GroupClasses:
        from knn_cli.predict.tie_sets import GroupClasses

        return GroupClasses(groups, outcomes.values, len(outcomes.names))


class Regressor(PredictionSolver):
    """Predicts targets by a mean. A mean has no votes, so `with_votes` changes nothing."""

    outcomes: Targets

    def _new_predictor(
        self, found: Neighbours, ks: list[int], weighting: Weighting, *, with_votes: bool
    ) -> Averager:
        from knn_cli.predict.means import Averager

        return Averager(found, self.outcomes, weighting, Buffer.of(b"i", ks))

    def _attainable_in(self, ties: BoundaryTies) -> AttainableMeans:
        from knn_cli.predict.attainable_means import AttainableMeans

        return AttainableMeans(ties, self._outcomes_by_group(ties), self.outcomes, self._weighting)

    @staticmethod
    def _summarise(groups: DuplicateGroups, outcomes: Targets) -> GroupTargets:
        from knn_cli.predict.tie_sets import GroupTargets

        return GroupTargets(groups, outcomes.values)
