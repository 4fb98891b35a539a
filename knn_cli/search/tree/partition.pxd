from knn_cli.core.buffer cimport Buffer
from knn_cli.core.points cimport Points

cdef class Partition:
    cdef readonly Points points
    cdef readonly Buffer rows  # every row once, with each part's rows together
    cdef readonly Py_ssize_t leaf_size  # the most rows that a leaf may have
    cdef Buffer depths  # at i, the depth of the part that was divided between positions i - 1 and i, or 0
    cdef Buffer scratch_rows  # working space for `split`, with an item for each position

    cdef Py_ssize_t split(self, Py_ssize_t start, Py_ssize_t end, int depth) noexcept nogil
    cdef Py_ssize_t divide(self, Py_ssize_t start, Py_ssize_t end, int depth) noexcept nogil
    cdef void divide_fully(self, Py_ssize_t start, Py_ssize_t end, int depth) noexcept nogil
    cdef Py_ssize_t middle(self, Py_ssize_t start, Py_ssize_t end, int depth) noexcept nogil
