cimport cython
from knn_cli.core.metrics.metric cimport Metric

cdef enum:
    UNIFORM, INVERSE, GAUSSIAN

@cython.final
cdef class Weighting:
    cdef int kind  # one of the three above
    cdef double offset, sigma
    cdef bint follows_k  # whether the width is the farthest neighbour's distance, so that weights change with k
    cdef Metric metric

    cdef double width(self, double farthest) noexcept nogil
    cdef double weight(self, double reduced, double nearest, double width) noexcept nogil
    cdef void fill(self, double* reduced, Py_ssize_t count, double nearest, double width, double* out) noexcept nogil
    cdef double display_scale(self, double nearest, double width) noexcept nogil
