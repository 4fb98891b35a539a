"""Runs an evaluation. For each split, one search at the largest k serves every k and weighting."""

from collections.abc import Sequence
from itertools import groupby

from knn_cli.core.dataset import Dataset, Labels, Problem
from knn_cli.core.errors import KnnError
from knn_cli.core.observer import Observer
from knn_cli.core.pool import Pipeline, Pool
from knn_cli.core.result import Result
from knn_cli.evaluate.accuracy import Accuracy
from knn_cli.evaluate.mean_errors import MeanErrors
from knn_cli.evaluate.predicted_means import PredictedMeans
from knn_cli.evaluate.repeated_rows import original_rows
from knn_cli.evaluate.report import Report, best_of, build_report, scores_of
from knn_cli.evaluate.scorer import AddBatch, Scorer
from knn_cli.evaluate.settings import COMPARED, EvaluationSettings
from knn_cli.evaluate.splits import Method, choose_method
from knn_cli.solve.prediction import PredictionSolver
from knn_cli.solve.problems import solver_for
from knn_cli.solve.settings import Settings


class Evaluation:
    """Scores predictions. Its `settings` choose the ks, the score, and how the rows are split."""

    def __init__(self, settings: EvaluationSettings, pool: Pool, observer: Observer) -> None:
        self.settings = settings
        self.pool = pool
        self.observer = observer
        self.index_names: list[str] = []  # of each index built so far, for --time

    def report(
        self, training: Dataset, test: Dataset | None, combinations: list[Settings]
    ) -> tuple[Report, Settings]:
        """Score every k under each combination, and return the report and the best combination.

        The test rows are scored or, without any, the training rows themselves. Duplicates of training rows
        flatter the scores, so if there are any, the best k is also scored without them. Raise KnnError if no
        row can be scored.
        """
        report, best = self._compare(training, test, combinations)
        scored, originals = test or training, original_rows(training, test)
        report["copies"] = scored.points.count - originals.size
        report["without_copies"] = None
        if report["copies"] and originals.size:
            rest = scored.take(originals)
            training, test = (training, rest) if test else (rest, None)
            report["without_copies"] = self._try_one_k(training, test, best, report["best_k"])
        return report, best

    def predicted_means(
        self, training: Dataset, test: Dataset | None, combination: Settings, k: int
    ) -> PredictedMeans:
        """Return each scored row's predicted mean at that k, with its true target. It searches again."""
        means = PredictedMeans()
        self._predict(choose_method(training, test, self.settings), [k], [combination], [means])
        return means

    def _compare(
        self, training: Dataset, test: Dataset | None, combinations: list[Settings]
    ) -> tuple[Report, Settings]:
        """Return the report of the best combination, which of equals is the first, and that combination.

        A scaling and a metric that refuse the rows are left out with a note, unless all of them do.
        """
        ks: list[int] = []
        best: tuple[float, Settings, Accuracy | MeanErrors] | None = None
        summaries, refusals = [], {}
        for (scale, metric), run in groupby(combinations, lambda each: (each.scale, each.metric)):
            method, alike = choose_method(training, test, self.settings), list(run)
            ks = ks or self._usable_ks(method.max_k)
            try:
                scorers = self._score(method, ks, alike, test or training)
            except KnnError as error:
                refusals[f"--scale {scale} --metric {metric}"] = error
                continue
            for combination, scorer in zip(alike, scorers, strict=True):
                k_index, merit = best_of(scorer)
                summaries.append(
                    _choices(combination) | {"best_k": ks[k_index], "scores": scores_of(scorer, method)}
                )
                if best is None or merit > best[0]:
                    best = merit, combination, scorer
        if best is None:
            raise next(iter(refusals.values()))
        for options, refusal in refusals.items():
            self.observer.note(f"{options} is left out: {refusal}")
        _, combination, scorer = best
        score = "rmse" if self.settings.regress else self.settings.score
        report = build_report(scorer, method) | {"score": score} | _choices(combination)
        return report | {"combinations": summaries}, combination

    def _usable_ks(self, max_k: int) -> list[int]:
        """Return the ks that were asked for, up to `max_k` and ascending. If none is left, use `max_k`."""
        if max_k < 1:
            raise KnnError("one row is too few to evaluate")
        if any(ks[-1] > max_k for ks in self.settings.ks):
            self.observer.note(f"k goes up to {max_k} only: there are no more rows to vote")
        usable = {k for ks in self.settings.ks for k in range(ks[0], min(ks[-1], max_k) + 1)}
        return sorted(usable) or [max_k]

    def _try_one_k(
        self, training: Dataset, test: Dataset | None, combination: Settings, k: int
    ) -> Report | None:
        """Return the score of that k, or None if the rows are too few, or none has a neighbour."""
        try:
            method = choose_method(training, test, self.settings)
            if not method.max_k:
                return None
            (scorer,) = self._score(method, [min(k, method.max_k)], [combination], test or training)
        except KnnError:
            return None
        return scores_of(scorer, method)[0]

    def _score(
        self, method: Method, ks: list[int], combinations: list[Settings], scored: Dataset
    ) -> list[Accuracy | MeanErrors]:
        """Return each combination's scores. `scored` has the classes of the rows that are held out."""
        labels, prefers_balanced = scored.outcomes, self.settings.score == "balanced"
        scorers = [
            Accuracy(ks, labels, prefers_balanced=prefers_balanced)
            if isinstance(labels, Labels)
            else MeanErrors(ks)
            for _ in combinations
        ]
        self._predict(method, ks, combinations, scorers)
        if isinstance(scorers[0], MeanErrors) and not scorers[0].overall.row_count:
            cause = "in its group" if combinations[0].radius is None else "within the radius"
            raise KnnError(f"no row has a neighbour {cause}")
        return scorers

    def _predict(
        self, method: Method, ks: list[int], combinations: list[Settings], scorers: Sequence[Scorer]
    ) -> None:
        """Predict every held-out row for each of the ascending ks, and give each scorer its batches.

        There is a scorer for each of the combinations, which may differ only in their weights.
        """

        def score(results: list[Result], adders: list[AddBatch], held_out: Dataset, batch: range) -> None:
            assert held_out.outcomes
            truths = held_out.outcomes.values.take(batch)
            for result, add_batch in zip(results, adders, strict=True):
                assert result.predictions
                add_batch(result.predictions, truths)
            self.observer.progress("rows scored", scorers[0].total, method.scored_count)

        pipeline = Pipeline(self.pool, score)
        for reference, held_out in method.splits:
            solver = solver_for(Problem(reference, held_out, ks[-1]), combinations[0], self.pool)
            assert isinstance(solver, PredictionSolver)
            self.index_names.append(solver.index_name)
            weightings = [solver.weighting_for(combination) for combination in combinations]
            adders = [scorer.add_split(reference, held_out) for scorer in scorers]
            for batch in solver.batches():
                context = adders, held_out, batch
                pipeline.add(
                    solver.solve_for_each, batch, ks, weightings, context=context, small=solver.is_small
                )
        pipeline.drain()


def _choices(combination: Settings) -> Report:
    """Return the combination's value of each option that can be compared."""
    return {name: getattr(combination, name) for name in COMPARED}
