"""Splits rows so that none votes for another of its own subject, as --group asks."""

from collections.abc import Iterator
from heapq import heapreplace
from math import isqrt

import numpy as np

from knn_cli.core.arrays import Array, as_array, to_buffer
from knn_cli.core.buffer import Buffer
from knn_cli.core.dataset import MISSING, Dataset
from knn_cli.core.random_source import RandomSource

MIN_LARGE_SUBJECT = 64  # rows; passing over fewer always costs less than building another index


class Subjects:
    """The subjects of the training rows. They are numbered from 0 in the order of their tags."""

    def __init__(self, training: Dataset) -> None:
        assert training.subjects
        self._training = training
        self._tags, self._first_rows, self._of_row, self._sizes = np.unique(
            as_array(training.subjects), return_index=True, return_inverse=True, return_counts=True
        )
        self.count = len(self._tags)

    def first_rows(self) -> Dataset:
        """Return each subject's first row."""
        return self._training.take(to_buffer(b"i", self._first_rows))

    def for_each_row(self, by_subject: Array) -> Array:
        """Return each training row's entry in an array that has one for each subject."""
        return by_subject[self._of_row]

    def largest_among(self, scored: Dataset) -> int:
        """Return the most training rows that the subject of a scored row has."""
        return int(self._sizes[self._are_among(scored)].max(initial=0))

    def fold_of_each_row(self, count: int, seed: int | None) -> Array:
        """Give each subject, the largest first, to the fold with the fewest rows, and return each row's fold.

        Of equal subjects the last goes first, as in scikit-learn's GroupKFold, unless a seed shuffles them.
        """
        tie_breaks = np.arange(self.count) if seed is None else RandomSource(seed).uniform(self.count)
        order = np.lexsort((tie_breaks, self._sizes))[::-1]
        folds, loads = [], [(0, fold) for fold in range(count)]  # a heap of (rows so far, fold)
        for size in self._sizes[order].tolist():
            load, fold = loads[0]
            heapreplace(loads, (load + size, fold))
            folds.append(fold)
        fold_of_subject = np.empty(self.count, np.int64)
        fold_of_subject[order] = folds
        return self.for_each_row(fold_of_subject)

    def splits_without_own(self, scored: Dataset) -> Iterator[tuple[Dataset, Dataset]]:
        """Yield splits in which each scored row is predicted from the training rows of the other subjects.

        Every split has all the training rows, so that scaling and imputation are the same in each. A search
        passes over a subject's own rows, which for s of them costs about s^2. Where that exceeds the cost of
        an index, the subject gets a split of its own, in which its rows are outside every query's scope.
        """
        training = self._training
        assert training.subjects and scored.subjects
        max_size = max(2 * isqrt(training.points.count), MIN_LARGE_SUBJECT)
        large_tags = self._tags[(self._sizes > max_size) & self._are_among(scored)]
        scored_tags = as_array(scored.subjects)
        if (rows := np.flatnonzero(~np.isin(scored_tags, large_tags))).size:
            yield training, scored.take(to_buffer(b"i", rows))
        scopes = as_array(training.scopes) if training.scopes else 0
        for tag in large_tags:
            apart = to_buffer(b"i", np.where(as_array(training.subjects) == tag, MISSING, scopes))
            own_rows = scored.take(to_buffer(b"i", np.flatnonzero(scored_tags == tag)))
            own_scopes = own_rows.scopes or Buffer.zeros(b"i", own_rows.points.count)
            yield (
                training.replace(scopes=apart, subjects=None),
                own_rows.replace(scopes=own_scopes, subjects=None),
            )

    def _are_among(self, scored: Dataset) -> Array:
        """Return for each subject whether some scored row has it."""
        assert scored.subjects
        return np.isin(self._tags, as_array(scored.subjects))
