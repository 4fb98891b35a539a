"""Scores predicted labels for several k at once, a batch at a time."""

from __future__ import annotations

from collections import Counter
from functools import partial

from cython import Py_ssize_t as Size, cclass, declare, final, int as int32
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.strings import Strings

from knn_cli.core.dataset import Dataset, Labels
from knn_cli.evaluate.scorer import AddBatch


def _commonest_class(classes: Buffer, class_count: Size) -> int:
    """Return the class that occurs most often, and of several such the first."""
    counts: Buffer = Buffer.zeros(b"i", class_count)
    for row in range(classes.size):
        counts.ints[classes.ints[row]] += 1
    return int(counts.indices_of(counts.largest()).view()[0])


@final
@cclass
class Accuracy:
    """The `Scorer` for labels, which counts the correct predictions for each of the `ks`."""

    ks = declare(list, visibility="readonly")
    names = declare(Strings, visibility="readonly")  # of the classes
    # For each split, the number of its held-out rows, and the number of correct predictions for each k.
    splits = declare(list, visibility="readonly")
    total = declare(Size, visibility="readonly")  # the rows added so far
    baseline = declare(Size, visibility="readonly")  # the rows that have their reference's commonest class
    # The best k is known only at the end, so every prediction is kept for the confusion matrix. They seldom
    # change with k, so a row's record is its true class, the number of changes, and then for each change
    # the index of the k and the new prediction. The first k counts as a change.
    changes: Buffer

    def __init__(self, ks: list[int], labels: Labels) -> None:
        self.ks = ks
        self.names = labels.names
        self.splits = []
        self.total = self.baseline = 0
        self.changes = Buffer(b"i")

    def add_split(self, reference: Dataset, held_out: Dataset) -> AddBatch:
        """Return the function that scores the batches of one more split."""
        assert reference.outcomes
        commonest = _commonest_class(reference.outcomes.values, len(self.names))
        correct = Buffer.zeros(b"i", len(self.ks))
        self.splits.append((held_out.points.count, correct.view()))
        return partial(self._add_batch, commonest, correct)

    def _add_batch(self, commonest: int32, correct: Buffer, predictions: Buffer, truths: Buffer) -> None:
        """Add a batch to its split's `correct` counts, to the baseline and to `changes`."""
        width = correct.size
        predictions.checked(truths.size * width - 1)
        self.total += truths.size
        for row in range(truths.size):
            truth = truths.ints[row]
            predicted = predictions.ints + row * width
            start = self.changes.size
            self.baseline += truth == commonest
            self.changes.resize(start + 2 + 2 * width)
            end: Size = start + 2
            for at in range(width):
                correct.ints[at] += predicted[at] == truth
                self.changes.ints[end], self.changes.ints[end + 1] = at, predicted[at]
                end += 2 * (at == 0 or predicted[at] != predicted[at - 1])
            self.changes.ints[start], self.changes.ints[start + 1] = truth, (end - start) // 2 - 1
            self.changes.size = end

    def correct_counts(self) -> list[int]:
        """Return the number of correct predictions for each k, over all splits."""
        return [sum([correct[at] for _, correct in self.splits]) for at in range(len(self.ks))]

    def best_index(self) -> int:
        """Return the index in `ks` of the k with the most correct predictions, and of equals the smallest."""
        counts = self.correct_counts()
        return counts.index(max(counts))

    def confusion(self) -> list[Counter[int]]:
        """Return for each true class how often each class was predicted, at the best k.

        Rows without neighbours are counted under -1.
        """
        rows: list[Counter[int]] = [Counter() for _ in range(len(self.names))]
        best: Size = self.best_index()
        start: Size = 0
        while start < self.changes.size:
            record = self.changes.ints + start
            last = record[1]
            while record[2 * last] > best:
                last -= 1
            rows[record[0]][record[2 * last + 1]] += 1
            start += 2 + 2 * record[1]
        return rows
