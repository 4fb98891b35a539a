from knn_cli.core.buffer cimport Buffer
from knn_cli.core.points cimport Points

cdef class Partition:
    cdef readonly Points points
    cdef readonly Buffer rows
    cdef readonly Py_ssize_t leaf_size
    cdef Buffer depths, spare

    cdef Py_ssize_t split(self, Py_ssize_t start, Py_ssize_t end, int depth) noexcept nogil
    cdef Py_ssize_t divide(self, Py_ssize_t start, Py_ssize_t end, int depth) noexcept nogil
    cdef void divide_fully(self, Py_ssize_t start, Py_ssize_t end, int depth) noexcept nogil
    cdef Py_ssize_t middle(self, Py_ssize_t start, Py_ssize_t end, int depth) noexcept nogil
