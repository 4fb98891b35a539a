"""The kd-tree and the ball tree as indexes, with the choice of their leaf sizes and of packets."""

from __future__ import annotations

from knn_cli.core.buffer import Buffer
from knn_cli.core.neighbours import Neighbours
from knn_cli.search.index import Index
from knn_cli.search.kernels.top_k import radius_search_slots
from knn_cli.search.tree.kd import SPLIT_RULES, KdTree, MidpointPartition
from knn_cli.search.tree.nodes import NodeLayout
from knn_cli.search.tree.packet import packets_serve
from knn_cli.search.tree.tree_search import TreeSearch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from knn_cli.core.points import Points
    from knn_cli.search.index import Workload
    from knn_cli.search.tree.nodes import Tree

QUERY_GROUP = 8  # a batch's queries are ordered by partitioning them down to leaves of this size
CACHED_BATCH = 1 << 15  # queries whose coordinates and neighbours still fit the cache
# Packets need this many queries, and at most so many points for each: in few dimensions, and in more.
MIN_PACKET_QUERIES = 64
FEW_DIMENSIONS = 8
POINTS_PER_QUERY_IN_FEW, POINTS_PER_QUERY_IN_MORE = 8, 1


def packets_pay(work: Workload) -> bool:
    """Return whether packets can serve the workload, and its queries are dense enough to share leaves."""
    per_query = POINTS_PER_QUERY_IN_FEW if work.points.dims <= FEW_DIMENSIONS else POINTS_PER_QUERY_IN_MORE
    are_dense = work.queries.count >= max(work.points.count / per_query, MIN_PACKET_QUERIES)
    return are_dense and packets_serve(work.metric.norm, work.points.dims, work.max_k)


def leaf_size_for(work: Workload) -> int:
    """Return the leaf size for a tree that is searched one query at a time.

    Larger leaves pay where each search visits many of them, or where building is most of the job.
    """
    points_per_query = work.points.count / max(work.queries.count, 1)
    if points_per_query > 1000:
        return 512
    if work.points.dims > 6 or work.k > 100 or points_per_query > 50:
        return 128
    return 64


def packet_leaf_size_for(work: Workload) -> int:
    """Return the leaf size for a tree that is searched in packets."""
    return 32 if work.points.dims <= 3 and work.queries.count > 4 * work.points.count else 64


class TreeIndex(Index):
    """An index that searches a tree. `in_packets` lets it use packets, and requires a kd-tree."""

    def __init__(self, name: str, tree: Tree, *, in_packets: bool = False) -> None:
        self.name = name
        self.tree = tree
        self.in_packets = in_packets
        if in_packets:  # the more queries a batch has, the closer together those of a packet lie
            self.largest_batch = max(tree.points.count, CACHED_BATCH)
            self.batches_per_thread = 1
            self.values_per_point = 5
        else:  # larger batches spill from the cache, which pays only if the tree does too
            self.largest_batch = max(tree.points.count // 4, CACHED_BATCH)

    def search(self, queries: Points, k_per_query: Buffer, limit: float) -> Neighbours:
        """Return each query's k smallest (distance, row) pairs, in order, leaving out any beyond `limit`."""
        metric = self.tree.metric
        in_packets = self.in_packets and packets_serve(metric.norm, queries.dims, k_per_query.largest())
        order = self._order(queries)
        found = Neighbours(k_per_query, metric)
        TreeSearch(self.tree, found).find_nearest(queries, order, limit, in_packets=in_packets)
        return found

    def radius_search(self, queries: Points, limits: Buffer, capacity: int) -> Neighbours:
        """Return all points within each query's own limit, or a count of -1 for `capacity` or more."""
        order = self._order(queries)
        found = Neighbours(radius_search_slots(queries.count, capacity), self.tree.metric)
        TreeSearch(self.tree, found).radius_search(queries, order, limits)
        return found

    def count_visits(self, queries: Points, k_per_query: Buffer, limit: float) -> int:
        """Search without packets, and return how many nodes and blocks were visited in all."""
        search = TreeSearch(self.tree, Neighbours(k_per_query, self.tree.metric))
        search.find_nearest(queries, self._order(queries), limit, in_packets=False)
        return search.visits

    def _order(self, queries: Points) -> Buffer:
        """Return the queries' indexes, ordered so that nearby queries follow each other.

        Each then finds its nodes in the cache and its branches predicted.
        """
        if queries.count <= 4 * QUERY_GROUP or self.tree.node_count == 1:
            return Buffer.arange(queries.count)
        groups = MidpointPartition(queries, QUERY_GROUP)
        groups.run()
        return groups.rows


def build_kd(work: Workload) -> TreeIndex:
    """Build a kd-tree by the rule of --split, with leaves that suit the way it will be searched."""
    in_packets = packets_pay(work)
    leaf_size = packet_leaf_size_for(work) if in_packets else leaf_size_for(work)
    layout = NodeLayout(SPLIT_RULES[work.options.split](work.points.held(), leaf_size), work.pool)
    return TreeIndex("kd", KdTree(layout, work.metric, work.pool), in_packets=in_packets)


def build_ball(work: Workload) -> TreeIndex:
    """Build a ball tree, which is always searched one query at a time."""
    from knn_cli.search.tree.ball import BallPartition, BallTree

    layout = NodeLayout(BallPartition(work.points.held(), leaf_size_for(work)), work.pool)
    return TreeIndex("ball", BallTree(layout, work.metric, work.pool))
