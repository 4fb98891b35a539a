"""The base and the queries that a result is an answer to, and the search for their true neighbours."""

import numpy as np

from knn_cli.core.arrays import NO_ROW, Array, as_array, as_columns, as_matrix
from knn_cli.core.block_reader import BlockReader
from knn_cli.core.buffer import Buffer
from knn_cli.core.dataset import Problem
from knn_cli.core.observer import Observer
from knn_cli.core.pool import Pipeline, Pool
from knn_cli.core.stored_vectors import HeldVectors, StoredVectors
from knn_cli.recall.measuring import measure_lists
from knn_cli.solve.problems import solver_for
from knn_cli.solve.settings import Settings


class SearchProblem:
    """A problem whose base, which messages call `name`, can be read any number of times.

    Its rows must have no tags, and none may have been dropped. Blocks must be of a rereadable array.
    """

    def __init__(
        self, name: str, problem: Problem, settings: Settings, pool: Pool, observer: Observer
    ) -> None:
        reference = problem.reference
        self.base: StoredVectors = (
            reference.blocks.stored if reference.blocks else HeldVectors(name, as_matrix(reference.points))
        )
        self.is_in_blocks = bool(reference.blocks)
        self.reference = reference.replace(blocks=None)  # each search reads the blocks anew
        self.queries = problem.queries
        self.is_self_search = problem.is_self_search
        self.settings = settings
        self.metric = settings.build_metric()
        self.pool = pool
        self.observer = observer

    def measure(self, lists: Array, is_needed: Array) -> Array:
        """Return the distances at the needed places, as `measure_lists` does, and infinity elsewhere."""
        needed = np.where(is_needed, lists, NO_ROW)
        return measure_lists(self.base, self.queries.points, needed, self.metric, self.pool, self.observer)

    def search(self, count: int, k: int) -> Array:
        """Return the k exact neighbours of each of the first `count` queries, as a matrix of rows."""
        reference = self.reference.replace(blocks=BlockReader(self.base) if self.is_in_blocks else None)
        queries = reference if self.is_self_search else self.queries.take(Buffer.arange(count))
        settings = Settings(**self.settings.given, k=k)
        solver = solver_for(Problem(reference, queries), settings, self.pool, self.observer, marks_ties=False)
        rows = np.empty((count, k), np.int64)

        def answer(batch: range) -> int:
            found = solver.solve(batch).neighbours
            rows[batch.start : batch.stop] = as_columns(found, as_array(found.rows), k, NO_ROW)
            return batch.stop

        batches = [
            range(batch.start, min(batch.stop, count)) for batch in solver.batches() if batch.start < count
        ]
        pipeline = Pipeline(self.pool, lambda done: self.observer.progress("queries answered", done, count))
        pipeline.run(answer, zip(batches), small=solver.is_small)
        return rows
