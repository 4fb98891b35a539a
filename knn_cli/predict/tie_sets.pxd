cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.core.boundary_ties cimport BoundaryTies

cdef struct Sum:  # twice the precision, so that the order of ordinary terms cannot matter
    double rounded, lost

cdef void add(Sum* total, double term) noexcept nogil
cdef void add_each(Sum* totals, double* terms, Py_ssize_t count) noexcept nogil
cdef double mean_of(Sum* total, Py_ssize_t count) noexcept nogil

@cython.final
cdef class ClassCounts:
    cdef Buffer counts, present
    cdef Py_ssize_t size

    cdef void add(self, int voted, int count) noexcept nogil
    cdef void clear(self) noexcept nogil

@cython.final
cdef class GroupClasses:
    cdef Buffer row_classes, starts, classes, counts

    cdef void count_band(self, BoundaryTies cuts, Py_ssize_t query, ClassCounts out) noexcept nogil

@cython.final
cdef class GroupTargets:
    cdef Buffer row_targets, ascending, sum_bytes
    cdef Sum* sums

    cdef double band_mean(self, BoundaryTies cuts, Py_ssize_t query) noexcept nogil
