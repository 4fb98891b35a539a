"""Scores predicted means for several k at once.

The sums are compensated, so that neither the batches nor the order of the rows shows in a result.
"""

from __future__ import annotations

from functools import partial

from cython import Py_ssize_t as Size, address, cast, cclass, declare, double, final, pointer, sizeof
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.predict.tie_sets import Sum, add, mean_of
from cython.cimports.libc.math import fabs, isnan, sqrt

from knn_cli.core.dataset import Dataset
from knn_cli.evaluate.scorer import AddBatch, Merits


def _mean(values: Buffer) -> float:
    """Return the mean of a float64 buffer that is not empty."""
    total = declare(Sum)
    total.rounded = total.lost = 0
    for at in range(values.size):
        add(address(total), values.doubles[at])
    return mean_of(address(total), values.size)


@final
@cclass
class ErrorSums:
    """The sums of the squared and of the absolute errors, for each of `width` predictions a row."""

    row_count = declare(Size, visibility="readonly")  # the rows in the sums
    width: Size
    sum_bytes: Buffer  # owns the memory of `sums`
    sums: pointer[Sum]  # `width` sums of squared errors, then as many of absolute errors

    def __init__(self, width: Size) -> None:
        self.width = width
        self.sum_bytes = Buffer.zeros(b"B", 2 * width * sizeof(Sum))
        self.sums = cast(pointer[Sum], self.sum_bytes.chars)

    def add_rows(self, predictions: Buffer, truths: Buffer) -> None:
        """Add the errors of `width` predictions for each true target. Rows predicted as NaN are left out."""
        predictions.checked(truths.size * self.width - 1)
        for row in range(truths.size):
            if not isnan(predictions.doubles[row * self.width]):
                self.row_count += 1
                for at in range(self.width):
                    error: double = fabs(predictions.doubles[row * self.width + at] - truths.doubles[row])
                    add(self.sums + at, error * error)
                    add(self.sums + self.width + at, error)

    def add_constant(self, prediction: float, truths: Buffer) -> None:
        """Add the errors of making the same prediction for every true target. Requires a width of 1."""
        if truths.size:
            self.add_rows(Buffer.repeat_double(prediction, truths.size), truths)

    def rmse(self) -> list[float]:
        """Return the root mean squared error of each prediction. Requires that some row has been added."""
        return [sqrt(mean_of(self.sums + at, self.row_count)) for at in range(self.width)]

    def mae(self) -> list[float]:
        """Return the mean absolute error of each prediction. Requires that some row has been added."""
        return [mean_of(self.sums + self.width + at, self.row_count) for at in range(self.width)]


class MeanErrors:
    """The `Scorer` for targets, which sums the errors for each of the `ks`."""

    def __init__(self, ks: list[int]) -> None:
        self.ks = ks
        self.total = 0  # the rows added so far, answered or not
        self.overall = ErrorSums(len(ks))
        self.splits: list[ErrorSums] = []
        self.baseline = ErrorSums(1)  # of always predicting the mean of the split's reference rows
        self._answered_truths = Buffer(b"d")  # the targets of the rows that had neighbours

    def add_split(self, reference: Dataset, held_out: Dataset) -> AddBatch:
        """Return the function that scores the batches of one more split."""
        assert reference.outcomes
        split = ErrorSums(len(self.ks))
        self.splits.append(split)
        return partial(self._add_batch, split, _mean(reference.outcomes.values))

    def _add_batch(
        self, split: ErrorSums, reference_mean: float, predictions: Buffer, truths: Buffer
    ) -> None:
        self.total += truths.size
        self.overall.add_rows(predictions, truths)
        split.add_rows(predictions, truths)
        answered: Buffer = self._answered_truths
        start, width = answered.size, cast(Size, len(self.ks))
        for row in range(truths.size):
            if not isnan(predictions.doubles[row * width]):
                answered.resize(answered.size + 1)
                answered.doubles[answered.size - 1] = truths.doubles[row]
        self.baseline.add_constant(reference_mean, answered.part(start, answered.size))

    def merits(self) -> Merits:
        """Return the figure that the best k has most of, minus the RMSE, for each k and for the baseline."""
        return Merits([-rmse for rmse in self.overall.rmse()], -self.baseline.rmse()[0])

    def r_squared(self) -> list[float | None]:
        """Return R² for each k, or None for each if the targets of the answered rows do not vary."""
        spread = ErrorSums(1)
        spread.add_constant(_mean(self._answered_truths), self._answered_truths)
        (deviation,) = spread.rmse()
        return [
            1 - (rmse / deviation) * (rmse / deviation) if deviation else None for rmse in self.overall.rmse()
        ]
