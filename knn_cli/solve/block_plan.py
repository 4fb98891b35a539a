"""Decides whether a stored base is searched in blocks, or is better read into memory and indexed whole.

The answers are the same either way.
"""

import os
from typing import NamedTuple

from knn_cli.core.block_reader import BlockReader
from knn_cli.core.buffer import Buffer
from knn_cli.core.fetched_rows import FetchedRows
from knn_cli.core.metrics.metric import DOT, NO_NORM
from knn_cli.core.narrow_points import NarrowPoints
from knn_cli.core.points import Points
from knn_cli.core.pool import Pool
from knn_cli.search.cost_estimate import cost_for_tree_to_beat
from knn_cli.search.index import UNLIMITED, Workload
from knn_cli.search.searcher import FIRST_COUNT
from knn_cli.solve.settings import Settings

# These are sizes of a base in float64. A small one gains nothing from blocks. One *fits* if it is no larger
# than the second, or in few dimensions, where one tree is far quicker than many, than a share of the memory.
SMALL_BYTES, FITTING_BYTES = 32 << 20, 1 << 30
FEW_DIMENSIONS, FITTING_SHARE = 16, 1 / 4
MIN_TREE_ROWS = 20_000  # in more dimensions, a smaller block is too small a sample to judge a tree by
NEIGHBOUR_BYTES = 12  # in a shortlist


class BlockPlan(NamedTuple):
    """How to search a stored base."""

    is_in_memory: bool
    tree_may_win: bool  # against brute force, within a block


def is_small(count: int, dims: int) -> bool:
    """Return whether a base of that shape should simply be read into memory."""
    return 8 * count * dims <= SMALL_BYTES


def plan_blocks(reader: BlockReader, queries: Points, settings: Settings, pool: Pool) -> BlockPlan:
    """Return the plan for that base, judging by the first block, which must be in hand."""
    size = 8 * reader.count * reader.dims
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    may_hold = settings.block_rows is None and size <= FITTING_SHARE * memory
    fits = may_hold and (size <= FITTING_BYTES or reader.dims <= FEW_DIMENSIONS)
    # In memory, neighbours are held only a batch at a time.
    if may_hold and settings.k and NEIGHBOUR_BYTES * queries.count * min(settings.k, reader.count) > size:
        return BlockPlan(is_in_memory=True, tree_may_win=False)
    may_win = _tree_may_win(reader, queries, settings, pool, is_whole=fits)
    return BlockPlan(fits and (may_win or settings.k is None), may_win)


def _tree_may_win(
    reader: BlockReader, queries: Points, settings: Settings, pool: Pool, *, is_whole: bool
) -> bool:
    """Return whether a tree is asked for or may beat brute force: one tree if `is_whole`, or one a block."""
    metric = settings.build_metric()
    if settings.index != "auto" or settings.split != "auto":
        return settings.index != "brute"
    if metric.norm in (NO_NORM, DOT) or not queries.count:
        return False
    if not metric.embeds_by_dividing:
        return True
    block = reader.points
    if not is_whole and block.dims > FEW_DIMENSIONS and block.count < MIN_TREE_ROWS:
        return False
    work = Workload(
        FetchedRows(reader.count if is_whole else block.count, Buffer(b"i"), block.take(range(1))),
        NarrowPoints(queries.values, queries.dims, metric),  # type: ignore[arg-type]  # it is only sampled
        min(settings.k or FIRST_COUNT, block.count),
        metric,
        settings,
        pool,
        limit=UNLIMITED if settings.radius is None else metric.largest_within(settings.radius),
    )
    return cost_for_tree_to_beat(work, NarrowPoints(block.values, block.dims, metric)) is not None
