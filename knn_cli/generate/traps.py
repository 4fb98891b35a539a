"""Legal inputs aimed at the usual mistakes of nearest-neighbour programs."""

from collections.abc import Callable
from functools import partial

import numpy as np

from knn_cli.core.arrays import Array, to_buffer, to_points
from knn_cli.core.dataset import Dataset, Labels, Problem, Targets
from knn_cli.core.errors import KnnError
from knn_cli.core.limits import HDU_COORDINATE, HDU_DIMENSIONS, HDU_NEIGHBOURS
from knn_cli.core.pool import Pool
from knn_cli.core.random_source import RandomSource
from knn_cli.core.strings import Strings
from knn_cli.formats.write.input_rows import rows_text
from knn_cli.generate.closest import DrawPoints, Sources, UnavoidableTies, case_text, shape_sources
from knn_cli.generate.shapes import CLASSES, SHAPES
from knn_cli.solve.problems import solver_for
from knn_cli.solve.settings import Settings


def cramped(random: RandomSource, count: int, dims: int) -> Sources:
    """A tiny grid, where points lie on the cuts and distances differ by one: finds off-by-one pruning."""
    reach = 2 + random.between(1, 3) * round((count * 4) ** (1 / dims))
    return shape_sources(random, "uniform", count, dims, min(reach, HDU_COORDINATE))


def star(random: RandomSource, count: int, dims: int) -> Sources:
    """Points far out along the axes, all but tied: finds single precision and slightly eager pruning."""
    arm = random.between(HDU_COORDINATE * 7 // 10, HDU_COORDINATE * 9 // 10)
    blur = min(random.between(1, 3) + count // (2 * dims), HDU_COORDINATE // 10)

    def points(size: int) -> Array:
        drawn = random.below(2 * blur + 1, size, dims) - blur
        tips = (arm + random.below(2, size) * random.below(blur + 1, size)) * (2 * random.below(2, size) - 1)
        drawn[np.arange(size), random.below(dims, size)] = tips
        return drawn

    return points, lambda size: (random.below(2 * blur + 1, size, dims) - blur) * random.below(2, size, dims)


def opposite(random: RandomSource, count: int, dims: int) -> Sources:
    """Points in one corner and queries in the opposite one: finds an "infinity" that is too small."""
    corner = 2 * random.below(2, 1, dims) - 1

    def near(side: int) -> DrawPoints:
        def draw(size: int) -> Array:
            insets = random.below(min(4 * count, HDU_COORDINATE), size, dims)
            insets[0] = 0  # the largest distance that the limits allow
            return np.asarray(side * corner * (HDU_COORDINATE - insets))

        return draw

    return near(1), near(-1)


def _near_points(random: RandomSource, dims: int, draw: DrawPoints, blur: int) -> Sources:
    """Queries close to the points that were drawn, starting with the last and the first."""
    drawn: list[Array] = []

    def points(size: int) -> Array:
        drawn[:] = [draw(size)]
        return drawn[0]

    def queries(size: int) -> Array:
        rows = random.below(len(drawn[0]), size)
        rows[:4] = [-1, 0, -1, 0]
        moved = drawn[0][rows] + random.below(2 * blur + 1, size, dims) - blur
        return np.asarray(np.clip(moved, -HDU_COORDINATE, HDU_COORDINATE))

    return points, queries


def ends(random: RandomSource, count: int, dims: int) -> Sources:
    """The first and the last point are in opposite corners, and are asked for: finds an array one short."""

    def points(size: int) -> Array:
        drawn = random.below(2 * HDU_COORDINATE + 1, size, dims) - HDU_COORDINATE
        drawn[0], drawn[-1] = -HDU_COORDINATE, HDU_COORDINATE
        return drawn

    return _near_points(random, dims, points, 30)


def ascending(random: RandomSource, count: int, dims: int) -> Sources:
    """No coordinate ever falls, so a tree built by insertion becomes a chain."""

    def points(size: int) -> Array:
        return np.sort(random.below(2 * HDU_COORDINATE + 1, size, dims) - HDU_COORDINATE, axis=0)

    return _near_points(random, dims, points, 6)


def _of_shape(shape: str, random: RandomSource, count: int, dims: int) -> Sources:
    return shape_sources(random, shape, count, dims)


LAYOUTS: dict[str, Callable[[RandomSource, int, int], Sources]] = {
    **{layout.__name__: layout for layout in (cramped, star, opposite)},
    **{shape: partial(_of_shape, shape) for shape in SHAPES},
}
LARGE_LAYOUTS = {layout.__name__: layout for layout in (ends, ascending)}  # these show nothing when small


def closest_test(random: RandomSource, layout: str, count: int, dims: int, queries: int, pool: Pool) -> bytes:
    return case_text(
        random,
        (LAYOUTS | LARGE_LAYOUTS)[layout](random, count, dims),
        count,
        HDU_NEIGHBOURS,
        queries,
        False,
        pool,
    )


def mixed_cases(
    random: RandomSource, layouts: list[str], cases: int, most_points: int, queries: int, pool: Pool
) -> bytes:
    """Cases of changing size and dimension, which also finds state left over from the case before."""
    texts: list[bytes] = []
    while len(texts) < cases:
        layout = layouts[random.between(0, len(layouts) - 1)]
        dims = min(random.between(1, HDU_DIMENSIONS + 1), HDU_DIMENSIONS)
        try:
            texts.append(
                closest_test(
                    random, layout, random.between(1, most_points), dims, random.between(1, queries), pool
                )
            )
        except UnavoidableTies:
            continue
    return b"".join(texts)


def training_test(
    random: RandomSource,
    layout: str,
    count: int,
    dims: int,
    k: int,
    queries: int,
    settings: Settings,
    pool: Pool,
) -> bytes:
    """A training input with up to that many queries, none of whose answers hangs on a tie."""
    for _ in range(20):
        draw_points, draw_queries = LAYOUTS[layout](random, count, dims)
        divisor = 1000 if layout in SHAPES else 1
        points, asked = draw_points(count) / divisor, draw_queries(2 * queries + 8) / divisor
        labels = random.below(random.between(2, CLASSES) if k < 20 else CLASSES, count)  # keeps votes close
        used, classes = np.unique(labels, return_inverse=True)
        names = Strings.of([b"%d" % (label + 1) for label in used])
        outcomes = (
            Targets(to_buffer(b"d", labels + 1))
            if settings.regress
            else Labels(to_buffer(b"i", classes), names)
        )
        problem = Problem(Dataset(to_points(points), outcomes), Dataset(to_points(asked)), k)
        asked = np.delete(asked, list(solver_for(problem, settings, pool).tied_queries(pool)), axis=0)[
            :queries
        ]
        if len(asked):
            rows = rows_text(to_points(np.column_stack([points, labels + 1])))
            return b"%d %d %d %d\n%s%s" % (count, dims, k, len(asked), rows, rows_text(to_points(asked)))
    raise KnnError("found no queries whose answers are free of ties")
