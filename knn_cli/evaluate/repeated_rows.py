"""Finds the rows that repeat another, features and outcome alike. A copy gives its twin's answer away."""

from __future__ import annotations

from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.search.kernels.duplicates import PointTable

from knn_cli.core.dataset import Dataset


def _pairs(first_rows: Buffer, outcomes: Buffer) -> Points:
    """Each row as the first training row with its features, and its outcome."""
    pairs: Buffer = Buffer(b"d", 2 * outcomes.size)
    for row in range(outcomes.size):
        pairs.doubles[2 * row] = first_rows.ints[row]
        pairs.doubles[2 * row + 1] = outcomes.doubles[row] if outcomes.item_bytes == 8 else outcomes.ints[row]
    return Points(pairs, 2)


def _found_in(table: PointTable, points: Points) -> Buffer:
    rows: Buffer = Buffer(b"i", points.count)
    for row in range(points.count):
        rows.ints[row] = table.find(points.values.doubles + row * points.dims)
    return rows


def original_rows(training: Dataset, test: Dataset | None) -> Buffer:
    """The test rows that repeat no training row; or else the training rows that repeat no earlier one."""
    assert training.outcomes
    points, test_points = training.points, (test or training).points
    if training.has_missing or (
        test and test.has_missing
    ):  # scoring imputes afresh, from each fold's own rows
        from knn_cli.predict.imputation import imputed

        points, test_points = imputed(points, test_points, training.one_hot_ranges)
    features = PointTable(points)
    if test is None and features.max_duplicates == 1:
        return Buffer.arange(points.count)
    rows = PointTable(_pairs(features.firsts, training.outcomes.values))
    if test is None:
        return rows.without_late_duplicates(1)
    assert test.outcomes
    return _found_in(rows, _pairs(_found_in(features, test_points), test.outcomes.values)).indices_of(-1)
