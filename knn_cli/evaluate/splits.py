"""The ways to split rows into reference rows, which vote, and held-out rows, which are scored."""

from collections.abc import Iterable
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
    has_folds: bool = (
        False  # whether the splits are alike, so that the spread of their scores means something
    )


def choose_method(training: Dataset, test: Dataset | None, settings: EvaluationSettings) -> Method:
    """Return the method that the test rows or the settings ask for, and by default leave-one-out.

    Raise KnnError if there are too few rows for it.
    """
    if training.subjects:
        return _subject_method(training, test, settings)
    rows = training.points.count
    if test:
        return Method("test table", [(training, test)], rows, test.points.count)
    if settings.folds:
        _require_enough(rows, "row", settings.folds)
        return _folds_method(
            training, fold_of_each_row(training, settings.folds, settings.seed), settings.folds
        )
    if settings.holdout:
        return _holdout_method(training, _held_out_rows(training, "row", settings.holdout, settings.seed))
    return Method("leave-one-out", [(training, training)], rows - 1, rows)


def fold_of_each_row(training: Dataset, count: int, seed: int) -> "Array":
    """Return each row's fold in a stratified cross-validation."""
    return _stratified_positions(training, seed) % count


def _subject_method(training: Dataset, test: Dataset | None, settings: EvaluationSettings) -> Method:
    """Return the method that `choose_method` describes, with each subject's rows held out together."""
    from knn_cli.evaluate.subject_splits import Subjects

    subjects, plain_rows = Subjects(training), training.replace(subjects=None)
    if settings.folds:
        _require_enough(subjects.count, "group", settings.folds)
        fold_of = subjects.fold_of_each_row(settings.folds, settings.given.get("seed"))
        method = _folds_method(plain_rows, fold_of, settings.folds)
    elif settings.holdout:
        is_held_out = _held_out_rows(subjects.first_rows(), "group", settings.holdout, settings.seed)
        method = _holdout_method(plain_rows, subjects.for_each_row(is_held_out))
    else:
        scored = test or training
        if not (max_k := training.points.count - subjects.largest_among(scored)):
            raise KnnError("all the training rows are in one group, so none is left to vote")
        name = "test table" if test else "leave-one-out"
        method = Method(name, subjects.splits_without_own(scored), max_k, scored.points.count)
    return method._replace(name=f"{method.name} by group")


def _require_enough(count: int, noun: str, folds: int) -> None:
    if folds > count:
        raise KnnError(f"cannot make {folds} folds of {counted(count, noun)}")


def _folds_method(training: Dataset, fold_of: "Array", count: int) -> Method:
    """Return a cross-validation, whose splits are each copied out only when they are reached."""
    import numpy as np

    splits = (_split(training, fold_of == fold) for fold in range(count))
    max_k = len(fold_of) - int(np.bincount(fold_of).max())
    return Method(f"{count} folds", splits, max_k, len(fold_of), has_folds=True)


def _holdout_method(training: Dataset, is_held_out: "Array") -> Method:
    reference, held_out = _split(training, is_held_out)
    return Method("holdout", [(reference, held_out)], reference.points.count, held_out.points.count)


def _held_out_rows(training: Dataset, noun: str, share: float, seed: int) -> "Array":
    """Return a mask of a stratified share of the rows. `noun` is what a message calls one of them."""
    rows = training.points.count
    held_count = round(rows * share)
    if not 0 < held_count < rows:
        raise KnnError(f"--holdout {share} of {counted(rows, noun)} leaves one side empty")
    positions = _stratified_positions(training, seed)
    # Take evenly spaced positions: those at which position * held_count / rows, rounded, goes up by one.
    taken_before = (2 * positions * held_count + rows) // (2 * rows)
    taken_after = (2 * (positions + 1) * held_count + rows) // (2 * rows)
    is_held_out: Array = taken_after > taken_before
    return is_held_out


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
