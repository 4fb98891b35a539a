"""The ways to split rows into reference rows, which vote, and held-out rows, which are scored."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from knn_cli.core.dataset import Dataset, Labels
from knn_cli.core.errors import KnnError, counted
from knn_cli.evaluate.settings import EvaluationSettings

if TYPE_CHECKING:
    from knn_cli.core.arrays import Array

# The reference rows and the held-out rows. If both are the same object, each row is left out in turn.
Split = tuple[Dataset, Dataset]


class Method(NamedTuple):
    """One way to score, such as cross-validation, applied to some rows."""

    name: str  # as the report gives it
    splits: Iterable[Split]  # may be made one at a time, and so can be gone through only once
    max_k: int  # the fewest reference rows that any held-out row has
    scored_count: int  # the held-out rows of all splits


def choose_method(training: Dataset, test: Dataset | None, settings: EvaluationSettings) -> Method:
    """Return the method that the test rows or the settings ask for, and by default leave-one-out.

    Raise KnnError if there are too few rows for it.
    """
    rows = training.points.count
    if test:
        return Method("test table", [(training, test)], rows, test.points.count)
    if folds := settings.folds:
        if folds > rows:
            raise KnnError(f"cannot make {folds} folds of {counted(rows, 'row')}")
        largest_fold = (rows + folds - 1) // folds
        return Method(f"{folds} folds", folds_of(training, folds, settings.seed), rows - largest_fold, rows)
    if settings.holdout:
        held_count = round(rows * settings.holdout)
        if not 0 < held_count < rows:
            raise KnnError(f"--holdout {settings.holdout} of {counted(rows, 'row')} leaves one side empty")
        positions = _stratified_positions(training, settings.seed)
        # Take evenly spaced positions: those at which position * held_count / rows, rounded, goes up by one.
        taken_before = (2 * positions * held_count + rows) // (2 * rows)
        taken_after = (2 * (positions + 1) * held_count + rows) // (2 * rows)
        is_held_out = taken_after > taken_before
        return Method("holdout", [_split(training, is_held_out)], rows - held_count, held_count)
    return Method("leave-one-out", [(training, training)], rows - 1, rows)


def folds_of(training: Dataset, count: int, seed: int) -> Iterator[Split]:
    """Return the splits of a stratified cross-validation. Each is copied out only when it is reached."""
    fold_of = _stratified_positions(training, seed) % count
    return (_split(training, fold_of == fold) for fold in range(count))


def _stratified_positions(training: Dataset, seed: int) -> "Array":
    """Return each row's position after shuffling the rows and then sorting them by class.

    Evenly spaced positions then hold a fair share of each class. Rows with targets are only shuffled.
    """
    import numpy as np

    from knn_cli.core.arrays import as_array
    from knn_cli.core.random_source import RandomSource

    order = np.argsort(RandomSource(seed).uniform(training.points.count), kind="stable")
    if isinstance(training.outcomes, Labels):
        order = order[np.argsort(as_array(training.outcomes.values)[order], kind="stable")]
    positions = np.empty(len(order), np.int64)
    positions[order] = np.arange(len(order))
    return positions


def _split(training: Dataset, is_held_out: "Array") -> Split:
    """Return copies of the rows that the boolean mask leaves in, and of those that it holds out."""
    from knn_cli.core.arrays import to_buffer

    reference_rows = to_buffer(b"i", (~is_held_out).nonzero()[0])
    held_out_rows = to_buffer(b"i", is_held_out.nonzero()[0])
    return training.take(reference_rows), training.take(held_out_rows)
