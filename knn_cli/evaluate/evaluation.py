"""Runs an evaluation. For each split of the rows, one search at the largest k serves every k."""

from knn_cli.core.dataset import Dataset, Labels, Problem
from knn_cli.core.errors import KnnError
from knn_cli.core.observer import Observer
from knn_cli.core.pool import Pipeline, Pool
from knn_cli.core.result import Result
from knn_cli.evaluate.accuracy import Accuracy
from knn_cli.evaluate.mean_errors import MeanErrors
from knn_cli.evaluate.predicted_means import PredictedMeans
from knn_cli.evaluate.repeated_rows import original_rows
from knn_cli.evaluate.report import Report, build_report
from knn_cli.evaluate.scorer import AddBatch, Scorer
from knn_cli.evaluate.settings import EvaluationSettings
from knn_cli.evaluate.splits import Method, choose_method
from knn_cli.solve.prediction import PredictionSolver
from knn_cli.solve.problems import solver_for


class Evaluation:
    """Scores predictions under one set of settings, which choose the ks and how the rows are split."""

    def __init__(self, settings: EvaluationSettings, pool: Pool, observer: Observer) -> None:
        self.settings = settings
        self.pool = pool
        self.observer = observer
        self.index_names: list[str] = []  # of each index built so far, for --time

    def report(self, training: Dataset, test: Dataset | None) -> Report:
        """Score every k on the test rows or, without any, on the training rows themselves.

        Duplicates of training rows flatter the scores, so if there are any, the best k is also scored
        without them. Raise KnnError if no row can be scored.
        """
        method, scored = choose_method(training, test, self.settings), test or training
        report = self._report_for(method, self._usable_ks(method.max_k), scored)
        originals = original_rows(training, test)
        report["copies"] = scored.points.count - originals.size
        report["without_copies"] = None
        if report["copies"] and originals.size:
            rest = scored.take(originals)
            if test:
                report["without_copies"] = self._try_one_k(training, rest, report["best_k"])
            else:
                report["without_copies"] = self._try_one_k(rest, None, report["best_k"])
        return report

    def predicted_means(self, training: Dataset, test: Dataset | None, k: int) -> PredictedMeans:
        """Return each scored row's predicted mean at that k, with its true target. It searches again."""
        means = PredictedMeans()
        self._predict(choose_method(training, test, self.settings), [k], means)
        return means

    def _usable_ks(self, max_k: int) -> list[int]:
        """Return the ks that were asked for, up to `max_k` and ascending. If none is left, use `max_k`."""
        if max_k < 1:
            raise KnnError("one row is too few to evaluate")
        if any(ks[-1] > max_k for ks in self.settings.ks):
            self.observer.note(f"k goes up to {max_k} only: there are no more rows to vote")
        usable = {k for ks in self.settings.ks for k in range(ks[0], min(ks[-1], max_k) + 1)}
        return sorted(usable) or [max_k]

    def _try_one_k(self, training: Dataset, test: Dataset | None, k: int) -> Report | None:
        """Return the score of that k, or None if the rows are too few, or too far apart for the radius."""
        try:
            method = choose_method(training, test, self.settings)
            if not method.max_k:
                return None
            score: Report = self._report_for(method, [min(k, method.max_k)], test or training)["scores"][0]
        except KnnError:
            return None
        return score

    def _report_for(self, method: Method, ks: list[int], scored: Dataset) -> Report:
        """Return the scores of those ks. `scored` has the classes of the rows that the method holds out."""
        scorer = Accuracy(ks, scored.outcomes) if isinstance(scored.outcomes, Labels) else MeanErrors(ks)
        self._predict(method, ks, scorer)
        if isinstance(scorer, MeanErrors) and not scorer.overall.row_count:
            raise KnnError("no row has a neighbour within the radius")
        return build_report(scorer, method.name)

    def _predict(self, method: Method, ks: list[int], scorer: Scorer) -> None:
        """Predict every held-out row for each of the ascending ks, and give the scorer the batches."""

        def score(result: Result, add_batch: AddBatch, held_out: Dataset, batch: range) -> None:
            assert result.predictions and held_out.outcomes
            add_batch(result.predictions, held_out.outcomes.values.take(batch))
            self.observer.progress("rows scored", scorer.total, method.scored_count)

        pipeline = Pipeline(self.pool, score)
        for reference, held_out in method.splits:
            solver = solver_for(Problem(reference, held_out, ks[-1]), self.settings, self.pool)
            assert isinstance(solver, PredictionSolver)
            self.index_names.append(solver.index_name)
            add_batch = scorer.add_split(reference, held_out)
            for batch in solver.batches():
                context = add_batch, held_out, batch
                pipeline.add(solver.solve_for_each_k, batch, ks, context=context, small=solver.is_small)
        pipeline.drain()
