"""The structure that the kd-tree and the ball tree share. They differ in the shape around each child.

Several levels of halving are merged into one node of up to FANOUT children, so that one vector operation
bounds them all, as in the wide nodes of ray tracers' bounding volume hierarchies.

Here a `node` is an index into the array of nodes, where the root is 0. A `child` counts from 0 within its
parent, and a `position` is an index into `rows`, which lists the rows in tree order.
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
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.metrics.metric import Metric
from cython.cimports.knn_cli.search.kernels.distances import FANOUT, pack_blocks
from cython.cimports.knn_cli.search.tree.nodes import LEAF, Node
from cython.cimports.knn_cli.search.tree.partition import Partition

from knn_cli.core.pool import Pool

# A node's children are up to this many times smaller than it is. Uneven halving then nearly fills FANOUT.
LEVEL_RATIO = declare(Size, 10)
MIN_PARALLEL_COORDINATES = 50_000  # a tree with fewer is filled sooner than a thread wakes


class NodeLayout:
    """The nodes of a tree, without their shapes. Making one runs the partition, and groups its parts.

    It keeps no reference to the partition, whose working space can so be freed before the Tree is allocated.
    """

    def __init__(self, partition: Partition, pool: Pool) -> None:
        partition.run(pool)
        self.points = partition.points
        self.rows = partition.rows
        self.node_count = 0
        self.node_bytes = Buffer(b"B")
        self.add_node(partition, 0, self.points.count, 1)

    def add_node(self, partition: Partition, start: Size, end: Size, depth: int32) -> int32:
        """Append the node for that part and the nodes below it, and return its index.

        The node starts with the part as its only child. Its largest child is then replaced by that child's
        two halves, until all the children are small enough or there are FANOUT of them.
        """
        max_child_size = partition.leaf_size
        while max_child_size * LEVEL_RATIO < end - start:
            max_child_size *= LEVEL_RATIO
        node = declare(Node)
        depths = declare("int[FANOUT]")  # of the children, as parts
        node.size = 1
        node.edges[0], node.edges[1] = start, end
        depths[0] = depth
        while node.size < FANOUT:
            largest = 0
            for child in range(1, node.size):
                if node.edges[child + 1] - node.edges[child] > node.edges[largest + 1] - node.edges[largest]:
                    largest = child
            if node.edges[largest + 1] - node.edges[largest] <= max_child_size:
                break
            middle = partition.middle(node.edges[largest], node.edges[largest + 1], depths[largest])
            depths[largest] += 1
            for child in range(node.size, largest, -1):
                node.edges[child + 1], depths[child] = node.edges[child], depths[child - 1]
            node.edges[largest + 1] = middle
            node.size += 1

        index = self.node_count
        self.node_count += 1
        self.node_bytes.resize(self.node_count * sizeof(Node))
        for child in range(node.size):
            start, end = node.edges[child], node.edges[child + 1]
            is_leaf: bint = end - start <= partition.leaf_size
            node.children[child] = LEAF if is_leaf else self.add_node(partition, start, end, depths[child])
        cast(pointer[Node], self.node_bytes.chars)[index] = node  # only now, as growing moves the buffer
        return index


class Tree:
    """A layout's nodes, with a shape around each child and a copy of the points in tree order.

    A subclass defines the shape, which takes `values_per_shape` doubles, in `enclose` and `lower_bounds`.
    This constructor calls `enclose`, so the subclass must first set up whatever that needs.
    """

    def __init__(self, layout: NodeLayout, metric: Metric, values_per_shape: Size, pool: Pool) -> None:
        self.points = layout.points
        self.dims = layout.points.dims
        self.metric = metric
        self.rows = layout.rows
        self.node_count = layout.node_count
        self.node_bytes = layout.node_bytes
        self.nodes: pointer[Node] = cast(pointer[Node], self.node_bytes.chars)
        self.shape_stride = values_per_shape * FANOUT
        self.shapes = Buffer.zeros(b"d", self.node_count * self.shape_stride)
        self.blocks = Buffer(b"d", self.points.values.size)
        if self.blocks.size < MIN_PARALLEL_COORDINATES:
            self._fill_root(0, self.nodes[0].size)
        else:
            pool.over_range(self._fill_root, self.nodes[0].size, 1)

    def enclose(self, node: int32, child: int32) -> void:
        """Store the shape around that child, whose own blocks and children are already filled in.

        Threads call this at the same time, each under a different child of the root.
        """

    def lower_bounds(self, node: int32, query: p_double, out: p_double) -> void:
        """Write for each child a lower bound on the computed reduced distances from the query to its points.

        `out` has FANOUT items, of which those beyond the node's children mean nothing.
        """

    def _fill_root(self, first_child: int32, end_child: int32) -> None:
        with nogil:
            for child in range(first_child, end_child):
                self.fill_child(0, child)

    def fill_child(self, node: int32, child: int32) -> void:
        """Fill in the blocks, the first row and the shape of that child, and of everything below it."""
        parent = self.nodes + node
        child_node = parent.children[child]
        first_row = self.rows.ints[parent.edges[child]]  # a leaf's rows ascend
        if child_node == LEAF:
            start, end = parent.edges[child], parent.edges[child + 1]
            pack_blocks(
                self.points, self.rows.ints + start, end - start, self.blocks.doubles + start * self.dims
            )
        else:
            for grandchild in range(self.nodes[child_node].size):
                self.fill_child(child_node, grandchild)
                first_row = min(first_row, self.nodes[child_node].first_rows[grandchild])
        parent.first_rows[child] = first_row
        self.enclose(node, child)

    def inner_children(self, node: int32) -> list[int]:
        """Return the node indexes of those of the node's children that are not leaves."""
        if not 0 <= node < self.node_count:
            raise IndexError(f"node {node} of {self.node_count}")
        children = self.nodes[node].children
        return [children[child] for child in range(self.nodes[node].size) if children[child] != LEAF]
