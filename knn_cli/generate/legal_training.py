"""Makes random tests in the training format that have only one right answer."""

from typing import NamedTuple

import numpy as np

from knn_cli.core.arrays import Array, to_buffer, to_points
from knn_cli.core.dataset import Dataset, Labels, Problem, Targets
from knn_cli.core.errors import KnnError
from knn_cli.core.pool import Pool
from knn_cli.core.random_source import RandomSource
from knn_cli.core.strings import Strings
from knn_cli.formats.write.input_rows import rows_text
from knn_cli.generate.arrangements import ARRANGEMENTS
from knn_cli.generate.shapes import CLASSES, SHAPES
from knn_cli.solve.problems import solver_for
from knn_cli.solve.settings import Settings

MAX_ATTEMPTS = 20  # how many sets of points are tried


class TrainingPlan(NamedTuple):
    """The arrangement and the sizes of one test."""

    arrangement: str
    rows: int
    dims: int
    k: int
    max_queries: int


def legal_training_test(random: RandomSource, plan: TrainingPlan, settings: Settings, pool: Pool) -> bytes:
    """Return a test in which no answer, under those settings, depends on how a tie is broken.

    Queries with such a tie are thrown away, so fewer than planned may be left. Raise KnnError if none is.
    """
    arrangement, rows, dims, k, max_queries = plan
    divisor = 1000 if arrangement in SHAPES else 1  # shapes get decimals, but traps need their integers
    for _ in range(MAX_ATTEMPTS):
        sampler = ARRANGEMENTS[arrangement](random, rows, dims)
        points = sampler.draw_points(rows) / divisor
        queries = sampler.draw_queries(2 * max_queries + 8) / divisor
        # The number of classes is chosen to keep votes close, so that one wrong neighbour shows.
        class_count = random.between(2, CLASSES) if k < 20 else CLASSES
        values = 1 + random.below(class_count, rows)
        outcomes = Targets(to_buffer(b"d", values)) if settings.regress else _as_labels(values)
        problem = Problem(Dataset(to_points(points), outcomes), Dataset(to_points(queries)), k)
        tied = list(solver_for(problem, settings, pool).tied_queries(pool))
        queries = np.delete(queries, tied, axis=0)[:max_queries]
        if len(queries):
            header = b"%d %d %d %d\n" % (rows, dims, k, len(queries))
            row_lines = rows_text(to_points(np.column_stack([points, values])))
            return b"".join([header, row_lines, rows_text(to_points(queries))])
    raise KnnError("found no queries whose answers are free of ties")


def _as_labels(digits: Array) -> Labels:
    distinct, classes = np.unique(digits, return_inverse=True)
    return Labels(to_buffer(b"i", classes), Strings.of([b"%d" % digit for digit in distinct]))
