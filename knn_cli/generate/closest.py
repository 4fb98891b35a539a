"""Makes random cases in the HDU 4347 format."""

import numpy as np

from knn_cli.core.arrays import Array, to_buffer, to_points
from knn_cli.core.dataset import Dataset, Problem
from knn_cli.core.errors import KnnError
from knn_cli.core.pool import Pool
from knn_cli.core.random_source import RandomSource
from knn_cli.formats.write.input_rows import rows_text
from knn_cli.generate.arrangements import ARRANGEMENTS, Sampler
from knn_cli.generate.assignment import Assignment, Sizes
from knn_cli.generate.placement import Placement
from knn_cli.generate.probes import Selector
from knn_cli.generate.rounding import doubtful_queries, nearest, ranking_solver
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
    sizes: Sizes,
    assignment: Assignment,
    pool: Pool,
    select: Selector | None = None,
) -> bytes:
    """Return one case of those sizes, whose queries each ask for up to k neighbours.

    Each query's nearest k + 1 distances differ, as the statement guarantees, and `select` chooses each. That
    takes a search for every query, and raises UnavoidableTies if it cannot be had.
    """
    max_k = min(sizes.k, sizes.n)
    for _ in range(MAX_ATTEMPTS):
        placement = Placement(random, sampler, sizes.n, max_k, assignment, pool)
        queries = _tie_free_queries(random, placement, sizes.m, max_k, assignment.settings, pool, select)
        if queries is not None:
            return _text(placement.points, queries)
    raise UnavoidableTies


def unchecked_case_text(random: RandomSource, sampler: Sampler, sizes: Sizes) -> bytes:
    """Return one case of those sizes, without regard to ties."""
    points, queries = sampler.draw_points(sizes.n), sampler.draw_queries(sizes.m)
    return _text(points, np.column_stack([queries, 1 + random.below(min(sizes.k, sizes.n), sizes.m)]))


def legal_case(
    random: RandomSource,
    arrangement: str,
    count: int,
    dims: int,
    query_count: int,
    assignment: Assignment,
    pool: Pool,
    select: Selector | None = None,
) -> bytes:
    """Return a case in the named arrangement, with the assignment's limit on k and without ties."""
    sampler = ARRANGEMENTS[arrangement](random, count, dims)
    sizes = Sizes(count, dims, assignment.largest.k, query_count)
    return case_text(random, sampler, sizes, assignment, pool, select)


def mixed_cases(
    random: RandomSource, arrangements: list[str], cases: int, assignment: Assignment, pool: Pool
) -> bytes:
    """Return that many legal cases, each of random sizes up to the assignment's, in one of the arrangements.

    The changes also catch a program that keeps state from one case to the next.
    """
    largest = assignment.largest
    texts: list[bytes] = []
    while len(texts) < cases:
        arrangement = arrangements[random.between(0, len(arrangements) - 1)]
        dims = assignment.allowed_dims(random.between(1, largest.d + 1))  # the largest is twice as likely
        count = random.between(1, largest.n)
        query_count = random.between(1, largest.m)
        try:
            texts.append(legal_case(random, arrangement, count, dims, query_count, assignment, pool))
        except UnavoidableTies:
            continue
    return b"".join(texts)


def _text(points: Array, queries: Array) -> bytes:
    """Return the case with those points, and those rows of a query and its k."""
    point_lines = rows_text(to_points(points))
    query_lines = rows_text(to_points(queries), last_on_own_line=True)
    return b"%d %d\n%s%d\n%s" % (len(points), points.shape[1], point_lines, len(queries), query_lines)


def _tie_free_queries(
    random: RandomSource,
    placement: Placement,
    count: int,
    max_k: int,
    settings: Settings,
    pool: Pool,
    select: Selector | None,
) -> Array | None:
    """Return `count` rows, each a query and then its k, such that its nearest k + 1 distances differ.

    Queries are drawn in rounds, and those with a tie are thrown away. A round is poor if at most one query
    in a thousand is kept. Return None after too many poor rounds.
    """
    points, draw_queries = placement.points, placement.draw_queries
    searched_k = min(max_k + 1, len(points))
    max_per_round = VALUES_PER_ROUND // (searched_k + points.shape[1]) + 1
    queries = draw_queries(min(2 * count + 16, max_per_round))
    reference = Dataset(to_points(points))
    kept, remaining, poor_rounds = [], count, 0
    while poor_rounds < MAX_ATTEMPTS:
        asked = Dataset(to_points(queries))
        found = nearest(
            ranking_solver(Problem(reference, asked), searched_k, settings, pool), range(len(queries))
        )
        # Whether each rank ties with the next. The last column only keeps argmax from seeing an empty row.
        ties = np.column_stack([found.may_tie(), np.ones(len(queries), bool)])
        max_legal_k = np.where(ties[:, :-1].any(axis=1), ties.argmax(axis=1), max_k)
        # One query in eight asks for max_k, and the others for any k up to it.
        k_per_query = np.where(random.below(8, len(queries)), 1 + random.below(max_k, len(queries)), max_k)
        if (k_per_query <= max_legal_k).mean() < 0.1:  # settle for fewer neighbours
            k_per_query = np.minimum(k_per_query, np.maximum(max_legal_k, 1))
        is_kept = k_per_query <= max_legal_k
        problem = Problem(reference, asked, to_buffer(b"i", k_per_query))
        if settings.radius is not None:
            is_kept &= ~doubtful_queries(problem, settings, pool)
        if select:
            is_kept &= select(problem, pool)
        kept.append(np.column_stack([queries, k_per_query])[is_kept][:remaining])
        remaining -= len(kept[-1])
        if not remaining:
            return np.concatenate(kept)
        if len(kept[-1]) * 1000 <= len(queries):
            poor_rounds += 1
        queries = draw_queries(min(4 * remaining + 64, max_per_round))
    return None
