"""Makes random cases in the HDU 4347 format."""

import numpy as np

from knn_cli.core.arrays import Array, as_array, to_points
from knn_cli.core.dataset import Dataset, Problem
from knn_cli.core.errors import KnnError
from knn_cli.core.limits import HDU_DIMENSIONS, HDU_NEIGHBOURS
from knn_cli.core.pool import Pool
from knn_cli.core.random_source import RandomSource
from knn_cli.formats.write.input_rows import rows_text
from knn_cli.generate.arrangements import ARRANGEMENTS, DrawRows, Sampler
from knn_cli.solve.problems import solver_for
from knn_cli.solve.settings import Settings

MAX_ATTEMPTS = 8  # how many sets of points are tried, and how many poor rounds of queries for each set
VALUES_PER_ROUND = 1 << 20  # bounds the memory for one round's queries and distances


class UnavoidableTies(KnnError):
    """The points are so crowded that no queries were found to keep the statement's guarantee against ties."""

    def __init__(self) -> None:
        super().__init__(
            "found no queries whose nearest distances all differ; "
            "allow ties with --ties, or use fewer points or more dimensions"
        )


def case_text(
    random: RandomSource,
    sampler: Sampler,
    count: int,
    max_k: int,
    query_count: int,
    pool: Pool,
    *,
    allows_ties: bool = False,
) -> bytes:
    """Return one case of `count` points, whose queries each ask for up to `max_k` neighbours.

    Unless ties are allowed, each query's nearest k + 1 distances differ, as the statement guarantees. That
    takes a search for every query, and raises UnavoidableTies if it cannot be had.
    """
    max_k = min(max_k, count)
    for _ in range(MAX_ATTEMPTS):
        points = sampler.draw_points(count)
        queries: Array | None
        if allows_ties or not query_count:
            queries = np.column_stack(
                [sampler.draw_queries(query_count), 1 + random.below(max_k, query_count)]
            )
        else:
            queries = _tie_free_queries(random, points, sampler.draw_queries, query_count, max_k, pool)
        if queries is not None:
            point_lines = rows_text(to_points(points))
            query_lines = rows_text(to_points(queries), last_on_own_line=True)
            return b"%d %d\n%s%d\n%s" % (count, points.shape[1], point_lines, query_count, query_lines)
    raise UnavoidableTies


def legal_case(
    random: RandomSource, arrangement: str, count: int, dims: int, query_count: int, pool: Pool
) -> bytes:
    """Return a case in the named arrangement, with the statement's limit on k and without ties."""
    sampler = ARRANGEMENTS[arrangement](random, count, dims)
    return case_text(random, sampler, count, HDU_NEIGHBOURS, query_count, pool)


def mixed_cases(
    random: RandomSource, arrangements: list[str], cases: int, max_points: int, max_queries: int, pool: Pool
) -> bytes:
    """Return that many legal cases, each of a random size and dimension, in one of the named arrangements.

    The changes also catch a program that keeps state from one case to the next.
    """
    texts: list[bytes] = []
    while len(texts) < cases:
        arrangement = arrangements[random.between(0, len(arrangements) - 1)]
        dims = min(random.between(1, HDU_DIMENSIONS + 1), HDU_DIMENSIONS)  # the largest is twice as likely
        count = random.between(1, max_points)
        query_count = random.between(1, max_queries)
        try:
            texts.append(legal_case(random, arrangement, count, dims, query_count, pool))
        except UnavoidableTies:
            continue
    return b"".join(texts)


def _tie_free_queries(
    random: RandomSource, points: Array, draw_queries: DrawRows, count: int, max_k: int, pool: Pool
) -> Array | None:
    """Return `count` rows, each a query and then its k, such that its nearest k + 1 distances differ.

    Queries are drawn in rounds, and those with a tie are thrown away. A round is poor if at most one query
    in a thousand is kept. Return None after too many poor rounds.
    """
    searched_k = min(max_k + 1, len(points))
    max_per_round = VALUES_PER_ROUND // (searched_k + points.shape[1]) + 1
    queries = draw_queries(min(2 * count + 16, max_per_round))
    reference = Dataset(to_points(points))
    kept, remaining, poor_rounds = [], count, 0
    while poor_rounds < MAX_ATTEMPTS:
        solver = solver_for(Problem(reference, Dataset(to_points(queries)), searched_k), Settings(), pool)
        found = solver.solve(range(len(queries))).neighbours
        distances = as_array(found.distances).reshape(-1, searched_k)
        # Whether each rank ties with the next. The last column only keeps argmax from seeing an empty row.
        ties = np.column_stack([distances[:, 1:] == distances[:, :-1], np.ones(len(queries), bool)])
        max_legal_k = np.where(ties[:, :-1].any(axis=1), ties.argmax(axis=1), max_k)
        # One query in eight asks for max_k, and the others for any k up to it.
        k_per_query = np.where(random.below(8, len(queries)), 1 + random.below(max_k, len(queries)), max_k)
        if (k_per_query <= max_legal_k).mean() < 0.1:  # settle for fewer neighbours
            k_per_query = np.minimum(k_per_query, np.maximum(max_legal_k, 1))
        kept.append(np.column_stack([queries, k_per_query])[k_per_query <= max_legal_k][:remaining])
        remaining -= len(kept[-1])
        if not remaining:
            return np.concatenate(kept)
        if len(kept[-1]) * 1000 <= len(queries):
            poor_rounds += 1
        queries = draw_queries(min(4 * remaining + 64, max_per_round))
    return None
