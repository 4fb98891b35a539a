"""Divides a problem's queries into batches, each of which is one thread's job."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.buffer import Buffer
    from knn_cli.search.index import Index, Workload

BATCH_VALUES = 1 << 20  # however large k is, a batch holds about this many values, or a few for each point
AXES_PER_VALUE = 16  # a query's own coordinates weigh less than a neighbour, which is sorted and printed
MIN_BATCH = 256  # queries; fewer are not worth a further round of batches
MIN_SHARED_WORK = 1 << 21  # coordinates that brute force would compare; less is not worth a thread
QUERY_OVERHEAD = 1000  # the fixed cost of a query, counted in such coordinates


def is_small(work: Workload) -> bool:
    """Return whether the whole search takes less time than waking a thread."""
    return work.queries.count * (work.points.count * work.points.dims + QUERY_OVERHEAD) < MIN_SHARED_WORK


def plan_batches(
    work: Workload, index: Index, total: int, capacity: int | Buffer, values_per_neighbour: int = 1
) -> list[range]:
    """Return ranges that cover `total` queries, sized to keep the threads busy and to bound the memory.

    `capacity` is how many neighbours each query may get: one number, or a buffer with a number for each.
    Memory is counted in values, of which each neighbour takes `values_per_neighbour`.
    """
    budget = max(BATCH_VALUES, work.points.count * index.values_per_point)

    def values_in(start: int, end: int) -> int:
        neighbours = capacity * (end - start) if isinstance(capacity, int) else capacity.total(start, end)
        return neighbours * values_per_neighbour + (end - start) * (work.points.dims // AXES_PER_VALUE)

    min_batches = max(-(-values_in(0, total) // budget), -(-total // index.largest_batch))
    threads = 1 if is_small(work) else work.pool.threads
    if threads == 1 and min_batches <= 1:
        return [range(total)] if total else []
    # Each round gives every thread one batch.
    rounds = max(-(-min_batches // threads), min(index.batches_per_thread, total // (MIN_BATCH * threads)))
    count = min(rounds * threads, total)
    waiting = [range(total * at // count, total * (at + 1) // count) for at in reversed(range(count))]
    batches = []
    while waiting:  # queries may ask for very different numbers, so a batch that is too large is halved
        batch = waiting.pop()
        if len(batch) == 1 or values_in(batch.start, batch.stop) <= 2 * budget:
            batches.append(batch)
        else:
            waiting += batch[len(batch) // 2 :], batch[: len(batch) // 2]
    return batches
