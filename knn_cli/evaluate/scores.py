"""Scores predictions for several k at once, a batch at a time. Batching never changes a result."""

from collections import Counter

import numpy as np

from knn_cli.core.arrays import Array


class Accuracy:
    def __init__(self, ks: list[int], names: list[bytes]) -> None:
        self.ks = ks
        self.names = names
        self.total = 0
        self.correct = np.zeros(len(ks), np.int64)
        self.class_sizes = np.zeros(len(names), np.int64)
        # Sparse, since there may be thousands of classes. A key packs the truth, the guess and k's place.
        self.mistakes: Counter[int] = Counter()

    def add(self, truths: Array, guesses: Array) -> None:
        """`guesses` has a row for each truth and a column for each k; -1 is no answer."""
        right = guesses == truths[:, None]
        self.total += len(truths)
        self.correct += right.sum(axis=0)
        self.class_sizes += np.bincount(truths, minlength=len(self.names))
        pairs = truths[:, None].astype(np.int64) * (len(self.names) + 1) + guesses + 1
        codes, counts = np.unique(
            (pairs * len(self.ks) + np.arange(len(self.ks)))[~right], return_counts=True
        )
        self.mistakes.update(dict(zip(codes.tolist(), counts.tolist(), strict=True)))

    def best(self) -> int:
        """The place of the best k; the smallest of equals."""
        return int(self.correct.argmax())

    def confusion(self) -> list[Counter[int]]:
        """For the best k and each true class, how often each class was the guess."""
        rows: list[Counter[int]] = [Counter() for _ in self.names]
        best = self.best()
        for code, count in self.mistakes.items():
            pair, place = divmod(code, len(self.ks))
            if place == best:
                truth, guess = divmod(pair, len(self.names) + 1)
                rows[truth][guess - 1] = count
        for truth, row in enumerate(rows):
            row[truth] = int(self.class_sizes[truth]) - row.total()
        return rows


class Errors:
    """Queries without an answer are counted, and left out of the means."""

    def __init__(self, ks: list[int]) -> None:
        self.ks = ks
        self.total = 0
        self.answered = 0
        self.sums = np.zeros((1, 2 * len(ks)))  # of squared errors, then of absolute ones

    def add(self, truths: Array, guesses: Array) -> None:
        errors = (guesses - truths[:, None])[~np.isnan(guesses[:, 0])]
        self.total += len(truths)
        self.answered += len(errors)
        # Unlike sum, cumsum adds in row order.
        self.sums = np.cumsum(np.vstack([self.sums, np.hstack([errors * errors, np.abs(errors)])]), axis=0)[
            -1:
        ]

    def rmse(self) -> list[float]:
        return [float(np.sqrt(total / self.answered)) for total in self.sums[0, : len(self.ks)]]

    def mae(self) -> list[float]:
        return [float(total / self.answered) for total in self.sums[0, len(self.ks) :]]

    def best(self) -> int:
        return int(self.sums[0, : len(self.ks)].argmin())
