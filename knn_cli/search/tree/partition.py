"""Recursive halving of a set of points, the first step of building either tree.

Only row numbers move, so the cost does not grow with the dimension. A part is a range of `rows`,
and within each part the rows ascend until it is divided.
"""

from __future__ import annotations

from cython import Py_ssize_t as Size, cast, declare, int as int32, nogil, p_uchar, void
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.points import Points
from cython.cimports.libc.string import memchr

from knn_cli.core.pool import Pool

# Below this depth parts are halved by position, which bounds the stack and the building time.
DEEPEST_SPLIT = declare(int32, 128)
assert DEEPEST_SPLIT + 32 < 256, "a depth is kept in a byte, and 31 halvings may follow the deepest split"
SMALLEST_PARALLEL_PART = 8192  # points; fewer are divided sooner than a thread wakes


class Partition:
    def __init__(self, points: Points, leaf_size: Size) -> None:
        self.points = points
        self.leaf_size = leaf_size
        self.rows = Buffer.arange(points.count)
        self.spare = Buffer(b"i", points.count)
        # depths[i] is the depth, from 1, of the part that was divided between places i - 1 and i.
        self.depths = Buffer.zeros(b"B", points.count)

    def split(self, start: Size, end: Size, depth: int32) -> Size:
        """Reorders a part into two, each still ascending, and returns where the second begins.

        Returns `start` or `end` for points that it cannot tell apart.
        """
        return start

    def divide(self, start: Size, end: Size, depth: int32) -> Size:
        middle = self.split(start, end, depth) if depth <= DEEPEST_SPLIT else start
        if not start < middle < end:
            middle = (start + end) // 2
        self.depths.chars[middle] = depth
        return middle

    def divide_fully(self, start: Size, end: Size, depth: int32) -> void:
        if end - start > self.leaf_size:
            middle = self.divide(start, end, depth)
            self.divide_fully(start, middle, depth + 1)
            self.divide_fully(middle, end, depth + 1)

    def middle(self, start: Size, end: Size, depth: int32) -> Size:
        """Where that part was divided: every other boundary inside it is deeper."""
        return (
            cast(p_uchar, memchr(self.depths.chars + start + 1, depth, end - start - 1)) - self.depths.chars
        )

    def halves(self, start: Size, end: Size, depth: int32) -> list[tuple[int, int, int]]:
        """The two parts of a finished part; none for a leaf."""
        if end - start <= self.leaf_size:
            return []
        middle = start + 1 + self.depths.part(start + 1, end).view().tobytes().index(depth)
        return [(start, middle, depth + 1), (middle, end, depth + 1)]

    def run(self, pool: Pool | None = None) -> None:
        if pool is None or pool.threads == 1:
            self._run_part(0, self.points.count, 1)
        else:
            grain = max(SMALLEST_PARALLEL_PART, self.leaf_size, self.points.count // (4 * pool.threads))
            self._share_part(pool, grain, 0, self.points.count, 1)

    def _run_part(self, start: Size, end: Size, depth: int32) -> None:
        with nogil:
            self.divide_fully(start, end, depth)

    def _share_part(self, pool: Pool, grain: Size, start: Size, end: Size, depth: int32) -> None:
        if end - start <= grain:
            self._run_part(start, end, depth)
            return
        with nogil:
            middle = self.divide(start, end, depth)
        other_half = pool.submit(self._share_part, pool, grain, middle, end, depth + 1)
        self._share_part(pool, grain, start, middle, depth + 1)
        pool.result(other_half)
