cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.core.metrics.metric cimport Metric
from knn_cli.core.points cimport Points, PointSet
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
        TILE "(6 * KNN_PANEL)"  # pairs screened together: STRIP * PANEL

cdef enum:
    STRIP = 6  # points screened together

cdef struct QueryBound:  # what a screen knows of a query besides its quantized coordinates
    double offset  # the query's own term in the test, which is moved from the estimate to the threshold
    double error  # how far quantizing may have moved the query, in the form that the screen needs
    double scale  # under DOT, takes a reduced distance into the units of the estimate
    # Whether the reduced distance is an integer less than a half above (estimate + offset) / distance_scale.
    bint gives_distance

@cython.final
cdef class Frame:
    cdef Py_ssize_t dims
    cdef Buffer centre
    cdef readonly double scale  # multiplies coordinates and lengths
    cdef Metric centre_metric  # measures N; under LP it is Chebyshev, as high powers would overflow
    cdef double centre_length  # Euclidean; only DOT needs it
    cdef double distance_scale  # multiplies the reduced distances of `centre_metric`

    cdef double to_float32(self, double* point, float* out) noexcept nogil
    cdef double to_direction(self, double* query, float* out, QueryBound* query_bound) noexcept nogil

cdef double product_threshold(double kth_distance, QueryBound* query_bound) noexcept nogil

cdef class Screen:
    cdef readonly PointSet points
    cdef readonly Metric metric
    cdef readonly Frame frame
    cdef readonly Py_ssize_t dims
    cdef readonly Py_ssize_t query_words  # 32-bit words in a quantized query
    cdef bint is_integer  # whether every coordinate is an integer, and so every reduced distance
    # Whether so many pairs pass that a second test pays, before they are measured. It uses `byte_points`,
    # or `loose_distance` if that is None.
    cdef bint needs_second_test
    cdef readonly BytePoints byte_points
    cdef Buffer quantized  # the points, row by row
    cdef Buffer biases  # each point's own term in its estimates; minus infinity if it must always pass
    cdef Buffer point_errors  # for each point, the term that a query's error coefficient multiplies
    cdef double slack  # covers the relative error of what is computed in float32
    cdef double float64_slack  # and of what is computed in float64

    cdef Buffer quantize_queries(self, Points queries, QueryBound* query_bounds)
    cdef void set_threshold(self, double kth_distance, QueryBound* query_bound, float* lane) noexcept nogil
    cdef bint filter_tile(self, float* panel, float* thresholds, int* rows, float* estimates, unsigned long long* passed) noexcept nogil
