"""A layer: the cohorts that share one choice of text columns, each indexed or laid out for a scan."""

from __future__ import annotations

from cython import Py_ssize_t as Size, nogil
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.knn_cli.search.kernels.distances import pack_blocks
from cython.cimports.knn_cli.search.tagged.cohorts import Cohorts

from knn_cli.search.index import Index


class Layer:
    """The `cohorts` whose rows share a scope and the ascending text columns `shared`. See index.py."""

    def __init__(
        self, points: Points, cohorts: Cohorts, shared: tuple[int, ...], indexes: dict[int, Index]
    ) -> None:
        assert points.tags is not None
        first_later = shared[-1] + 1 if shared else 0
        differing = sorted(set(range(first_later)) - set(shared))
        later = list(range(first_later, points.tags.pair_axes.size))
        self.points = points
        self.cohorts = cohorts
        self.differing = Buffer.of(b"i", differing)
        self.later = Buffer.of(b"i", later)
        self.unshared = Buffer.of(b"i", differing + later)
        self.indexes = indexes
        self.block_starts = Buffer.zeros(b"i", cohorts.count)
        for indexed in indexes:
            self.block_starts.ints[self.block_starts.checked(indexed)] = -1
        scanned_rows: Size = 0
        for cohort in range(cohorts.count):
            if self.block_starts.ints[cohort] == 0:
                self.block_starts.ints[cohort] = scanned_rows
                scanned_rows += cohorts.starts.ints[cohort + 1] - cohorts.starts.ints[cohort]
        self.blocks = Buffer(b"d", scanned_rows * points.dims)
        self._fill_blocks()

    def _fill_blocks(self) -> None:
        starts, rows = self.cohorts.starts.ints, self.cohorts.rows.ints
        with nogil:
            for cohort in range(self.cohorts.count):
                if self.block_starts.ints[cohort] >= 0:
                    block = self.blocks.doubles + self.block_starts.ints[cohort] * self.points.dims
                    pack_blocks(
                        self.points, rows + starts[cohort], starts[cohort + 1] - starts[cohort], block
                    )


def facing_queries(queries: Points, chosen: Buffer, columns: Buffer) -> Points:
    """Return the chosen queries on the measured axes, as rows that differ in those columns see them."""
    assert queries.tags is not None
    axes, pair_axes = list(range(queries.measured_dims)), queries.tags.pair_axes.take(columns)
    for axis in pair_axes.view():
        axes[axis], axes[axis + 1] = axis + 1, axis
    return queries.select(chosen, axes)
