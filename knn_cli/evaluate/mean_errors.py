"""Scores predicted means for several k at once. Neither batching nor the row order shows in a result."""

from __future__ import annotations

from cython import Py_ssize_t as Size, address, cast, cclass, declare, double, final, pointer, sizeof
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.predict.tie_sets import Sum, add, mean_of
from cython.cimports.libc.math import fabs, isnan, sqrt

from knn_cli.core.dataset import Dataset


def _mean(values: Buffer) -> float:
    total = declare(Sum)
    total.rounded = total.lost = 0
    for at in range(values.size):
        add(address(total), values.doubles[at])
    return mean_of(address(total), values.size)


@final
@cclass
class ErrorSums:
    """Of squared and of absolute errors, for each of several predictions a row."""

    rows = declare(Size, visibility="readonly")
    width: Size
    sum_bytes: Buffer
    sums: pointer[Sum]

    def __init__(self, width: Size) -> None:
        self.width = width
        self.sum_bytes = Buffer.zeros(b"B", 2 * width * sizeof(Sum))
        self.sums = cast(pointer[Sum], self.sum_bytes.chars)

    def add_rows(self, guesses: Buffer, truths: Buffer) -> None:
        """Rows without an answer are left out."""
        guesses.checked(truths.size * self.width - 1)
        for row in range(truths.size):
            if not isnan(guesses.doubles[row * self.width]):
                self.rows += 1
                for at in range(self.width):
                    error: double = fabs(guesses.doubles[row * self.width + at] - truths.doubles[row])
                    add(self.sums + at, error * error)
                    add(self.sums + self.width + at, error)

    def add_constant(self, guess: float, truths: Buffer) -> None:
        if truths.size:
            self.add_rows(Buffer.of(b"d", [guess]).take(Buffer.repeat(0, truths.size)), truths)

    def rmse(self) -> list[float]:
        return [sqrt(mean_of(self.sums + at, self.rows)) for at in range(self.width)]

    def mae(self) -> list[float]:
        return [mean_of(self.sums + self.width + at, self.rows) for at in range(self.width)]


class MeanErrors:
    """`baseline` is for answering with the training mean. `truths` are those of the answered rows."""

    def __init__(self, ks: list[int]) -> None:
        self.ks = ks
        self.total = 0
        self.overall, self.baseline = ErrorSums(len(ks)), ErrorSums(1)
        self.splits: list[ErrorSums] = []
        self.truths = Buffer(b"d")
        self.training_mean = 0.0

    def begin_split(self, known: Dataset, held_out: Dataset) -> None:
        assert known.outcomes
        self.training_mean = _mean(known.outcomes.values)
        self.splits.append(ErrorSums(len(self.ks)))

    def add(self, guesses: Buffer, truths: Buffer) -> None:
        self.total += truths.size
        self.overall.add_rows(guesses, truths)
        self.splits[-1].add_rows(guesses, truths)
        answered: Buffer = self.truths
        start, width = answered.size, cast(Size, len(self.ks))
        for row in range(truths.size):
            if not isnan(guesses.doubles[row * width]):
                answered.resize(answered.size + 1)
                answered.doubles[answered.size - 1] = truths.doubles[row]
        self.baseline.add_constant(self.training_mean, answered.part(start, answered.size))

    def best(self) -> int:
        rmse = self.overall.rmse()
        return rmse.index(min(rmse))

    def r_squared(self) -> list[float | None]:
        """None where the scored targets do not vary."""
        spread = ErrorSums(1)
        spread.add_constant(_mean(self.truths), self.truths)
        (deviation,) = spread.rmse()
        return [
            1 - (rmse / deviation) * (rmse / deviation) if deviation else None for rmse in self.overall.rmse()
        ]
