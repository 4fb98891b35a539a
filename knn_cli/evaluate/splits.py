"""The ways to part rows into those that vote and those that are scored."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from knn_cli.core.dataset import Dataset, Labels
from knn_cli.core.errors import KnnError, counted
from knn_cli.evaluate.settings import EvaluationSettings

if TYPE_CHECKING:
    from knn_cli.core.arrays import Array

Split = tuple[Dataset, Dataset]  # the same rows twice mean that each is left out in turn


class Method(NamedTuple):
    name: str
    splits: Iterable[Split]
    voters: int  # the fewest that any scored row has
    scored: int


def method_of(training: Dataset, test: Dataset | None, settings: EvaluationSettings) -> Method:
    rows = training.points.count
    if test:
        return Method("test table", [(training, test)], rows, test.points.count)
    if folds := settings.folds:
        if folds > rows:
            raise KnnError(f"cannot make {folds} folds of {counted(rows, 'row')}")
        return Method(f"{folds} folds", folds_of(training, folds, settings.seed), rows + -rows // folds, rows)
    if settings.holdout:
        held = round(rows * settings.holdout)
        if not 0 < held < rows:
            raise KnnError(f"--holdout {settings.holdout} of {counted(rows, 'row')} leaves one side empty")
        places = _places(training, settings.seed)
        chosen = (2 * (places + 1) * held + rows) // (2 * rows) > (2 * places * held + rows) // (2 * rows)
        return Method("holdout", [_parted(training, chosen)], rows - held, held)
    return Method("leave-one-out", [(training, training)], rows - 1, rows)


def folds_of(training: Dataset, count: int, seed: int) -> Iterator[Split]:
    fold_of = _places(training, seed) % count
    return (_parted(training, fold_of == fold) for fold in range(count))


def _places(training: Dataset, seed: int) -> "Array":
    """Each row's place once shuffled and sorted by class, so that an even pick has its share of each."""
    import numpy as np

    from knn_cli.core.arrays import as_array
    from knn_cli.core.random_source import RandomSource

    order = np.argsort(RandomSource(seed).uniform(training.points.count), kind="stable")
    if isinstance(training.outcomes, Labels):
        order = order[np.argsort(as_array(training.outcomes.values)[order], kind="stable")]
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order))
    return places


def _parted(training: Dataset, held_out: "Array") -> Split:
    from knn_cli.core.arrays import to_buffer

    kept, held = (training.take(to_buffer(b"i", chosen.nonzero()[0])) for chosen in (~held_out, held_out))
    return kept, held
