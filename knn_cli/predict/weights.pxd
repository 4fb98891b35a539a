cimport cython
from knn_cli.core.metrics.metric cimport Metric

cdef enum:
    UNIFORM, INVERSE, GAUSSIAN

@cython.final
cdef class Weighting:
    cdef int kind
    cdef double offset, sigma
    cdef bint follows_k
    cdef Metric metric

    cdef double width(self, double farthest) noexcept nogil
    cdef double weight(self, double reduced, double nearest, double width) noexcept nogil
    cdef void fill(self, double* reduced, Py_ssize_t count, double nearest, double width, double* out) noexcept nogil
    cdef double unit(self, double nearest, double width) noexcept nogil
