"""Recursive halving of a set of points, the first step of building either tree.

Only row numbers move, so the cost of moving does not grow with the dimension.
"""

from __future__ import annotations

from cython import Py_ssize_t as Size, cast, declare, int as int32, nogil, p_uchar, void
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.libc.string import memchr

from knn_cli.core.pool import Pool

# Deeper parts are halved by position alone, which bounds the stack and the building time.
MAX_SPLIT_DEPTH = declare(int32, 128)
assert MAX_SPLIT_DEPTH + 32 < 256, "a depth is kept in a byte, and 31 halvings by position may follow"
MIN_PARALLEL_PART = 8192  # points; fewer are divided sooner than a thread wakes


class Partition:
    """An ordering of the rows, which `run` divides into ever smaller parts. Subclasses say how, in `split`.

    A *part* is given by (start, end, depth): it is rows[start:end], and the whole set has depth 1. Within a
    part the rows ascend until it is divided. A part of at most `leaf_size` rows is a leaf, and is never
    divided.
    """

    def __init__(self, points: Points, leaf_size: Size) -> None:
        self.points = points
        self.leaf_size = leaf_size
        self.rows = Buffer.arange(points.count)
        self.scratch_rows = Buffer(b"i", points.count)
        self.depths = Buffer.zeros(b"B", points.count)

    def split(self, start: Size, end: Size, depth: int32) -> Size:
        """Reorder a part into two, each still ascending, and return the position where the second begins.

        Return `start` or `end` if the points cannot be told apart. Threads call this at the same time for
        different parts, so it may use only the part's own range of any working space.
        """
        return start

    def divide(self, start: Size, end: Size, depth: int32) -> Size:
        """Divide a part in two, record that, and return the position where the second begins.

        A part that `split` cannot divide is halved by position, so neither half is ever empty.
        """
        middle = self.split(start, end, depth) if depth <= MAX_SPLIT_DEPTH else start
        if not start < middle < end:
            middle = (start + end) // 2
        self.depths.chars[middle] = depth
        return middle

    def divide_fully(self, start: Size, end: Size, depth: int32) -> void:
        """Divide a part, and its halves in turn, until only leaves remain."""
        if end - start > self.leaf_size:
            middle = self.divide(start, end, depth)
            self.divide_fully(start, middle, depth + 1)
            self.divide_fully(middle, end, depth + 1)

    def middle(self, start: Size, end: Size, depth: int32) -> Size:
        """Return the position at which a part was divided. Requires a part that has been.

        It is the only position inside the part that records this depth, as all other divisions there are
        deeper.
        """
        return (
            cast(p_uchar, memchr(self.depths.chars + start + 1, depth, end - start - 1)) - self.depths.chars
        )

    def halves(self, start: Size, end: Size, depth: int32) -> list[tuple[int, int, int]]:
        """Return the two parts into which `run` divided that part, or an empty list if it is a leaf."""
        if end - start <= self.leaf_size:
            return []
        middle = start + 1 + self.depths.part(start + 1, end).view().tobytes().index(depth)
        return [(start, middle, depth + 1), (middle, end, depth + 1)]

    def run(self, pool: Pool | None = None) -> None:
        """Divide all the points down to leaves. The result is the same on any number of threads."""
        if pool is None or pool.threads == 1:
            self._run_part(0, self.points.count, 1)
        else:
            grain = max(MIN_PARALLEL_PART, self.leaf_size, self.points.count // (4 * pool.threads))
            self._share_part(pool, grain, 0, self.points.count, 1)

    def _run_part(self, start: Size, end: Size, depth: int32) -> None:
        with nogil:
            self.divide_fully(start, end, depth)

    def _share_part(self, pool: Pool, grain: Size, start: Size, end: Size, depth: int32) -> None:
        """Divide a part fully, handing one half to another thread while it has more than `grain` rows."""
        if end - start <= grain:
            self._run_part(start, end, depth)
            return
        with nogil:
            middle = self.divide(start, end, depth)
        other_half = pool.submit(self._share_part, pool, grain, middle, end, depth + 1)
        self._share_part(pool, grain, start, middle, depth + 1)
        pool.result(other_half)
