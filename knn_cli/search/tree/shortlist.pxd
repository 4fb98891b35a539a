cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.core.metrics cimport Metric
from knn_cli.core.points cimport Points
from knn_cli.search.base.best cimport Best

@cython.final
cdef class Shortlist:
    cdef Points points
    cdef Buffer block, rows
    cdef double* anchor
    cdef double radius
    cdef Metric metric

    cdef void fill(self, double* anchor, Best* nearest) noexcept nogil
    cdef double cover(self, double* query) noexcept nogil
    cdef void offer_to(self, Best* best, double* query) noexcept nogil
