"""The kd-tree and the ball tree as indexes."""

from __future__ import annotations

from knn_cli.core.buffer import Buffer
from knn_cli.search.index import Index
from knn_cli.search.tree.kd import SPLIT_RULES, KdTree, MidpointPartition
from knn_cli.search.tree.packet import packets_serve
from knn_cli.search.tree.tree_search import TreeSearch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.neighbours import Neighbours
    from knn_cli.core.points import Points
    from knn_cli.search.index import Workload
    from knn_cli.search.tree.nodes import Tree

QUERY_GROUP = 8
CACHED_BATCH = 1 << 15  # queries whose coordinates and neighbours still fit the cache
# Packets pay where a query's nearest fellows share its leaves.
FEW_DIMENSIONS, POINTS_PER_QUERY_IN_FEW, POINTS_PER_QUERY_IN_MORE, FEWEST_QUERIES = 8, 8, 1, 64


def packets_pay(work: Workload) -> bool:
    per_query = POINTS_PER_QUERY_IN_FEW if work.points.dims <= FEW_DIMENSIONS else POINTS_PER_QUERY_IN_MORE
    crowded = work.queries.count >= max(work.points.count / per_query, FEWEST_QUERIES)
    return crowded and packets_serve(work.metric.norm, work.points.dims, work.max_k)


def leaf_size_for(work: Workload) -> int:
    """Larger leaves pay where searches visit many, or where building is most of the job."""
    points_per_query = work.points.count / max(work.queries.count, 1)
    if points_per_query > 1000:
        return 512
    if work.points.dims > 6 or work.k > 100 or points_per_query > 50:
        return 128
    return 64


class TreeIndex(Index):
    def __init__(self, name: str, tree: Tree, in_packets: bool = False) -> None:
        self.name = name
        self.in_packets = in_packets
        self.tree = tree
        # Larger batches spill from the cache, which pays only if the tree does too.
        self.largest_batch = max(tree.points.count // 4, CACHED_BATCH)
        if in_packets:  # the more queries a batch has, the closer those of a packet lie
            self.largest_batch = max(tree.points.count, CACHED_BATCH)
            self.batches_per_thread, self.values_per_point = 1, 5

    def search(self, queries: Points, k_per_query: Buffer, limit: float) -> Neighbours:
        in_packets = self.in_packets and packets_serve(
            self.tree.metric.norm, queries.dims, k_per_query.largest()
        )
        return TreeSearch(self.tree).find_nearest(
            queries, self._order(queries), k_per_query, limit, in_packets
        )

    def radius_search(self, queries: Points, limits: Buffer, room: int) -> Neighbours:
        return TreeSearch(self.tree).radius_search(queries, self._order(queries), limits, room)

    def visits(self, queries: Points, k_per_query: Buffer, limit: float) -> int:
        """The nodes and blocks that such a search visits, one query at a time."""
        walk = TreeSearch(self.tree)
        walk.find_nearest(queries, self._order(queries), k_per_query, limit, False)
        return walk.visits

    def _order(self, queries: Points) -> Buffer:
        """Nearby queries in a row find their nodes in the cache and their branches predicted."""
        if queries.count <= 4 * QUERY_GROUP or self.tree.node_count == 1:
            return Buffer.arange(queries.count)
        groups = MidpointPartition(queries, QUERY_GROUP)
        groups.run()
        return groups.rows


def build_kd(work: Workload) -> TreeIndex:
    in_packets = packets_pay(work)
    leaf_size = leaf_size_for(work)
    if in_packets:
        leaf_size = 32 if work.points.dims <= 3 and work.queries.count > 4 * work.points.count else 64
    tree = KdTree(SPLIT_RULES[work.options.split](work.points, leaf_size), work.metric)
    tree.build(work.pool)
    return TreeIndex("kd", tree, in_packets)


def build_ball(work: Workload) -> TreeIndex:
    from knn_cli.search.tree.ball import BallPartition, BallTree

    tree = BallTree(BallPartition(work.points, leaf_size_for(work)), work.metric)
    tree.build(work.pool)
    return TreeIndex("ball", tree)
