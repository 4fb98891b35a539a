from knn_cli.core.buffer cimport Buffer
from knn_cli.core.metrics cimport Metric
from knn_cli.core.points cimport Points
from knn_cli.search.brute.byte_points cimport BytePoints

cdef extern from *:
    enum:
        PANEL "KNN_PANEL"  # queries screened together; set by the build for each instruction set
        TILE "(6 * KNN_PANEL)"

cdef enum:
    STRIP = 6  # points screened together

cdef struct Bearing:  # what the screen knows of a query besides its coarse coordinates
    double offset  # added to an estimate, gives a lower bound on the scaled reduced distance
    double error  # of the query's own rounding, in the form that the screen needs
    bint decides  # the bound is so tight that it names the whole number

cdef class Screen:
    cdef readonly Points points
    cdef readonly Metric metric
    cdef readonly double scale
    cdef readonly Py_ssize_t dims
    cdef readonly Py_ssize_t words  # of 32 bits, in a coarse query
    cdef bint is_rough  # so many pairs pass that a second test pays: in any order of summing, or on `second`
    cdef public BytePoints second
    cdef bint whole
    cdef int norm_fold  # of N; higher powers would overflow, and take the largest gap
    cdef Buffer centre, coarse, biases, weights
    cdef double slack, fine_slack, distance_scale

    cdef double coarsen(self, double* point, float* out) noexcept nogil
    cdef Buffer prepare(self, Points queries, Bearing* bearings)
    cdef void aim(self, double worst, Bearing* bearing, float* aims) noexcept nogil
    cdef bint sift(self, float* panel, float* aims, int* rows, float* estimates, unsigned long long* passed) noexcept nogil
