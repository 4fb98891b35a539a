"""Scores predicted labels for several k at once, a batch at a time."""

from __future__ import annotations

from collections import Counter
from functools import partial
from math import lcm
from operator import mul

from cython import Py_ssize_t as Size, bint, cclass, declare, final, int as int32
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.strings import Strings

from knn_cli.core.dataset import Dataset, Labels
from knn_cli.evaluate.scorer import AddBatch, Merits


@final
@cclass
class Accuracy:
    """The `Scorer` for labels, which counts the correct predictions for each of the `ks`.

    The best k has the highest accuracy, or with `prefers_balanced` the highest balanced accuracy.
    """

    ks = declare(list, visibility="readonly")
    names = declare(Strings, visibility="readonly")  # of the classes
    # For each split, the number of its held-out rows, and the number of correct predictions for each k.
    splits = declare(list, visibility="readonly")
    total = declare(Size, visibility="readonly")  # the rows added so far
    prefers_balanced: bint
    class_sizes: Buffer  # how many of those rows each class has
    baseline_hits: Buffer  # and how many of them a reference's commonest class is right for
    # The best k is known only at the end, so every prediction is kept for the confusion matrix. They seldom
    # change with k, so a row's record is its true class, the number of changes, and then for each change
    # the index of the k and the new prediction. The first k counts as a change.
    changes: Buffer
    kept_balanced: object  # what `balanced` gave, or None since the last batch

    def __init__(self, ks: list[int], labels: Labels, *, prefers_balanced: bint) -> None:
        self.ks = ks
        self.names = labels.names
        self.splits = []
        self.total = 0
        self.prefers_balanced = prefers_balanced
        self.class_sizes = Buffer.zeros(b"i", self.names.count)
        self.baseline_hits = Buffer.zeros(b"i", self.names.count)
        self.changes = Buffer(b"i")
        self.kept_balanced = None

    def add_split(self, reference: Dataset, held_out: Dataset) -> AddBatch:
        """Return the function that scores the batches of one more split."""
        assert reference.outcomes
        commonest = reference.outcomes.values.commonest()
        correct = Buffer.zeros(b"i", len(self.ks))
        self.splits.append((held_out.points.count, correct.view()))
        return partial(self._add_batch, commonest, correct)

    def _add_batch(self, commonest: int32, correct: Buffer, predictions: Buffer, truths: Buffer) -> None:
        """Add a batch to its split's `correct` counts, to the baseline and to `changes`."""
        width = correct.size
        predictions.checked(truths.size * width - 1)
        self.total += truths.size
        self.kept_balanced = None
        for row in range(truths.size):
            truth = truths.ints[row]
            predicted = predictions.ints + row * width
            start = self.changes.size
            self.class_sizes.ints[truth] += 1
            self.baseline_hits.ints[truth] += truth == commonest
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

    def baseline_correct(self) -> int:
        """Return for how many rows the commonest class of their split's reference rows is right."""
        return self.baseline_hits.total(0, self.baseline_hits.size)

    def balanced(self) -> Merits:
        """Return the mean recall of the classes that have rows, for each k and for the baseline."""
        if self.kept_balanced is None:
            self.kept_balanced = self._find_balanced()
        return self.kept_balanced  # type: ignore[return-value]

    def _find_balanced(self) -> Merits:
        """Work out what `balanced` returns, in one pass over `changes`.

        Each score is one division of exact integers, so that equal scores are equal floats. Classes of equal
        size are summed together, which keeps those few.
        """
        sizes = sorted(set(self.class_sizes.view()) - {0})
        position_of = {size: at for at, size in enumerate(sizes)}
        positions: Buffer = Buffer.of(b"i", [position_of.get(size, 0) for size in self.class_sizes.view()])
        width: Size = len(self.ks) + 1  # the baseline comes last
        hits: Buffer = Buffer.zeros(b"l", len(sizes) * width)  # for each size
        start: Size = 0
        while start < self.changes.size:
            record = self.changes.ints + start
            for change in range(1, record[1] + 1):
                if record[2 * change + 1] == record[0]:
                    end: Size = record[2 * change + 2] if change < record[1] else width - 1
                    for at in range(record[2 * change], end):
                        hits.longs[positions.ints[record[0]] * width + at] += 1
            start += 2 + 2 * record[1]
        for class_index in range(positions.size):
            hits.longs[(positions.ints[class_index] + 1) * width - 1] += self.baseline_hits.ints[class_index]
        common = lcm(*sizes)
        factors = [common // size for size in sizes]
        divisor = common * (self.class_sizes.size - self.class_sizes.indices_of(0).size)
        scores = [sum(map(mul, hits.view()[at::width], factors)) / divisor for at in range(width)]
        return Merits(scores[: width - 1], scores[width - 1])

    def merits(self) -> Merits:
        """Return the figure that the best k has most of, for each k and for the baseline."""
        return (
            self.balanced()
            if self.prefers_balanced
            else Merits([*self.correct_counts()], self.baseline_correct())
        )

    def confusion(self, k_index: Size) -> list[Counter[int]]:
        """Return for each true class how often each class was predicted, at ks[k_index].

        Rows without neighbours are counted under -1.
        """
        rows: list[Counter[int]] = [Counter() for _ in range(len(self.names))]
        start: Size = 0
        while start < self.changes.size:
            record = self.changes.ints + start
            last = record[1]
            while record[2 * last] > k_index:
                last -= 1
            rows[record[0]][record[2 * last + 1]] += 1
            start += 2 + 2 * record[1]
        return rows
