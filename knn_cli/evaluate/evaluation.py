"""How well each k predicts rows that it has not seen. One search at the largest k serves them all."""

from collections.abc import Iterator

import numpy as np

from knn_cli.core.arrays import Array, as_array, to_buffer
from knn_cli.core.errors import KnnError, counted
from knn_cli.core.observer import Observer
from knn_cli.core.pool import Pipeline, Pool
from knn_cli.core.problem import Prediction, Training
from knn_cli.core.random_source import RandomSource
from knn_cli.evaluate.scores import Accuracy, Errors
from knn_cli.predict.scaling import column_ranges
from knn_cli.solve.prediction import PredictionSolver
from knn_cli.solve.settings import Settings

SWAMPING_RATIO = 10


def swamping_column(training: Training) -> int | None:
    """A column whose range so exceeds the typical one that it all but decides the distances."""
    spans = as_array(column_ranges(training.points)[1])
    widest = int(spans.argmax())
    others = [span for column, span in enumerate(spans) if span > 0 and column != widest]
    return widest if others and spans[widest] > SWAMPING_RATIO * np.median(others) else None


def folds_of(training: Training, count: int, seed: int) -> Iterator[tuple[Training, Training]]:
    """Deals the shuffled rows out class by class, so that each fold has its share of each."""
    order = np.argsort(RandomSource(seed).uniform(training.points.count), kind="stable")
    if training.names is not None:
        order = order[np.argsort(as_array(training.outcomes)[order], kind="stable")]
    fold_of = np.empty(len(order), np.int64)
    fold_of[order] = np.arange(len(order)) % count
    for fold in range(count):
        kept, held_out = (
            to_buffer(b"i", np.flatnonzero(chosen)) for chosen in (fold_of != fold, fold_of == fold)
        )
        yield training.take(kept), training.take(held_out)


class Evaluation:
    """`ranges` are the k to try. Those above the number of usable rows are dropped, with a note."""

    def __init__(
        self, training: Training, ranges: list[range], settings: Settings, pool: Pool, observer: Observer
    ) -> None:
        self.training = training
        self.ranges = ranges
        self.settings = settings
        self.pool = pool
        self.observer = observer
        self.index_name = ""

    def leave_one_out(self) -> Accuracy | Errors:
        return self._score([(self.training, self.training)], self.training, self.training.points.count - 1)

    def cross_validate(self, folds: int, seed: int) -> Accuracy | Errors:
        rows = self.training.points.count
        if folds > rows:
            raise KnnError(f"cannot make {folds} folds of {counted(rows, 'row')}")
        return self._score(folds_of(self.training, folds, seed), self.training, rows - -(-rows // folds))

    def test(self, held_out: Training) -> Accuracy | Errors:
        return self._score([(self.training, held_out)], held_out, self.training.points.count)

    def _ks(self, usable: int) -> list[int]:
        if usable < 1:
            raise KnnError("one row is too few to evaluate")
        if any(ks[-1] > usable for ks in self.ranges):
            self.observer.note(f"k goes up to {usable} only: there are no more rows to vote")
        return sorted({k for ks in self.ranges for k in range(ks[0], min(ks[-1], usable) + 1)}) or [usable]

    def _score(
        self,
        splits: "Iterator[tuple[Training, Training]] | list[tuple[Training, Training]]",
        scored: Training,
        usable: int,
    ) -> Accuracy | Errors:
        ks = self._ks(usable)
        scores = Errors(ks) if scored.names is None else Accuracy(ks, scored.names)

        def add(guesses: Array, truths: Array) -> None:
            scores.add(truths, guesses)
            self.observer.progress("rows scored", scores.total, scored.points.count)

        pipeline = Pipeline(self.pool, add)
        for known, held_out in splits:
            own_rows = known is held_out
            solver = PredictionSolver(
                Prediction(known, held_out.points, ks[-1] + own_rows), self.settings, self.pool
            )
            self.index_name = solver.searcher.index.name
            for start, end in solver.batches():
                truths = as_array(held_out.outcomes)[start:end]
                pipeline.add(
                    _guesses,
                    solver,
                    ks,
                    own_rows,
                    start,
                    end,
                    context=(truths,),
                    small=solver.searcher.is_small(),
                )
        pipeline.drain()
        if isinstance(scores, Errors) and not scores.answered:
            raise KnnError("no row has a neighbour within the radius")
        return scores


def _guesses(solver: PredictionSolver, ks: list[int], own_rows: bool, start: int, end: int) -> Array:
    found = solver.neighbours(start, end)
    if own_rows:
        found.leave_out_own_rows(start, ks[-1])
    return as_array(solver.outcomes(found, ks)).reshape(end - start, len(ks))
