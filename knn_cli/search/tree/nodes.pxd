from knn_cli.core.buffer cimport Buffer
from knn_cli.core.metrics.metric cimport Metric
from knn_cli.core.points cimport Points
from knn_cli.search.kernels.distances cimport FANOUT
from knn_cli.search.tree.partition cimport Partition

cdef enum:
    LEAF = -1

cdef struct Node:
    int size  # how many children it has
    int edges[FANOUT + 1]  # child i holds the positions from edges[i] up to edges[i + 1]
    int children[FANOUT]  # each child's node index, or LEAF
    int first_rows[FANOUT]  # the smallest row in each child, by which a search can skip later ties

cdef class NodeLayout:
    cdef readonly Points points
    cdef Buffer rows  # in tree order
    cdef Buffer node_bytes  # an array of Node
    cdef Py_ssize_t node_count

    cdef int add_node(self, Partition partition, Py_ssize_t start, Py_ssize_t end, int depth) except -1

cdef class Tree:
    cdef readonly Points points
    cdef readonly Metric metric
    cdef readonly Buffer rows  # the row at each position
    cdef readonly Buffer shapes  # for each node, its children's shapes, with one child in each lane
    cdef readonly Py_ssize_t node_count
    cdef Buffer node_bytes  # owns the memory of `nodes`
    cdef Buffer blocks  # the points in tree order; the block that starts at a position is at position * dims
    cdef Node* nodes
    cdef Py_ssize_t dims
    cdef Py_ssize_t shape_stride  # the doubles that one node takes in `shapes`

    cdef void fill_child(self, int node, int child) noexcept nogil
    cdef void enclose(self, int node, int child) noexcept nogil
    cdef void lower_bounds(self, int node, double* query, double* out) noexcept nogil
