"""Counts the true neighbours in a result. One counts if it is no farther than the true k-th."""

from typing import NamedTuple

import numpy as np

from knn_cli.core.arrays import NO_ROW, Array
from knn_cli.core.errors import KnnError, counted
from knn_cli.formats.table.loader import errors_in
from knn_cli.formats.table.neighbour_lists import Rows, read_lists
from knn_cli.formats.table.source import Source
from knn_cli.recall.lists import Lists, require_width
from knn_cli.recall.row_numbers import from_zero, refuse_rows_from_one
from knn_cli.recall.search_problem import SearchProblem
from knn_cli.recall.settings import RecallOptions
from knn_cli.recall.truth_checks import MAX_WRONG_SHARE, likely_cause, require_complete, wrong_queries

SPARE_RANKS = 20  # of a stored truth, past the largest k, among which float32 may have put a true neighbour
# A truth made from part of the base is in perfect order, so the first queries are searched, for a few ranks.
SAMPLE_QUERIES, SAMPLE_RANKS = 32, 10


class Score(NamedTuple):
    """How a result does at one k."""

    k: int
    wanted: int  # for each query: k, or all the rows if there are fewer
    found: Array  # for each query, how many of those the result has
    ties: int  # how many of all that were found are not in the truth's own first k


class RecallScorer:
    """Scores results for one problem."""

    def __init__(self, problem: SearchProblem, options: RecallOptions) -> None:
        self.problem = problem
        self.options = options
        self._available = problem.base.count - problem.is_self_search

    def scores(self, source: Source, truth_source: Source | None) -> list[Score]:
        """Return the result's score at each k, ascending. Raise KnnError if a file does not fit the rest."""
        query_count, options = self.problem.queries.points.count, self.options
        if not (query_count and self._available):
            raise KnnError("recall needs a query, and a row that can be its neighbour")
        with errors_in(source.name):
            result = self._read(source, 1 if options.rows_from == "1" else 0, "say --rows-from 1")
            ks = _chosen_ks(options.ks, result)
        if empty := int((result == NO_ROW).all(axis=1).sum()):
            self.problem.observer.note(
                f"{source.name}: no neighbour for {counted(empty, 'query', 'queries')}"
            )
        result, depth = result[:, : ks[-1]], min(ks[-1], self._available)
        if truth_source:
            with errors_in(truth_source.name):
                truth = self._read(truth_source, 0, "subtract 1")[:, : depth + SPARE_RANKS]
                require_complete(truth, depth)
                lists, distances = self._measure_and_check(truth_source.name, truth, result)
        else:
            truth = self.problem.search(query_count, depth)
            lists, distances = self._measure_sparingly(truth, result, ks)
        scores = _count_found(ks, depth, lists, distances, truth.shape[1])
        if source.array and options.rows_from is None:
            with errors_in(source.name):
                refuse_rows_from_one(result, truth[:, :depth], scores[-1].found)
        return scores

    def _read(self, source: Source, rows_from: int, way_if_from_one: str) -> Array:
        """Return a file's lists, with rows from 0. In a self-search a query's own row is no neighbour."""
        problem, queries = self.problem, self.problem.queries
        base = Rows(problem.base.count, problem.reference.names)
        max_width = max(ks[-1] for ks in self.options.ks) + SPARE_RANKS if self.options.ks else base.size
        rows = read_lists(source, base, Rows(queries.points.count, queries.names), max_width, problem.pool)
        if source.array:
            rows = from_zero(rows, rows_from, base.size, way_if_from_one)
        elif rows_from:
            raise KnnError("--rows-from is for arrays; knn's CSV always counts from 1")
        return _without_own_rows(rows) if problem.is_self_search else rows

    def _measure_sparingly(self, truth: Array, result: Array, ks: list[int]) -> tuple[Lists, Array]:
        """Return an exact truth and the result side by side, with the distance at each row's first place.

        A true neighbour on which no count depends gets the distance of a later one, instead of its own.
        """
        lists, depth = Lists(np.hstack([truth, result])), truth.shape[1]
        is_needed = lists.is_first.copy()
        if not self.problem.metric.tie_tolerance(self.problem.base.dims):  # near ties depend on them all
            is_needed[:, :depth] = False
            for k in ks:
                is_needed[:, min(k, depth) - 1] = True
                true_ranks = lists.first_places[:, depth : depth + k]
                queries, ranks = np.nonzero(true_ranks >= k)
                is_needed[queries, true_ranks[queries, ranks]] = True
        distances = self.problem.measure(lists.rows, is_needed)
        # The truth ascends, so a running minimum from its end fills each skipped place from a later one.
        backwards = distances[:, depth - 1 :: -1]
        backwards[:] = np.minimum.accumulate(backwards, axis=1)
        return lists, distances

    def _measure_and_check(self, name: str, truth: Array, result: Array) -> tuple[Lists, Array]:
        """Return a stored truth and the result side by side, with the distance at each row's first place.

        Raise KnnError if the distances show the truth to be wrong.
        """
        count, width = truth.shape
        searched = np.full((count, min(width, SAMPLE_RANKS, self._available)), NO_ROW)
        searched[:SAMPLE_QUERIES] = self.problem.search(min(count, SAMPLE_QUERIES), searched.shape[1])
        lists = Lists(np.hstack([truth, result, searched]))
        distances = self.problem.measure(lists.rows, lists.is_first)
        is_wrong = wrong_queries(distances, width)
        checked = max(is_wrong, is_wrong[:SAMPLE_QUERIES], key=np.mean)
        if checked.mean() > MAX_WRONG_SHARE:
            cause = likely_cause(self.problem, truth[:SAMPLE_QUERIES])
            share = f"{checked.sum()} of {counted(len(checked), 'query', 'queries')} checked"
            metric_name = self.problem.settings.metric
            raise KnnError(f"this is not the truth under --metric {metric_name}, for {share}; {cause}")
        if is_wrong.any():
            share = f"{counted(is_wrong.sum(), 'query', 'queries')}, first for query {is_wrong.argmax() + 1}"
            self.problem.observer.note(f"{name}: inexact for {share}; without --truth, recall is exact")
        return lists, distances


