"""Chooses between the kd-tree and brute force by trying a few queries.

How much a tree prunes depends on the data's intrinsic dimension, so it is measured: first on a tree over a
sample of the points, which is cheap, and then, if the tree may still win, on the real one. The ball tree is
never chosen: on every shape measured it visits at least as many blocks as the kd-tree, and takes longer to
build.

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
    from knn_cli.core.points import Points, PointSet
    from knn_cli.search.index import Index, Workload
    from knn_cli.search.tree.index import TreeIndex

TRIAL_QUERIES = 24
SAMPLE_RATIO = 16  # the sample has one point in so many
MIN_GROWTH = 3  # where the choice is in doubt, the whole tree costs at least so many times the sample's

# The cost of building a tree, beyond what brute force needs: for each point and level, and each coordinate.
BUILD_LEVEL, BUILD_COORDINATE = 1.5, 3
# The cost of visiting a node or a block: once, and for each axis while it is in the cache or once it is not.
VISIT, VISIT_AXIS, UNCACHED_VISIT_AXIS = 25, 2.2, 4
CACHED_AXES = 20_000  # a query leaves the cache when its visits times the dimension exceed this
USUAL_SURVIVORS = 30  # points that pass the screen in a search of the sample for one neighbour


def _tree_cost(tree: TreeIndex, trial_queries: Points, work: Workload) -> float:
    """Return the cost of searching the tree for all the workload's queries, from the visits of a few."""
    count, dims = trial_queries.count, trial_queries.dims
    visits = tree.count_visits(trial_queries, Buffer.repeat(work.k, count), work.limit) / count
    per_axis = UNCACHED_VISIT_AXIS if visits * dims > CACHED_AXES else VISIT_AXIS
    return work.queries.count * visits * (VISIT + dims * per_axis)


def _brute_cost(work: Workload, extra_survivors: float = 0) -> float:
    """Return the cost of brute force, if each query has that many survivors more than is usual."""
    if screen_choice.bytes_may_pay(work) and not extra_survivors:
        per_query = screen_choice.usual_byte_cost(work)
    else:
        per_query = screen_choice.float_cost(work, screen_choice.usual_survivors(work) + extra_survivors)
    return max(work.queries.count, PANEL_WIDTH) * per_query


def _extra_survivors(sampled: Workload, trial_queries: Points) -> float:
    """Estimate from the sample how many points, for each query, are too alike for a screen to rule out."""
    sweep = trial_sweep(screen_choice.float_screen(sampled), trial_queries, 1, sampled.limit)
    return SAMPLE_RATIO * max(sweep.measured / trial_queries.count - USUAL_SURVIVORS, 0)


def cost_for_tree_to_beat(work: Workload, at_hand: PointSet) -> float | None:
    """Return the cost of brute force, or None if a tree over a sample shows that the real one cannot beat it.

    The sample is drawn from the points `at_hand`, which stand for the workload's.
    """
    count, dims = work.points.count, work.points.dims
    building_cost = count * (BUILD_LEVEL * log(count + 1, 2) + BUILD_COORDINATE * dims)
    if _brute_cost(work) < building_cost:
        return None
    from knn_cli.search.tree.index import build_kd

    trial_queries = work.queries.sample(TRIAL_QUERIES)
    sample = at_hand.sample(count // SAMPLE_RATIO + 1)
    sampled = work.replace(points=sample, k=min(work.k // SAMPLE_RATIO + 1, sample.count), max_k=1)
    brute_cost = _brute_cost(work, _extra_survivors(sampled, trial_queries))
    tree_cost = MIN_GROWTH * _tree_cost(build_kd(sampled), trial_queries, sampled)
    return brute_cost if building_cost + tree_cost < brute_cost else None


def build_cheapest(work: Workload) -> Index:
    """Build the kd-tree or screened brute force, whichever is expected to finish first. Requires a norm."""
    if brute_cost := cost_for_tree_to_beat(work, work.points):
        from knn_cli.search.tree.index import build_kd

        tree = build_kd(work)
        if _tree_cost(tree, work.queries.sample(TRIAL_QUERIES), work) < brute_cost:  # building is paid for
            return tree
        del tree  # before the other index takes its memory
    return build_screened(work)
