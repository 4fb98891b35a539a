"""How well each k predicts rows that it has not seen. One search at the largest k serves them all."""

from knn_cli.core.buffer import Buffer
from knn_cli.core.dataset import Dataset, Labels, Problem
from knn_cli.core.errors import KnnError
from knn_cli.core.observer import Observer
from knn_cli.core.pool import Pipeline, Pool
from knn_cli.core.result import Result
from knn_cli.evaluate.accuracy import Accuracy
from knn_cli.evaluate.mean_errors import MeanErrors
from knn_cli.evaluate.repeated_rows import original_rows
from knn_cli.evaluate.report import Report, report_of
from knn_cli.evaluate.settings import EvaluationSettings
from knn_cli.evaluate.splits import Method, method_of
from knn_cli.solve.prediction import PredictionSolver
from knn_cli.solve.problems import solver_for


class Pairs:
    """Keeps each scored row's mean beside its true target, batch by batch."""

    def __init__(self) -> None:
        self.means: list[Buffer] = []
        self.truths: list[Buffer] = []
        self.total = 0

    def begin_split(self, known: object, held_out: Dataset) -> None:
        pass

    def add(self, means: Buffer, truths: Buffer) -> None:
        self.means.append(means)
        self.truths.append(truths)
        self.total += truths.size


class Evaluation:
    def __init__(self, settings: EvaluationSettings, pool: Pool, observer: Observer) -> None:
        self.settings = settings
        self.pool = pool
        self.observer = observer
        self.index_name = ""

    def report(self, training: Dataset, test: Dataset | None) -> Report:
        method = method_of(training, test, self.settings)
        report = self._report(method, self._ks(method.voters), test or training)
        kept, scored = original_rows(training, test), test or training
        report["copies"], report["without_copies"] = scored.points.count - kept.size, None
        if report["copies"] and kept.size:
            rest = scored.take(kept)
            try:
                method = (
                    method_of(training, rest, self.settings) if test else method_of(rest, None, self.settings)
                )
                if method.voters:
                    report["without_copies"] = self._report(
                        method, [min(report["best_k"], method.voters)], rest
                    )["scores"][0]
            except KnnError:  # too few rows are left, or too far apart
                pass
        return report

    def pairs(self, training: Dataset, test: Dataset | None, k: int) -> Pairs:
        pairs = Pairs()
        self._score(method_of(training, test, self.settings), [k], pairs)
        return pairs

    def _ks(self, voters: int) -> list[int]:
        if voters < 1:
            raise KnnError("one row is too few to evaluate")
        if any(ks[-1] > voters for ks in self.settings.ks):
            self.observer.note(f"k goes up to {voters} only: there are no more rows to vote")
        return sorted({k for ks in self.settings.ks for k in range(ks[0], min(ks[-1], voters) + 1)}) or [
            voters
        ]

    def _report(self, method: Method, ks: list[int], scored: Dataset) -> Report:
        scores = Accuracy(ks, scored.outcomes) if isinstance(scored.outcomes, Labels) else MeanErrors(ks)
        self._score(method, ks, scores)
        return report_of(scores, method.name)

    def _score(self, method: Method, ks: list[int], scores: Accuracy | MeanErrors | Pairs) -> None:
        def add(result: Result, held_out: Dataset, batch: range) -> None:
            if batch.start == 0:
                scores.begin_split(waiting.pop(0), held_out)
            assert result.predictions and held_out.outcomes
            scores.add(result.predictions, held_out.outcomes.values.take(batch))
            self.observer.progress("rows scored", scores.total, method.scored)

        pipeline, waiting = Pipeline(self.pool, add), []
        for known, held_out in method.splits:
            solver = solver_for(Problem(known, held_out, ks[-1]), self.settings, self.pool)
            assert isinstance(solver, PredictionSolver)
            self.index_name = self.index_name or solver.index_name
            waiting.append(known)
            for batch in solver.batches():
                pipeline.add(
                    solver.solve_for_each_k, batch, ks, context=(held_out, batch), small=solver.is_small
                )
        pipeline.drain()
        if isinstance(scores, MeanErrors) and not scores.overall.rows:
            raise KnnError("no row has a neighbour within the radius")