def _without_own_rows(rows: Array) -> Array:
    """Return a self-search's lists, in which a query's own row is a miss.

    If most have it, as when an index is asked for its own vectors, it is taken out instead, and every list
    gets one place shorter.
    """
    count, width = rows.shape
    is_own = rows == np.arange(count)[:, None]
    rows, has_own = np.where(is_own, NO_ROW, rows), is_own.any(axis=1)
    if width == 1 or 2 * has_own.sum() <= count:
        return rows
    dropped = np.where(has_own, is_own.argmax(axis=1), width - 1)
    shorter: Array = rows[np.arange(width) != dropped[:, None]].reshape(count, width - 1)
    return shorter


def _chosen_ks(ranges: list[range] | None, result: Array) -> list[int]:
    """Return the ascending k of those ranges, or without any the result's width."""
    if not ranges:
        return [result.shape[1]]
    require_width(result, max(ks[-1] for ks in ranges))
    return sorted({k for ks in ranges for k in ks})


def _count_found(ks: list[int], depth: int, lists: Lists, distances: Array, width: int) -> list[Score]:
    """Score the result that follows the truth's `width` places in the lists. At most `depth` are wanted."""
    # The k-th distance is that of all the listed rows, which mends a truth that rounding has misranked.
    ascending = np.sort(distances, axis=1)
    result = slice(width, width + ks[-1])
    first_places = lists.first_places[:, result]
    is_counted = Lists(lists.rows[:, result]).is_first
    listed = np.where(is_counted, np.take_along_axis(distances, first_places, axis=1), np.inf)
    scores = []
    for k in ks:
        wanted = min(k, depth)
        is_found = listed[:, :k] <= ascending[:, wanted - 1 : wanted]
        ties = np.count_nonzero(is_found & (first_places[:, :k] >= wanted))
        scores.append(Score(k, wanted, is_found.sum(axis=1), int(ties)))
    return scores
