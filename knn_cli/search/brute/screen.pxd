cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.core.points cimport Points

cdef extern from *:
    enum:
        PANEL "KNN_PANEL"  # queries screened together; set by the build for each instruction set
        TILE "(6 * KNN_PANEL)"

cdef enum:
    STRIP = 6  # points screened together

@cython.final
cdef class Screen:
    cdef readonly Points points
    cdef readonly int metric
    cdef readonly double slack, scale
    cdef Buffer centre, coarse, biases
    cdef double distance_scale
    cdef Py_ssize_t dims

    cdef void coarsen(self, double* values, Py_ssize_t count, float* out, float* biases) noexcept nogil
    cdef float threshold(self, double worst, float query_bias) noexcept nogil
    cdef bint sift(self, float* panel, float* thresholds, int* rows, unsigned long long* passed) noexcept nogil
