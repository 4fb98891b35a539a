"""Refuses a stored truth that is not that of this base, these queries and this metric."""

import numpy as np

from knn_cli.core.arrays import NO_ROW, Array, to_points
from knn_cli.core.errors import KnnError
from knn_cli.core.metrics import metric_class
from knn_cli.core.observer import Observer
from knn_cli.core.stored_vectors import HeldVectors
from knn_cli.recall.lists import Lists, require_width
from knn_cli.recall.measuring import measure_lists, reader_of, rows_in_hand
from knn_cli.recall.search_problem import SearchProblem

# Most truths were ranked in float32. That misplaces a row by less than this share of a reduced distance,
# but for a few queries, whereas a wrong metric does so by more for most.
FLOAT32_SLACK, MAX_WRONG_SHARE = 1e-4, 0.1
MIN_EVIDENCE = 8  # fewer steps from one neighbour to the next may ascend by chance
USUAL_METRICS = "euclidean", "cosine", "dot", "manhattan"


def require_complete(truth: Array, k: int) -> None:
    """Raise KnnError unless each query has k different rows."""
    require_width(truth, k)
    if len(short := np.flatnonzero(~Lists(truth[:, :k]).is_first.all(axis=1))):
        raise KnnError(f"query {short[0] + 1} has fewer than {k} different neighbours")


def wrong_queries(distances: Array, width: int) -> Array:
    """Return for each query whether more than rounding speaks against its truth.

    That fills the first `width` places. It is wrong if it does not ascend, or another place is nearer than
    its end.
    """
    distances = distances.astype(float, copy=False)
    farthest = np.maximum.accumulate(np.nan_to_num(distances[:, :width], posinf=-np.inf), axis=1)
    bounds = farthest[:, np.minimum(np.arange(distances.shape[1]), width - 1)]
    scale = np.maximum(abs(farthest[:, :1]), abs(farthest[:, -1:]))  # a product may be negative
    is_wrong: Array = (distances < bounds - FLOAT32_SLACK * scale).any(axis=1)
    return is_wrong


def likely_cause(problem: SearchProblem, truth: Array) -> str:
    """Return a guess at how a wrong truth was made, from what puts these, its first lists, in order."""
    base, queries = problem.base, problem.queries.points.take(range(len(truth)))
    lists = np.where(truth == NO_ROW, NO_ROW, [truth, truth - 1])
    rows = np.unique(lists[lists != NO_ROW])
    reader = reader_of(base)
    vectors = np.concatenate(
        [reader.block[rows[rows_in_hand(reader, rows)] - first] for first in reader.first_rows()]
    )
    sample = HeldVectors(base.name, vectors)
    as_given, from_one = np.where(lists == NO_ROW, NO_ROW, np.searchsorted(rows, lists))

    def ascends(name: str, listed: Array) -> bool:
        metric = metric_class(name)()
        if metric.first_invalid_row(queries) or metric.first_invalid_row(to_points(vectors)):
            return False
        distances = measure_lists(sample, queries, listed, metric, problem.pool, Observer())
        return bool(wrong_queries(distances, listed.shape[1]).mean() <= MAX_WRONG_SHARE)

    if truth.size - len(truth) >= MIN_EVIDENCE:
        fitting = [name for name in USUAL_METRICS if ascends(name, as_given)]
        if problem.settings.metric in fitting:
            return "it lacks nearer rows; is it approximate, or made from a part of the base?"
        if fitting:
            return f"its lists are in order under --metric {' and '.join(fitting)}"
        if any(ascends(name, from_one) for name in USUAL_METRICS):
            return "its rows count from 1, and must count from 0"
    return "was it made under another metric, or from other files?"
