"""Fetches the candidates for tie sets: every point within a query's own limit, in bounded memory."""

from __future__ import annotations

from _thread import allocate_lock

from knn_cli.core.boundary_ties import DuplicateGroups
from knn_cli.core.buffer import Buffer
from knn_cli.core.pool import Pool, once
from knn_cli.search.index import UNLIMITED
from knn_cli.search.kernels.duplicates import PointTable
from knn_cli.search.planner import FEW_DIMENSIONS, build_index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from knn_cli.core.neighbours import Neighbours
    from knn_cli.core.points import Points
    from knn_cli.search.index import Index, Workload

FEW_DUPLICATES = 8  # so many of any one point are cheaper to meet one by one than to index again
SLOTS_PER_STEP = 1 << 20  # bounds the memory of one step
SPARE_CAPACITY = 64  # a query's first capacity is twice k, and so many groups more
CAPACITY_GROWTH = 8
LARGE_TIE_SET = 8  # one that holds more than one point in so many leaves a tree little to prune
TRIAL_QUERIES = 32  # searched before the rest, to learn what capacity they need


class GroupIndex:
    """An index that holds one point for each duplicate group, so that its rows are indices of `groups`."""

    def __init__(self, groups: DuplicateGroups, index: Index, work: Workload) -> None:
        self.groups = groups
        self.index = index
        self.work = work
        self._switching = allocate_lock()

    def switch_to_brute_force(self) -> None:
        """Replace the index with brute force, for this search and all later ones."""
        with self._switching:
            if self.index.name != "brute":
                self.index = build_index("brute", self.work.replace(pool=Pool(1)))


class TieSetSearch:
    """Finds the duplicate groups within each query's limit, however many there are. It is thread-safe.

    Making one costs nothing. Its first use reads every point to find the duplicates, and if there are many,
    builds an index without them.
    """

    def __init__(self, index: Index, work: Workload) -> None:
        self._group_index = once(lambda: _index_groups(index, work))
        self._usual_capacity = 2 * work.k + SPARE_CAPACITY  # it grows to what most queries have needed

    def groups(self) -> DuplicateGroups:
        """Return the duplicate groups that `within` refers to."""
        return self._group_index().groups

    def within(self, queries: Points, limits: Buffer) -> Iterator[tuple[Buffer, Neighbours]]:
        """Find the groups within each query's limit, in steps.

        Each step yields some positions in `queries`, and for each an unsorted list that has groups in place
        of rows. A list with a count of -1 overflowed, and its query comes again in a later step.
        """
        grouped = self._group_index()
        max_capacity = grouped.groups.count + 1
        waiting, capacity, step = Buffer.arange(queries.count), self._usual_capacity, TRIAL_QUERIES
        next_round: list[int] = []
        done = 0
        while done < waiting.size:
            capacity = min(capacity, max_capacity)
            step = min(step, SLOTS_PER_STEP // capacity + 1, grouped.index.largest_batch, waiting.size - done)
            positions = waiting.part(done, done + step)
            if capacity * LARGE_TIE_SET > max_capacity and queries.dims > FEW_DIMENSIONS:
                grouped.switch_to_brute_force()
            found = grouped.index.radius_search(queries.take(positions), limits.take(positions), capacity)
            overflowed = positions.take(found.counts.indices_of(-1))
            if 2 * overflowed.size > step:  # most queries need more, so take this step again
                capacity = self._usual_capacity = capacity * CAPACITY_GROWTH
                continue
            yield positions, found
            next_round += overflowed.view()
            done, step = done + step, SLOTS_PER_STEP
            if done == waiting.size:  # go round again with those that overflowed
                waiting, next_round = Buffer.of(b"i", next_round), []
                done = 0
                capacity *= CAPACITY_GROWTH


def _index_groups(index: Index, work: Workload) -> GroupIndex:
    """Group the duplicates, and index one point of each group. If they are few, keep the rows and `index`."""
    points = work.points
    table = PointTable(points)
    if table.max_duplicates <= FEW_DUPLICATES:
        single_rows = DuplicateGroups(Buffer.arange(points.count + 1), Buffer.arange(points.count))
        return GroupIndex(single_rows, index, work)
    groups = table.groups()
    distinct = points.subset(groups.first_rows())
    # This runs inside a job, which must not wait for other jobs, so it gets a pool of its own.
    work = work.replace(points=distinct, k=min(work.k, distinct.count), limit=UNLIMITED, pool=Pool(1))
    return GroupIndex(groups, build_index("auto", work), work)
