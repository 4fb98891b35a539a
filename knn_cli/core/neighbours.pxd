cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.core.metrics.metric cimport Metric

@cython.final
cdef class Neighbours:
    cdef readonly Py_ssize_t size  # the number of queries
    cdef readonly Py_ssize_t max_k  # the most slots that one query has
    cdef readonly Buffer starts, counts, rows, distances
    cdef readonly Metric metric

    cdef Py_ssize_t leave_out(self, Py_ssize_t query, int row, Py_ssize_t k) noexcept nogil
