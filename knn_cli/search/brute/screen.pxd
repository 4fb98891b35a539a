from knn_cli.core.buffer cimport Buffer
from knn_cli.core.metrics.metric cimport Metric
from knn_cli.core.points cimport Points
from knn_cli.search.brute.byte_points cimport BytePoints

cdef extern from *:
    """
    #if defined(__AVX512F__)
    #define KNN_PANEL 64
    #elif defined(__AVX2__)
    #define KNN_PANEL 16
    #else
    #define KNN_PANEL 12
    #endif
    """
    enum:
        PANEL "KNN_PANEL"  # queries screened together
        TILE "(6 * KNN_PANEL)"

cdef enum:
    STRIP = 6  # points screened together

cdef struct QueryBound:  # what the screen knows of a query besides its coarse coordinates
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
    cdef bint is_integer
    cdef Metric centre_metric  # measures N; under LP it is Chebyshev, as high powers would overflow
    cdef Buffer centre, quantized, biases, weights
    cdef double slack, fine_slack, distance_scale

    cdef double to_float32(self, double* point, float* out) noexcept nogil
    cdef Buffer prepare(self, Points queries, QueryBound* query_bounds)
    cdef void set_threshold(self, double kth_distance, QueryBound* query_bound, float* aims) noexcept nogil
    cdef bint filter_tile(self, float* panel, float* aims, int* rows, float* estimates, unsigned long long* passed) noexcept nogil
