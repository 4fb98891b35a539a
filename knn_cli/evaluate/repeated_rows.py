"""Finds the rows that duplicate another in both features and outcome, and so are given their own answer."""

from __future__ import annotations

from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.search.kernels.duplicates import PointTable

from knn_cli.core.dataset import Dataset


def _row_keys(first_rows: Buffer, outcomes: Buffer) -> Points:
    """Return a point of two coordinates for each row, which is equal for rows that are duplicates.

    They are its entry in `first_rows`, the first training row that has its features, and its outcome.
    """
    keys: Buffer = Buffer(b"d", 2 * outcomes.size)
    for row in range(outcomes.size):
        keys.doubles[2 * row] = first_rows.ints[row]
        keys.doubles[2 * row + 1] = outcomes.doubles[row] if outcomes.item_bytes == 8 else outcomes.ints[row]
    return Points(keys, 2)


def _first_rows_in(table: PointTable, points: Points) -> Buffer:
    """Return for each point the first row of the table that equals it, or -1 if none does."""
    rows: Buffer = Buffer(b"i", points.count)
    for row in range(points.count):
        rows.ints[row] = table.find(points.values.doubles + row * points.dims)
    return rows


def original_rows(training: Dataset, test: Dataset | None) -> Buffer:
    """Return the test rows that duplicate no training row, in order.

    Without test rows, return the training rows that duplicate no earlier one. A duplicate in another scope,
    or of the same subject, cannot vote, and does not count.
    """
    scored = test or training
    if training.has_missing or scored.has_missing:
        # This is only for comparing rows. Scoring imputes afresh, from each split's own reference rows.
        from knn_cli.predict.imputation import imputed

        training, scored = imputed(training, scored)
    assert training.outcomes and scored.outcomes
    features = PointTable(_compared_points(training))
    if test is None and features.max_duplicates == 1:
        return Buffer.arange(training.points.count)
    rows = PointTable(_row_keys(features.first_rows, training.outcomes.values))
    first_rows: Buffer = rows.first_rows
    if test:
        feature_rows = _first_rows_in(features, _compared_points(scored))
        first_rows = _first_rows_in(rows, _row_keys(feature_rows, scored.outcomes.values))
    is_copy: Buffer = Buffer(b"i", first_rows.size)
    for row in range(first_rows.size):
        is_copy.ints[row] = first_rows.ints[row] != (row if test is None else -1)
    if training.subjects and scored.subjects:
        subjects: Buffer = training.subjects
        own_subjects: Buffer = scored.subjects
        is_shared: Buffer = Buffer.zeros(b"B", subjects.size)  # by first row: whether other subjects have it
        if test:  # without test rows, the first subject to have a row keeps it
            for row in range(subjects.size):
                first = rows.first_rows.ints[row]
                is_shared.chars[first] |= subjects.ints[row] != subjects.ints[first]
        for row in range(first_rows.size):
            first = first_rows.ints[row]
            if is_copy.ints[row]:
                is_copy.ints[row] = is_shared.chars[first] or own_subjects.ints[row] != subjects.ints[first]
    return is_copy.indices_of(0)


def _compared_points(rows: Dataset) -> Points:
    """Return the rows' points, with their scopes and categories."""
    return rows.replace(subjects=None).tagged(rows.points)
