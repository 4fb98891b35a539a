from knn_cli.core.buffer cimport Buffer
from knn_cli.core.metrics.metric cimport Metric
from knn_cli.core.points cimport Points
from knn_cli.search.kernels.distances cimport FANOUT
from knn_cli.search.tree.partition cimport Partition

cdef enum:
    LEAF = -1

cdef struct Node:
    int size
    int edges[FANOUT + 1]  # child i holds the places from edges[i] to edges[i + 1]
    int children[FANOUT]  # a node's number, or LEAF
    int first_rows[FANOUT]  # the earliest input row in each child

cdef class Tree:
    cdef readonly Points points
    cdef readonly Metric metric
    cdef Partition partition
    cdef readonly Buffer rows, shapes
    cdef readonly Py_ssize_t node_count
    cdef Buffer node_bytes, blocks
    cdef Node* nodes
    cdef Py_ssize_t dims, shape_size

    cdef int add_node(self, Py_ssize_t start, Py_ssize_t end, int depth) except -1
    cdef void fill_child(self, int node, int slot) noexcept nogil
    cdef void pack_leaf(self, Py_ssize_t start, Py_ssize_t end) noexcept nogil
    cdef void enclose(self, int node, int slot) noexcept nogil
    cdef void lower_bounds(self, int node, double* query, double* out) noexcept nogil
