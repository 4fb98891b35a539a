"""Scores voted classes for several k at once, a batch at a time."""

from __future__ import annotations

from collections import Counter

from cython import Py_ssize_t as Size, cclass, declare, final, int as int32
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.strings import Strings

from knn_cli.core.dataset import Dataset, Labels


@final
@cclass
class Accuracy:
    """`splits` has each split's rows and its count of right answers for each k."""

    ks = declare(list, visibility="readonly")
    names = declare(Strings, visibility="readonly")
    splits = declare(list, visibility="readonly")
    total = declare(Size, visibility="readonly")
    baseline = declare(Size, visibility="readonly")  # right answers from naming the commonest class
    correct: Buffer
    commonest: int32
    # Answers seldom change with k, so only the changes are kept: for each row its class and their
    # number, then each one's place among the k and its answer.
    changes: Buffer

    def __init__(self, ks: list[int], labels: Labels) -> None:
        self.ks, self.names, self.splits = ks, labels.names, []
        self.changes = Buffer(b"i")

    def begin_split(self, known: Dataset, held_out: Dataset) -> None:
        assert known.outcomes
        classes: Buffer = known.outcomes.values
        sizes: Buffer = Buffer.zeros(b"i", len(self.names))
        for row in range(classes.size):
            sizes.ints[classes.ints[row]] += 1
        self.commonest = sizes.indices_of(sizes.largest()).view()[0]
        self.correct = Buffer.zeros(b"i", len(self.ks))
        self.splits.append((held_out.points.count, self.correct.view()))

    def add(self, guesses: Buffer, truths: Buffer) -> None:
        """`guesses` has a row for each truth and a column for each k; -1 is no answer."""
        width = self.correct.size
        guesses.checked(truths.size * width - 1)
        self.total += truths.size
        for row in range(truths.size):
            truth, answers, start = truths.ints[row], guesses.ints + row * width, self.changes.size
            self.baseline += truth == self.commonest
            self.changes.resize(start + 2 + 2 * width)
            end = start + 2
            for at in range(width):
                self.correct.ints[at] += answers[at] == truth
                self.changes.ints[end], self.changes.ints[end + 1] = at, answers[at]
                end += 2 * (at == 0 or answers[at] != answers[at - 1])
            self.changes.ints[start], self.changes.ints[start + 1] = truth, (end - start) // 2 - 1
            self.changes.size = end

    def right_answers(self) -> list[int]:
        return [sum([correct[at] for _, correct in self.splits]) for at in range(len(self.ks))]

    def best(self) -> int:
        """The place of the best k; the smallest of equals."""
        right = self.right_answers()
        return right.index(max(right))

    def confusion(self) -> list[Counter[int]]:
        """For the best k and each true class, how often each class was the answer."""
        rows: list[Counter[int]] = [Counter() for _ in range(len(self.names))]
        best: Size = self.best()
        start: Size = 0
        while start < self.changes.size:
            record = self.changes.ints + start
            last = record[1]
            while record[2 * last] > best:
                last -= 1
            rows[record[0]][record[2 * last + 1]] += 1
            start += 2 + 2 * record[1]
        return rows
