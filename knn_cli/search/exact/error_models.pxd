from knn_cli.core.intrinsics cimport Wide
from knn_cli.core.metrics.metric cimport Metric
from knn_cli.core.points cimport Points

cdef struct Interval:
    # A reduced distance as knn ranks it, between its bounds. These order as the distances do.
    Wide low, key, high
    double near, far  # the bounds as numbers

cdef class ErrorModel:
    cdef Points points, queries
    cdef Metric metric
    cdef Interval radius
    cdef bint firm_radius
    cdef bint by_row  # a span depends on the point, not on its distance alone

    cdef double error(self, Py_ssize_t query) noexcept nogil
    cdef double reach(self, double error, double reduced) noexcept nogil
    cdef bint rough_span(self, double error, double reduced, Interval* out) noexcept nogil
    cdef void span(self, Py_ssize_t query, double error, Py_ssize_t row, double reduced, Interval* out) noexcept nogil
