from knn_cli.core.intrinsics cimport Wide
from knn_cli.core.metrics.metric cimport Metric
from knn_cli.core.points cimport Points, PointSet

cdef struct Interval:  # a reduced distance and its bounds
    # The lower bound, the distance as knn ranks it, and the upper bound, as integers that order as the
    # distances do. They come from a float64's bits, or for large integers the exact distance.
    Wide low, key, high
    double near, far  # the two bounds as float64 numbers

cdef class ErrorModel:
    cdef PointSet points
    cdef Points queries
    cdef Metric metric
    cdef Interval radius  # infinite if there is none
    cdef bint radius_is_firm  # see `RadiusBounds`
    cdef bint depends_on_row  # whether two points at the same float64 distance can have different intervals

    cdef double query_error(self, Py_ssize_t query) noexcept nogil
    cdef double tie_limit(self, double error, double reduced) noexcept nogil
    cdef bint rough_interval(self, double error, double reduced, Interval* out) noexcept nogil
    cdef void interval(self, Py_ssize_t query, double error, Py_ssize_t row, double reduced, Interval* out) noexcept nogil
