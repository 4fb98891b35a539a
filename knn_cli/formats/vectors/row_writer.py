"""Writes each query's neighbours as k row numbers from 0, in the binary formats of vector search."""

import os
import weakref
from collections.abc import Callable, Iterator
from io import BytesIO
from tempfile import TemporaryFile

import numpy as np
from numpy.lib import format as npy

from knn_cli.core.arrays import NO_ROW, Array, as_array, as_columns
from knn_cli.core.dataset import Problem
from knn_cli.core.result import Result
from knn_cli.formats.vectors.xbin import COUNT, DISTANCE
from knn_cli.formats.write.records import Writer

CHUNK_BYTES = 1 << 20
# What big-ann-benchmarks stores in place of knn's distance, as faiss computes it: the squared distance, the
# cosine and the inner product.
STORED_DISTANCES: dict[str, Callable[[Array], Array]] = {
    "euclidean": np.square,
    "cosine": lambda distances: 1 - distances,
    "dot": np.negative,
}


class RowWriter(Writer):
    """Writes a bare matrix with k places for each query, to which each format adds what it needs."""

    item_type = "<i4"

    def __init__(self, problem: Problem, k: int, metric_name: str) -> None:
        source_rows = problem.reference.source_rows
        self.shape = problem.queries.points.count, k
        self.source_rows = as_array(source_rows) if source_rows else None
        self.metric_name = metric_name

    def write(self, result: Result) -> memoryview:
        """Return the bytes of the result's queries."""
        rows = self.rows_of(result).astype(self.item_type, copy=False)
        return rows.reshape(-1).view(np.uint8).data

    def rows_of(self, result: Result) -> Array:
        """Return a row of the matrix for each of the result's queries."""
        rows = as_columns(result.neighbours, as_array(result.neighbours.rows), self.shape[1], NO_ROW)
        return rows if self.source_rows is None else np.where(rows == NO_ROW, NO_ROW, self.source_rows[rows])


class NpyWriter(RowWriter):
    """Writes a .npy array of int64, as faiss and scikit-learn return their rows."""

    item_type = "<i8"

    def __init__(self, problem: Problem, k: int, metric_name: str) -> None:
        super().__init__(problem, k, metric_name)
        file = BytesIO()
        npy.write_array_header_1_0(
            file, {"descr": self.item_type, "fortran_order": False, "shape": self.shape}
        )
        self.header = file.getvalue()


class IvecsWriter(RowWriter):
    """Writes .ivecs, in which k stands before each query's rows."""

    def rows_of(self, result: Result) -> Array:
        """Return each query's record."""
        return np.insert(super().rows_of(result), 0, self.shape[1], axis=1)


class IbinWriter(RowWriter):
    """Writes big-ann-benchmarks' ground truth. Its distances follow all the rows, so they wait in a file."""

    def __init__(self, problem: Problem, k: int, metric_name: str) -> None:
        super().__init__(problem, k, metric_name)
        self.header = np.array(self.shape, COUNT).tobytes()
        self.trailer = self._stored_distances
        self._distances = TemporaryFile()  # noqa: SIM115 (it lives as long as the writer)
        weakref.finalize(self, self._distances.close)

    def write(self, result: Result) -> memoryview:
        """Return the bytes of the result's rows, and put its distances aside."""
        found, k = result.neighbours, self.shape[1]
        reduced = as_columns(found, as_array(found.distances), k, np.inf)
        distances, is_filled = np.full(reduced.shape, np.inf), reduced != np.inf
        distances[is_filled] = np.fromiter(map(found.metric.distance_of, reduced[is_filled].tolist()), float)
        with np.errstate(over="ignore"):
            stored = STORED_DISTANCES.get(self.metric_name, np.asarray)(distances).astype(DISTANCE)
        data, offset = stored.tobytes(), result.first_query * k * DISTANCE.itemsize
        while data:
            written = os.pwrite(self._distances.fileno(), data, offset)
            data, offset = data[written:], offset + written
        return super().write(result)

    def _stored_distances(self) -> Iterator[bytes]:
        with self._distances as file:
            yield from iter(lambda: file.read(CHUNK_BYTES), b"")


WRITERS = {".npy": NpyWriter, ".ivecs": IvecsWriter, ".ibin": IbinWriter}
