"""One problem's search: the chosen index, the radius, and exactness for large integers."""

from __future__ import annotations

from knn_cli.core.limits import EXACT_INTEGERS
from knn_cli.search.index import UNLIMITED, Workload
from knn_cli.search.registry import build_index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.buffer import Buffer
    from knn_cli.core.neighbours import Neighbours
    from knn_cli.core.points import Points
    from knn_cli.core.pool import Pool
    from knn_cli.search.index import Index, SearchSettings

BATCH_VALUES = 1 << 20  # however large k is, a batch holds no more than this, or one for each point
SMALLEST_BATCH_WORK = 1 << 21  # coordinates that brute force would compare


def reduced_radius(settings: SearchSettings, integers: bool) -> float:
    """The largest reduced distance whose true distance is within the radius."""
    radius = settings.radius
    if radius is None:
        return UNLIMITED
    if not settings.squared:
        return radius
    if integers and radius.is_integer():
        return int(radius) ** 2
    from math import nextafter, sqrt

    limit = radius * radius
    while sqrt(limit) > radius:
        limit = nextafter(limit, 0)
    while sqrt(nextafter(limit, UNLIMITED)) <= radius:
        limit = nextafter(limit, UNLIMITED)
    return limit


def outgrows_float64(points: Points, queries: Points, squared: bool) -> bool:
    """Whether a reduced distance between integer points could be rounded."""
    gap = points.reach() + queries.reach()
    return points.dims * (gap * gap if squared else gap) >= EXACT_INTEGERS


class Searcher:
    """Finds up to `k` neighbours for any of `queries`, a batch at a time, from any thread."""

    def __init__(self, points: Points, queries: Points, k: int, settings: SearchSettings, pool: Pool) -> None:
        self.points = points
        self.queries = queries
        self.k = min(k, points.count)
        self.pool = pool
        might_round = (
            queries.all_integers()
            and outgrows_float64(points, queries, settings.squared)
            and points.all_integers()
        )
        integers = settings.radius is not None and queries.all_integers() and points.all_integers()
        self.limit = reduced_radius(settings, integers)
        work = Workload(points, queries, self.k, self.limit, settings, pool)
        self.index: Index
        if might_round:
            from knn_cli.search.exact.integers import IntegerIndex

            self.index = IntegerIndex(work)
        else:
            self.index = build_index(settings.index, work)

    def search(self, queries: Points, wanted: Buffer) -> Neighbours:
        """No entry of `wanted` may exceed the number of points."""
        return self.index.search(queries, wanted, self.limit)

    def is_small(self) -> bool:
        """Too little work to be worth a thread."""
        return self.queries.count * (self.points.values.size + 1000) < SMALLEST_BATCH_WORK

    def batches(self, values_per_neighbour: int = 1) -> list[tuple[int, int]]:
        """Ranges of queries, sized to share the work and to bound the memory."""
        total = self.queries.count
        room = max(BATCH_VALUES, self.points.count)
        fitting = room // (self.k * values_per_neighbour + self.points.dims // 16) or 1
        largest = min(fitting, self.index.largest_batch)
        threads = 1 if self.is_small() else self.pool.threads
        if threads == 1 and total <= largest:
            return [(0, total)] if total else []
        rounds = max(
            -(-total // (largest * threads)), min(self.index.batches_per_thread, total // (256 * threads)), 1
        )
        count = min(rounds * threads, total)
        return [(total * at // count, total * (at + 1) // count) for at in range(count)]
