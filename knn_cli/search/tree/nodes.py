"""The layout that the kd-tree and the ball tree share. They differ in the shape around each child.

Several levels of halving are gathered into one node of up to FAN children, so that one vector
operation bounds them all (the wide nodes of ray tracers' bounding volume hierarchies).
"""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    bint,
    cast,
    declare,
    int as int32,
    nogil,
    p_double,
    pointer,
    sizeof,
    void,
)
from cython.cimports.knn_cli.core.buffer import AHEAD, Buffer
from cython.cimports.knn_cli.core.intrinsics import prefetch
from cython.cimports.knn_cli.core.metrics.metric import Metric
from cython.cimports.knn_cli.search.kernels.distances import BLOCK, FANOUT
from cython.cimports.knn_cli.search.tree.nodes import LEAF, Node
from cython.cimports.knn_cli.search.tree.partition import Partition

from knn_cli.core.pool import Pool

# Children are up to this many times smaller than their parent. Uneven halving then nearly fills FAN.
LEVEL_RATIO = declare(Size, 10)
SMALLEST_PARALLEL_TREE = 50_000  # coordinates


class Tree:
    def __init__(self, partition: Partition, metric: Metric, shape_values: Size) -> None:
        """`shape_values` numbers describe one child's shape."""
        self.partition = partition
        self.points = partition.points
        self.rows = partition.rows
        self.dims = self.points.dims
        self.metric = metric
        self.node_count = 0
        self.node_bytes = Buffer(b"B")
        self.shape_size = shape_values * FANOUT

    def build(self, pool: Pool) -> None:
        self.partition.run(pool)
        self.add_node(0, self.points.count, 1)
        self.partition = None  # type: ignore[assignment]  # its working space is no longer needed
        self.shapes = Buffer.zeros(b"d", self.node_count * self.shape_size)
        # The points in tree order; each leaf in blocks of up to BLOCK points, axis by axis.
        self.blocks = Buffer(b"d", self.points.values.size)
        if self.blocks.size < SMALLEST_PARALLEL_TREE:
            self._fill_root(0, self.nodes[0].size)
        else:
            pool.over_range(self._fill_root, self.nodes[0].size, 1)

    def enclose(self, node: int32, slot: int32) -> void:
        """Records the shape around that child, whose own children have theirs already."""

    def lower_bounds(self, node: int32, query: p_double, out: p_double) -> void:
        """For each child, a reduced distance that none of its points' computed distances is below."""

    def add_node(self, start: Size, end: Size, depth: int32) -> int32:
        partition = self.partition
        largest_child = partition.leaf_size
        while largest_child * LEVEL_RATIO < end - start:
            largest_child *= LEVEL_RATIO
        node = declare(Node)
        depths = declare("int[FANOUT]")
        node.size, node.edges[0], node.edges[1], depths[0] = 1, start, end, depth
        while node.size < FANOUT:
            widest = 0
            for slot in range(1, node.size):
                if node.edges[slot + 1] - node.edges[slot] > node.edges[widest + 1] - node.edges[widest]:
                    widest = slot
            if node.edges[widest + 1] - node.edges[widest] <= largest_child:
                break
            middle = partition.middle(node.edges[widest], node.edges[widest + 1], depths[widest])
            depths[widest] += 1
            for slot in range(node.size, widest, -1):
                node.edges[slot + 1], depths[slot] = node.edges[slot], depths[slot - 1]
            node.edges[widest + 1] = middle
            node.size += 1

        number = self.node_count
        self.node_count += 1
        self.node_bytes.resize(self.node_count * sizeof(Node))
        for slot in range(node.size):
            start, end = node.edges[slot], node.edges[slot + 1]
            is_leaf: bint = end - start <= partition.leaf_size
            node.children[slot] = LEAF if is_leaf else self.add_node(start, end, depths[slot])
        self.nodes: pointer[Node] = cast(pointer[Node], self.node_bytes.chars)
        self.nodes[number] = node
        return number

    def _fill_root(self, first_slot: int32, end_slot: int32) -> None:
        with nogil:
            for slot in range(first_slot, end_slot):
                self.fill_child(0, slot)

    def fill_child(self, node: int32, slot: int32) -> void:
        parent = self.nodes + node
        child = parent.children[slot]
        first_row = self.rows.ints[parent.edges[slot]]
        if child == LEAF:
            self.pack_leaf(parent.edges[slot], parent.edges[slot + 1])
        else:
            for inner in range(self.nodes[child].size):
                self.fill_child(child, inner)
                first_row = min(first_row, self.nodes[child].first_rows[inner])
        parent.first_rows[slot] = first_row
        self.enclose(node, slot)

    def pack_leaf(self, start: Size, end: Size) -> void:
        dims, values, rows = self.dims, self.points.values.doubles, self.rows.ints
        while start < end:
            width = min(end - start, BLOCK)
            block = self.blocks.doubles + start * dims
            for lane in range(width):
                prefetch(values + rows[start + lane + AHEAD] * dims)
                point = values + rows[start + lane] * dims
                for axis in range(dims):
                    block[axis * width + lane] = point[axis]
            start += width

    def inner_children(self, node: int32) -> list[int]:
        if not 0 <= node < self.node_count:
            raise IndexError(f"node {node} of {self.node_count}")
        children = self.nodes[node].children
        return [children[slot] for slot in range(self.nodes[node].size) if children[slot] != LEAF]
