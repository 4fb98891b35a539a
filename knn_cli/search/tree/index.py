"""The kd-tree and the ball tree as indexes."""

from __future__ import annotations

from knn_cli.core.buffer import Buffer
from knn_cli.search.index import Index
from knn_cli.search.tree.kd import SPLIT_RULES, KdTree, MidpointPartition
from knn_cli.search.tree.walk import Walk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.neighbours import Neighbours
    from knn_cli.core.points import Points
    from knn_cli.search.index import Workload
    from knn_cli.search.tree.nodes import Tree

QUERY_GROUP = 16


def leaf_size_for(work: Workload) -> int:
    """Larger leaves pay where searches visit many, or where building is most of the job."""
    points_per_query = work.points.count / max(work.queries.count, 1)
    if points_per_query > 1000:
        return 512
    if work.points.dims > 6 or work.k > 100 or points_per_query > 50:
        return 128
    return 32 if work.points.dims <= 2 and work.k <= 20 and points_per_query < 1 else 64


class TreeIndex(Index):
    def __init__(self, name: str, tree: Tree) -> None:
        self.name = name
        self.tree = tree
        # Larger batches spill from the cache, which pays only if the tree does too.
        self.largest_batch = max(tree.points.count // 4, 1 << 15)

    def walk(self, queries: Points, wanted: Buffer, limit: float) -> Walk:
        if queries.count > 4 * QUERY_GROUP and self.tree.node_count > 1:
            # Nearby queries in a row find their nodes in the cache and their branches predicted.
            groups = MidpointPartition(queries, QUERY_GROUP)
            groups.run()
            order = groups.rows
        else:
            order = Buffer.counting(queries.count)
        return Walk(self.tree, queries, order, wanted, limit)

    def search(self, queries: Points, wanted: Buffer, limit: float) -> Neighbours:
        return self.walk(queries, wanted, limit).found


def build_kd(work: Workload) -> TreeIndex:
    partition = SPLIT_RULES[work.settings.split](work.points, leaf_size_for(work))
    return TreeIndex("kd", KdTree(partition, work.settings.metric_code, work.pool))


def build_ball(work: Workload) -> TreeIndex:
    from knn_cli.search.tree.ball import BallPartition, BallTree

    partition = BallPartition(work.points, leaf_size_for(work))
    return TreeIndex("ball", BallTree(partition, work.settings.metric_code, work.pool))
