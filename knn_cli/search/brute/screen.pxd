cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.core.metrics cimport Metric
from knn_cli.core.points cimport Points

cdef extern from *:
    enum:
        PANEL "KNN_PANEL"  # queries screened together; set by the build for each instruction set
        TILE "(6 * KNN_PANEL)"

cdef enum:
    STRIP = 6  # points screened together

cdef struct Bearing:  # what the screen knows of a query besides its coarse coordinates
    double offset  # added to an estimate, gives a lower bound on the scaled reduced distance
    float factor  # of a point's weight in the error
    bint decides  # that bound is so tight that it names the whole number

@cython.final
cdef class Screen:
    cdef readonly Points points
    cdef readonly Metric metric
    cdef readonly double scale
    cdef bint whole
    cdef Buffer centre, lows, highs, coarse, biases, weights
    cdef double slack, fine_slack, distance_scale, largest_norm
    cdef Py_ssize_t dims

    cdef double coarsen(self, double* point, float* out) noexcept nogil
    cdef void prepare_query(self, double* query, double* spare, float* out, Bearing* bearing) noexcept nogil
    cdef float threshold(self, double worst, Bearing* bearing) noexcept nogil
    cdef bint sift(self, float* panel, float* thresholds, float* factors, int* rows, float* estimates, unsigned long long* passed) noexcept nogil
