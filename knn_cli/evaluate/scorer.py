"""The interface to whatever takes in an evaluation's predictions."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from knn_cli.core.buffer import Buffer
from knn_cli.core.dataset import Dataset

# Takes a batch of predictions, which has one for each k for each row, and those rows' true outcomes. A row
# without neighbours has -1 for a class, and NaN for a mean.
AddBatch = Callable[[Buffer, Buffer], None]


class Merits(NamedTuple):
    """A figure of which more is better."""

    by_k: list[float]
    baseline: float


class Scorer(Protocol):
    """Compares predictions with the true outcomes, a batch at a time. It is used from one thread only."""

    total: int  # the rows added so far

    def add_split(self, reference: Dataset, held_out: Dataset) -> AddBatch:
        """Return the function that takes the predictions for the `held_out` rows of one more split."""
