"""Finds every point up to a query's own limit, however many there are, in bounded memory."""

from __future__ import annotations

from _thread import allocate_lock

from knn_cli.core.boundary_ties import DuplicateGroups
from knn_cli.core.buffer import Buffer
from knn_cli.core.pool import Pool
from knn_cli.search.index import UNLIMITED
from knn_cli.search.kernels.duplicates import PointTable
from knn_cli.search.planner import FEW_DIMENSIONS, build_index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from knn_cli.core.neighbours import Neighbours
    from knn_cli.core.points import Points
    from knn_cli.search.index import Index, Workload

FEW_COPIES = 8  # of any one point: cheaper to meet one by one than to index again
SLOTS_AT_ONCE = 1 << 20
SPARE_ROOM = 64  # beyond twice the neighbours
ROOM_GROWTH = 8
WIDE_BAND = 8  # a band of more than one point in so many leaves a tree little to prune
FIRST_QUERIES = 32  # tried before the rest, to learn how much room a band takes


class TieSetSearch:
    """Copies of a point are merged into one group, so that a million of them cost no more than one."""

    def __init__(self, index: Index, work: Workload) -> None:
        self.index = index
        self.work = work
        self.room = 2 * work.k + SPARE_ROOM  # what most bands have needed so far
        self._groups: DuplicateGroups | None = None
        self._merging = allocate_lock()

    def groups(self) -> DuplicateGroups:
        with self._merging:
            if self._groups is None:
                self._groups = self._merge()
        return self._groups

    def within(self, queries: Points, limits: Buffer) -> Iterator[tuple[Buffer, Neighbours]]:
        """Yields some queries' places, and their groups as rows. One whose count is -1 will come again."""
        most_room = self.groups().count + 1
        waiting, room, step = Buffer.arange(queries.count), self.room, FIRST_QUERIES
        overflowed: list[int] = []
        done = 0
        while done < waiting.size:
            room = min(room, most_room)
            step = min(step, SLOTS_AT_ONCE // room + 1, self.index.largest_batch, waiting.size - done)
            places = waiting.part(done, done + step)
            index = (
                self._brute()
                if room * WIDE_BAND > most_room and queries.dims > FEW_DIMENSIONS
                else self.index
            )
            found = index.radius_search(queries.take(places), limits.take(places), room)
            again = places.take(found.counts.indices_of(-1))
            if 2 * again.size > step:
                room = self.room = room * ROOM_GROWTH
                continue
            yield places, found
            overflowed += again.view()
            done, step = done + step, SLOTS_AT_ONCE
            if done == waiting.size:
                waiting, overflowed, done, room = Buffer.of(b"i", overflowed), [], 0, room * ROOM_GROWTH

    def _brute(self) -> Index:
        with self._merging:
            if self.index.name != "brute":
                self.index = build_index("brute", self.work.replace(pool=Pool(1)))
        return self.index

    def _merge(self) -> DuplicateGroups:
        points = self.work.points
        table = PointTable(points)
        if table.max_duplicates <= FEW_COPIES:
            return DuplicateGroups(Buffer.arange(points.count + 1), Buffer.arange(points.count))
        groups = table.groups()
        distinct = points.take(groups.first_rows())
        # This runs inside a job, which must not wait for others.
        self.work = self.work.replace(
            points=distinct, k=min(self.work.k, distinct.count), limit=UNLIMITED, pool=Pool(1)
        )
        self.index = build_index("auto", self.work)
        return groups
