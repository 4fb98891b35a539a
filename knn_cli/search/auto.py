"""Chooses between the kd-tree and brute force by trying a few queries.

How much a tree prunes depends on the data's intrinsic dimension, so it is measured: first on a tree
over a sample, which is cheap, and if that leaves hope, on the real one. The ball tree is never chosen:
on every shape measured it visits at least as many blocks as the kd-tree, and takes longer to build.
Costs are nanoseconds, fitted on the benchmark machine; only their ratios matter.
"""

from __future__ import annotations

from math import log

from knn_cli.core.buffer import Buffer
from knn_cli.search.brute.index import BruteIndex
from knn_cli.search.brute.screen import PANEL_WIDTH
from knn_cli.search.index import Workload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.points import Points
    from knn_cli.search.index import Index
    from knn_cli.search.tree.index import TreeIndex

PROBES = 24
SAMPLE_RATIO = 16
LEAST_GROWTH = 3  # of a search's work from the sample to the whole, where the choice is in doubt
NARROW_VECTOR_PENALTY = {64: 1.0, 16: 1.6, 12: 2.0}  # the screen loses more than the tree does


def _tree_cost(tree: TreeIndex, probes: Points, k: int, work: Workload) -> float:
    walk = tree.walk(probes, Buffer.repeat(k, probes.count), work.limit)
    steps = (walk.nodes_seen + walk.blocks_seen) / probes.count
    leaves_cache = steps * probes.dims > 20_000
    return float(work.queries.count * steps * (25 + probes.dims * (4 if leaves_cache else 2.2)))


def _brute_cost(work: Workload, unscreened: float = 0) -> float:
    """`unscreened` points for each query are too alike for float32 to rule out."""
    count, dims = work.points.count, work.points.dims
    per_pair = (0.06 + dims * (0.008 if work.settings.squared else 0.017)) * NARROW_VECTOR_PENALTY[
        PANEL_WIDTH
    ]
    survivors = min(1.5 * work.k * log(3 * count / work.k) + unscreened, count)
    lanes = max(work.queries.count, PANEL_WIDTH)
    return float(lanes * count * per_pair + work.queries.count * survivors * (20 + 0.4 * dims))


def build_forecast_winner(work: Workload) -> Index:
    count, dims = work.points.count, work.points.dims
    building = count * (1.5 * log(count + 1, 2) + 3 * dims)  # beyond what brute force needs
    if _brute_cost(work) < building:
        return BruteIndex(work)
    from knn_cli.search.tree.index import build_kd

    probes = work.queries.sample(PROBES)
    sample = work.points.sample(count // SAMPLE_RATIO + 1)
    trial = Workload(sample, work.queries, work.k // SAMPLE_RATIO + 1, work.limit, work.settings, work.pool)
    survivors = (
        BruteIndex(trial).sweep(probes, Buffer.repeat(1, probes.count), work.limit).measured / probes.count
    )
    brute = _brute_cost(work, SAMPLE_RATIO * max(survivors - 30, 0))
    if (
        building + LEAST_GROWTH * _tree_cost(build_kd(trial), probes, min(trial.k, sample.count), work)
        < brute
    ):
        tree = build_kd(work)
        if _tree_cost(tree, probes, work.k, work) < brute:
            return tree
        del tree  # before the other index takes its memory
    return BruteIndex(work)
