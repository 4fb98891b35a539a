"""Random cases in the HDU 4347 format."""

from collections.abc import Callable

import numpy as np

from knn_cli.core.arrays import Array, as_array, to_points
from knn_cli.core.dataset import Dataset, Problem
from knn_cli.core.errors import KnnError
from knn_cli.core.limits import HDU_COORDINATE
from knn_cli.core.pool import Pool
from knn_cli.core.random_source import RandomSource
from knn_cli.formats.write.input_rows import rows_text
from knn_cli.generate.shapes import SHAPES
from knn_cli.solve.problems import solver_for
from knn_cli.solve.settings import Settings

DrawPoints = Callable[[int], Array]
Sources = tuple[DrawPoints, DrawPoints]  # of points, and of queries
ATTEMPTS = 8  # at new points, and at queries for each


class UnavoidableTies(KnnError):
    def __init__(self) -> None:
        super().__init__(
            "found no queries whose nearest distances all differ; "
            "allow ties with --ties, or use fewer points or more dimensions"
        )


def shape_sources(
    random: RandomSource, shape: str, count: int, dims: int, reach: int = HDU_COORDINATE
) -> Sources:
    """Draws integer points of that shape, and queries: half of the shape, a little off, and half anywhere."""
    draw = SHAPES[shape](random, dims, count)

    def whole(unit: Array) -> Array:
        return np.asarray(np.rint(np.clip(unit, 0, 1) * 2 * reach) - reach)

    def queries(size: int) -> Array:
        near = draw(size)[0] + 0.002 * random.bell(size, dims) * random.below(2, size, 1)
        return whole(np.where(random.below(2, size, 1), near, random.uniform(size, dims)))

    return lambda size: whole(draw(size)[0]), queries


def _tie_free_queries(
    random: RandomSource, points: Array, draw: DrawPoints, count: int, most: int, pool: Pool
) -> Array | None:
    """Rows of a query and its m, such that the nearest m + 1 distances differ."""
    width = min(most + 1, len(points))
    largest_round = (1 << 20) // (width + points.shape[1]) + 1
    queries = draw(min(2 * count + 16, largest_round))
    reference = Dataset(to_points(points))
    kept, missing, poor_rounds = [], count, 0
    while poor_rounds < ATTEMPTS:
        solver = solver_for(Problem(reference, Dataset(to_points(queries)), width), Settings(), pool)
        found = solver.solve(range(len(queries))).neighbours
        distances = as_array(found.distances).reshape(-1, width)
        ties = np.column_stack([distances[:, 1:] == distances[:, :-1], np.ones(len(queries), bool)])
        largest_m = np.where(ties[:, :-1].any(axis=1), ties.argmax(axis=1), most)
        asked = np.where(random.below(8, len(queries)), 1 + random.below(most, len(queries)), most)
        if (asked <= largest_m).mean() < 0.1:  # settle for fewer neighbours
            asked = np.minimum(asked, np.maximum(largest_m, 1))
        kept.append(np.column_stack([queries, asked])[asked <= largest_m][:missing])
        missing -= len(kept[-1])
        if not missing:
            return np.concatenate(kept)
        poor_rounds += len(kept[-1]) * 1000 <= len(queries)
        queries = draw(min(4 * missing + 64, largest_round))
    return None


def case_text(
    random: RandomSource,
    sources: Sources,
    count: int,
    most: int,
    query_count: int,
    ties: bool,
    pool: Pool,
) -> bytes:
    """One case of `count` points, whose queries ask for up to `most` neighbours."""
    draw_points, draw_queries = sources
    most = min(most, count)
    for _ in range(ATTEMPTS):
        points = draw_points(count)
        if ties or not query_count:
            queries: Array | None = np.column_stack(
                [draw_queries(query_count), 1 + random.below(most, query_count)]
            )
        else:
            queries = _tie_free_queries(random, points, draw_queries, query_count, most, pool)
        if queries is not None:
            head = b"%d %d\n%s" % (count, points.shape[1], rows_text(to_points(points)))
            return b"%s%d\n%s" % (head, query_count, rows_text(to_points(queries), True))
    raise UnavoidableTies
