"""Counts the true neighbours in a result. One counts if it is no farther than the true k-th."""

from typing import NamedTuple

import numpy as np

from knn_cli.core.arrays import Array
from knn_cli.core.errors import KnnError, counted
from knn_cli.formats.table.loader import errors_in
from knn_cli.formats.table.neighbour_lists import Rows, read_lists
from knn_cli.formats.table.source import Source
from knn_cli.formats.vectors.row_writer import NO_ROW
from knn_cli.recall.benchmark import Benchmark
from knn_cli.recall.lists import Lists, require_width
from knn_cli.recall.row_numbers import from_zero, refuse_rows_from_one
from knn_cli.recall.settings import RecallOptions
from knn_cli.recall.truth_checks import MAX_WRONG_SHARE, likely_cause, require_complete, wrong_queries

SPARE_RANKS = 20  # of a stored truth, past the largest k, among which float32 may have put a true neighbour
# The order of a truth with fewer ranks says too little about it, so a sample of the queries is searched.
FEW_RANKS, SAMPLE_QUERIES = 10, 32


class Score(NamedTuple):
    """How a result does at one k."""

    k: int
    wanted: int  # for each query: k, or all the rows if there are fewer
    found: Array  # for each query, how many of those the result has
    ties: int  # how many of all that were found are not in the truth's own first k


class Judge:
    """Scores results for one benchmark."""

    def __init__(self, benchmark: Benchmark, options: RecallOptions) -> None:
        self.benchmark = benchmark
        self.options = options
        self._available = benchmark.base.count - benchmark.is_self_search

    def scores(self, source: Source, truth_source: Source | None) -> list[Score]:
        """Return the result's score at each k, ascending. Raise KnnError if a file does not fit the rest."""
        query_count, options = self.benchmark.queries.points.count, self.options
        if not (query_count and self._available):
            raise KnnError("recall needs a query, and a row that can be its neighbour")
        with errors_in(source.name):
            result = self._read(source, int(options.first_row or 0), "say --rows-from 1")
            ks = _chosen_ks(options.ks, result)
        result, depth = result[:, : ks[-1]], min(ks[-1], self._available)
        if truth_source:
            with errors_in(truth_source.name):
                truth = self._read(truth_source, 0, "subtract 1")[:, : depth + SPARE_RANKS]
                require_complete(truth, depth)
                lists, distances = self._measure_and_check(truth_source.name, truth, result)
        else:
            truth = self.benchmark.search(query_count, depth)
            lists, distances = self._measure_sparingly(truth, result, ks)
        scores = _count_found(ks, depth, lists, distances, truth.shape[1])
        if source.array and not options.first_row:
            with errors_in(source.name):
                refuse_rows_from_one(result, truth[:, :depth], scores[-1].found)
        return scores

    def _read(self, source: Source, first_row: int, way_if_from_one: str) -> Array:
        """Return a file's lists, with rows from 0. In a self-search a query's own row is no neighbour."""
        benchmark, queries = self.benchmark, self.benchmark.queries
        base = Rows(benchmark.base.count, benchmark.reference.names)
        rows = read_lists(source, base, Rows(queries.points.count, queries.names), benchmark.pool)
        if source.array:
            rows = from_zero(rows, first_row, base.size, way_if_from_one)
        elif first_row:
            raise KnnError("--rows-from is for arrays; knn's CSV always counts from 1")
        if benchmark.is_self_search:
            rows[rows == np.arange(len(rows))[:, None]] = NO_ROW
        return rows

    def _measure_sparingly(self, truth: Array, result: Array, ks: list[int]) -> tuple[Lists, Array]:
        """Return an exact truth and the result side by side, with the distance at each row's first place.

        A true neighbour on which no count depends gets the distance of a later one, instead of its own.
        """
        lists, depth = Lists(np.hstack([truth, result])), truth.shape[1]
        is_needed = lists.is_first.copy()
        if not self.benchmark.metric.tie_tolerance(self.benchmark.base.dims):  # near ties depend on them all
            is_needed[:, :depth] = False
            for k in ks:
                is_needed[:, min(k, depth) - 1] = True
                true_ranks = lists.first_places[:, depth : depth + k]
                queries, ranks = np.nonzero(true_ranks >= k)
                is_needed[queries, true_ranks[queries, ranks]] = True
        distances = self.benchmark.measure(lists.rows, is_needed)
        backwards = distances[:, depth - 1 :: -1]
        backwards[:] = np.minimum.accumulate(backwards, axis=1)
        return lists, distances

    def _measure_and_check(self, name: str, truth: Array, result: Array) -> tuple[Lists, Array]:
        """Return the same for a stored truth, all measured. Raise KnnError if that shows it to be wrong."""
        count, width = truth.shape
        searched = np.full((count, width if width < FEW_RANKS else 0), NO_ROW)
        if searched.size:
            searched[:SAMPLE_QUERIES] = self.benchmark.search(min(count, SAMPLE_QUERIES), width)
        lists = Lists(np.hstack([truth, result, searched]))
        distances = self.benchmark.measure(lists.rows, lists.is_first)
        is_wrong = wrong_queries(distances, width)
        checked = is_wrong[:SAMPLE_QUERIES] if searched.size else is_wrong
        if checked.mean() > MAX_WRONG_SHARE:
            cause = likely_cause(self.benchmark, truth[:SAMPLE_QUERIES])
            share = f"{checked.sum()} of {counted(len(checked), 'query', 'queries')} checked"
            metric_name = self.benchmark.settings.metric
            raise KnnError(f"this is not the truth under --metric {metric_name}, for {share}; {cause}")
        if is_wrong.any():
            share = f"{counted(is_wrong.sum(), 'query', 'queries')}, first for query {is_wrong.argmax() + 1}"
            self.benchmark.observer.note(f"{name}: inexact for {share}; without --truth, recall is exact")
        return lists, distances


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
