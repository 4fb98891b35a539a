"""Reads the base and the queries that `knn recall` judges a result against."""

from io import BytesIO

import numpy as np

from knn_cli.cli.table_files import load_tables, source_at, use_for_solving
from knn_cli.core.arrays import Array, as_matrix
from knn_cli.core.buffer import Buffer
from knn_cli.core.dataset import Problem
from knn_cli.core.observer import Observer
from knn_cli.core.pool import Pool
from knn_cli.core.stored_vectors import HeldVectors
from knn_cli.formats.table.neighbour_lists import Rows
from knn_cli.formats.table.options import PointsOptions
from knn_cli.recall.judgement import Benchmark
from knn_cli.solve.output_options import OutputOptions
from knn_cli.solve.settings import Settings
from knn_cli.solve.streaming import AnswerStream


def read_benchmark(
    tables: PointsOptions,
    query_path: str | None,
    settings: Settings,
    pool: Pool,
    observer: Observer,
    *,
    is_metric_given: bool,
) -> Benchmark:
    """Read the files as `closest` does. With no `query_path`, the base's rows are the queries too."""
    assert tables.reference_path is not None
    source = source_at(tables.reference_path, rereads=True)
    use = use_for_solving(tables, settings, OutputOptions(), is_metric_given=is_metric_given)
    reference, queries, *_ = load_tables(source, query_path, tables, use, settings, pool, observer)
    queries = reference if query_path is None else queries
    base = source.array or HeldVectors(source.name, as_matrix(reference.points))

    def search(count: int, k: int) -> Array:
        rows = reference.replace(points=reference.points.take(range(base.count)))
        first = rows if queries is reference else queries.take(Buffer.arange(count))
        printing, array = OutputOptions(), BytesIO()
        printing.array_ending = ".npy"
        AnswerStream(Settings(**settings.given, k=k), printing, pool, array, observer).solve(
            [Problem(rows, first)]
        )
        array.seek(0)
        found: Array = np.load(array)
        return found[:count]

    return Benchmark(base, Rows(base.count, reference.names), queries, query_path is None, search)
