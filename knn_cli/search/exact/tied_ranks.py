"""Tells which consecutive neighbours tie, from their lists alone and without fetching any tie set.

In both functions, query q of the batch is query_indices[q] of the whole problem.
"""

from __future__ import annotations

from cython import Py_ssize_t as Size, address, declare, nogil
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import Wide
from cython.cimports.knn_cli.core.neighbours import Neighbours
from cython.cimports.knn_cli.search.exact.error_models import ErrorModel, Interval


def drop_spare_neighbours(
    found: Neighbours, k_per_query: Buffer, error_model: ErrorModel, query_indices: Buffer
) -> int:
    """Cut each list down to its query's k, and return how many lost a row that ties with the k-th."""
    last, spare = declare(Interval), declare(Interval)
    rows, distances = found.rows.ints, found.distances.doubles
    cut_count: Size = 0
    with nogil:
        for query in range(found.size):
            k, index = k_per_query.ints[query], query_indices.ints[query]
            if found.counts.ints[query] > k:
                found.counts.ints[query] = k
                slot, error = found.starts.longs[query] + k, error_model.query_error(index)
                if k and distances[slot] <= error_model.tie_limit(error, distances[slot - 1]):
                    error_model.interval(index, error, rows[slot - 1], distances[slot - 1], address(last))
                    error_model.interval(index, error, rows[slot], distances[slot], address(spare))
                    cut_count += spare.low <= last.high
    return cut_count


def ranks_with_ties(found: Neighbours, error_model: ErrorModel, query_indices: Buffer) -> Buffer:
    """Return an int32 rank from 1 for each slot. Neighbours that tie share the first's, as in 1, 2, 2, 4."""
    ranks: Buffer = Buffer(b"i", found.rows.size)
    interval = declare(Interval)
    rows, distances = found.rows.ints, found.distances.doubles
    with nogil:
        for query in range(found.size):
            first, index = found.starts.longs[query], query_indices.ints[query]
            error = error_model.query_error(index)
            highest: Wide = 0
            for slot in range(first, first + found.counts.ints[query]):
                error_model.interval(index, error, rows[slot], distances[slot], address(interval))
                if slot > first and interval.low <= highest:
                    ranks.ints[slot] = ranks.ints[slot - 1]
                else:
                    ranks.ints[slot] = slot - first + 1
                highest = max(highest, interval.high)
    return ranks
