cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.core.boundary_ties cimport BoundaryTies

cdef struct Sum:  # a compensated sum: it has twice the precision, so the order of ordinary terms cannot matter
    double rounded  # the plain float64 sum
    double lost  # what rounding has taken from that

cdef void add(Sum* total, double term) noexcept nogil
cdef void add_each(Sum* totals, double* terms, Py_ssize_t count) noexcept nogil
cdef double mean_of(Sum* total, Py_ssize_t count) noexcept nogil

@cython.final
cdef class ClassCounts:
    cdef Buffer counts, present
    cdef Py_ssize_t size

    cdef void add(self, int class_index, int count) noexcept nogil
    cdef void clear(self) noexcept nogil

@cython.final
cdef class GroupClasses:
    cdef Buffer row_classes, starts, classes, counts

    cdef void count_tie_set(self, BoundaryTies ties, Py_ssize_t query, ClassCounts out) noexcept nogil

@cython.final
cdef class GroupTargets:
    cdef Buffer row_targets, ascending
    cdef Sum* sums  # of each group's targets
    cdef Buffer sum_bytes  # owns that memory

    cdef double tie_set_mean(self, BoundaryTies ties, Py_ssize_t query) noexcept nogil
