"""Keeps a regression's predictions themselves, so that they can be drawn against the true targets."""

from knn_cli.core.buffer import Buffer
from knn_cli.core.dataset import Dataset
from knn_cli.evaluate.scorer import AddBatch


class PredictedMeans:
    """A `Scorer` for one k, which keeps each row's predicted mean and its true target, batch by batch."""

    def __init__(self) -> None:
        self.means: list[Buffer] = []
        self.truths: list[Buffer] = []
        self.total = 0

    def add_split(self, reference: Dataset, held_out: Dataset) -> AddBatch:
        """Return the function that keeps a batch. It is the same for all splits."""
        return self._add_batch

    def _add_batch(self, means: Buffer, truths: Buffer) -> None:
        self.means.append(means)
        self.truths.append(truths)
        self.total += truths.size
