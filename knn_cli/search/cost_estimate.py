"""Chooses between the kd-tree and brute force by trying a few queries.

How much a tree prunes depends on the data's intrinsic dimension, so it is measured: first on a tree
over a sample, which is cheap, and if that leaves hope, on the real one. The ball tree is never chosen:
on every shape measured it visits at least as many blocks as the kd-tree, and takes longer to build.
Costs are nanoseconds, fitted on the benchmark machine; only their ratios matter.
"""

from __future__ import annotations

from math import log

from knn_cli.core.buffer import Buffer
from knn_cli.search.brute import screen_choice
from knn_cli.search.brute.index import build_screened
from knn_cli.search.brute.screen import PANEL_WIDTH
from knn_cli.search.brute.sweep import trial_sweep

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.points import Points
    from knn_cli.search.index import Index, Workload
    from knn_cli.search.tree.index import TreeIndex

PROBES = 24  # queries tried
SAMPLE_RATIO = 16
LEAST_GROWTH = 3  # of a search's work from the sample to the whole, where the choice is in doubt

# Building a tree, beyond what brute force needs: for each point and level, and for each coordinate.
BUILD_LEVEL, BUILD_COORDINATE = 1.5, 3
# Visiting a node or a block: once, and for each axis. Past CACHED_AXES a query's visits leave the cache.
VISIT, VISIT_AXIS, UNCACHED_VISIT_AXIS, CACHED_AXES = 25, 2.2, 4, 20_000
USUAL_SURVIVORS = 30  # of a search for one neighbour in the sample


def _tree_cost(tree: TreeIndex, probes: Points, work: Workload) -> float:
    visits = tree.count_visits(probes, Buffer.repeat(work.k, probes.count), work.limit) / probes.count
    per_axis = UNCACHED_VISIT_AXIS if visits * probes.dims > CACHED_AXES else VISIT_AXIS
    return work.queries.count * visits * (VISIT + probes.dims * per_axis)


def _brute_cost(work: Workload, unscreened: float = 0) -> float:
    """`unscreened` points for each query are too alike for the screen to rule out."""
    survivors = screen_choice.usual_survivors(work) + unscreened
    each = screen_choice.float_cost(work, survivors)
    if screen_choice.bytes_may_pay(work) and not unscreened:
        each = screen_choice.usual_byte_cost(work)
    return max(work.queries.count, PANEL_WIDTH) * each


def build_cheapest(work: Workload) -> Index:
    count, dims = work.points.count, work.points.dims
    building = count * (BUILD_LEVEL * log(count + 1, 2) + BUILD_COORDINATE * dims)
    if _brute_cost(work) < building:
        return build_screened(work)
    from knn_cli.search.tree.index import build_kd

    probes = work.queries.sample(PROBES)
    sample = work.points.sample(count // SAMPLE_RATIO + 1)
    scaled_down = work.replace(points=sample, k=min(work.k // SAMPLE_RATIO + 1, sample.count), max_k=1)
    survivors = (
        trial_sweep(screen_choice.float_screen(scaled_down), probes, 1, work.limit).measured / probes.count
    )
    brute = _brute_cost(work, SAMPLE_RATIO * max(survivors - USUAL_SURVIVORS, 0))
    if building + LEAST_GROWTH * _tree_cost(build_kd(scaled_down), probes, scaled_down) < brute:
        tree = build_kd(work)
        if _tree_cost(tree, probes, work) < brute:
            return tree
        del tree  # before the other index takes its memory
    return build_screened(work)
