"""Answers the queries of a training problem: with labels, or with means."""

from __future__ import annotations

from _thread import allocate_lock

from knn_cli.core.buffer import Buffer
from knn_cli.core.problem import Result, Labels
from knn_cli.predict.weights import Weighting
from knn_cli.search.searcher import Searcher
from knn_cli.solve.solver import Solver

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from knn_cli.core.boundary_ties import BoundaryTies, DuplicateGroups
    from knn_cli.core.neighbours import Neighbours
    from knn_cli.core.pool import Pool
    from knn_cli.core.problem import Prediction, Targets
    from knn_cli.solve.settings import Settings


class PredictionSolver(Solver):
    """With `overwrites`, the problem's coordinates are spoilt, and ties cannot be looked at."""

    def __init__(self, problem: Prediction, settings: Settings, pool: Pool, overwrites: bool = False) -> None:
        training, uncertainty = problem.training, None
        points, queries, self.outcomes = training.points, problem.queries, training.outcomes
        if training.has_missing or settings.scale != "none" or settings.centroid:
            from knn_cli.solve.preparation import as_measured, centres_on_sphere, class_centres

            metric = settings.build_metric()
            points, queries, uncertainty = as_measured(
                points, queries, training.flags, training.has_missing, settings.scale
            )
            if settings.centroid and isinstance(self.outcomes, Labels):
                if metric.on_sphere:
                    points, queries, self.outcomes, uncertainty = centres_on_sphere(
                        points, queries, self.outcomes, metric, pool
                    )
                else:
                    points, self.outcomes, uncertainty = class_centres(
                        points, self.outcomes, metric, uncertainty
                    )
        asked = 1 if settings.centroid else settings.k or problem.k
        self.k = min(asked, points.count)
        if asked > points.count:
            self.note = f"k exceeds n = {points.count}, so all training rows are used"
        self.searcher = Searcher(
            points, queries, self.k, settings, pool, uncertainty, overwrites, settings.centroid
        )
        self.weighting = Weighting(settings.weights, settings.offset, settings.sigma, self.searcher.metric)
        self._band_outcomes: Any = None
        self._summing = allocate_lock()
        self.sharing = None
        rule = settings.ties or ("first" if training.ordered else "share")
        if rule == "share" and settings.index_kind.exact and not settings.centroid:
            from knn_cli.search.ties import TieFinder

            self.sharing = TieFinder(self.searcher, lenient=False)

    def answers(self, numbers: range) -> Result:
        return self.answers_for_each_k(numbers, [self.k])

    def with_votes(self, numbers: range) -> Result:
        return self.answers_for_each_k(numbers, [self.k], with_votes=True)

    def answers_for_each_k(
        self, numbers: range, ks: list[int], leaves_out: bool = False, with_votes: bool = False
    ) -> Result:
        """With `leaves_out` the queries are the points, none counts itself, and `k` is one to spare."""
        if self.sharing is None:
            found = self.searcher.search(numbers)
            if leaves_out:
                found.leave_out_own_rows(numbers.start, ks[-1])
            return self._predicted(numbers.start, found, ks, with_votes)
        predictor = None
        for cuts in self.sharing.cuts(numbers, leaves_out):
            if predictor is None:
                answers = Result(numbers.start, cuts.found)
                predictor = self._predictor(answers, ks, with_votes)
            predictor.predict_sharing(cuts, self._outcomes_in_bands(cuts))
        return answers

    def explained(self, numbers: range, with_votes: bool = True) -> Result:
        answers = self.answers_for_each_k(numbers, [self.k], with_votes=with_votes) if self.sharing else None
        ties = Buffer(b"i", len(numbers))
        for cuts, attainable in self.attainable(numbers):
            answers = answers or self._predicted(numbers.start, cuts.found, [self.k], with_votes)
            attainable.mark_ties(answers.predictions, ties)
        assert answers
        answers.ties = ties
        return answers

    def attainable(self, numbers: Buffer | range) -> Iterator[tuple[BoundaryTies, Any]]:
        """Yields until each of those queries has been ready, with the finder of its other answers."""
        finder = None
        for cuts in self.tie_finder.cuts(numbers):
            finder = finder or self._attainable(cuts.found)
            finder.use(cuts, self._outcomes_in_bands(cuts))
            yield cuts, finder

    def _predicted(self, first: int, found: Neighbours, ks: list[int], with_votes: bool) -> Result:
        answers = Result(first, found)
        self._predictor(answers, ks, with_votes).predict()
        return answers

    def _outcomes_in_bands(self, cuts: BoundaryTies) -> Any:
        with self._summing:
            if self._band_outcomes is None and cuts.groups is not None:
                self._band_outcomes = self._sum_up(cuts.groups)
        return self._band_outcomes

    def _predictor(self, answers: Result, ks: list[int], with_votes: bool) -> Any:
        """What will fill in `answers`."""
        raise NotImplementedError

    def _attainable(self, found: Neighbours) -> Any:
        raise NotImplementedError

    def _sum_up(self, groups: DuplicateGroups) -> Any:
        raise NotImplementedError


class Classifier(PredictionSolver):
    outcomes: Labels

    def _predictor(self, answers: Result, ks: list[int], with_votes: bool) -> Any:
        from knn_cli.predict.votes import VoteCounter

        counter = VoteCounter(answers.found, self.outcomes, self.weighting, Buffer.of(b"i", ks))
        answers.predictions = counter.predictions
        if with_votes:
            answers.votes = counter.keep_votes()
        return counter

    def _attainable(self, found: Neighbours) -> Any:
        from knn_cli.predict.attainable_classes import AttainableClasses

        return AttainableClasses(found, self.outcomes, self.weighting)

    def _sum_up(self, groups: DuplicateGroups) -> Any:
        from knn_cli.predict.tie_sets import GroupClasses

        return GroupClasses(groups, self.outcomes.values, len(self.outcomes.names))


class Regressor(PredictionSolver):
    outcomes: Targets

    def _predictor(self, answers: Result, ks: list[int], with_votes: bool) -> Any:
        from knn_cli.predict.means import Averager

        averager = Averager(answers.found, self.outcomes, self.weighting, Buffer.of(b"i", ks))
        answers.predictions = averager.predictions
        return averager

    def _attainable(self, found: Neighbours) -> Any:
        from knn_cli.predict.attainable_means import AttainableMeans

        return AttainableMeans(found, self.outcomes, self.weighting)

    def _sum_up(self, groups: DuplicateGroups) -> Any:
        from knn_cli.predict.tie_sets import GroupTargets

        return GroupTargets(groups, self.outcomes.values)


def prediction_solver(
    problem: Prediction, settings: Settings, pool: Pool, overwrites: bool = False
) -> Classifier | Regressor:
    kind = Classifier if isinstance(problem.training.outcomes, Labels) else Regressor
    return kind(problem, settings, pool, overwrites)
