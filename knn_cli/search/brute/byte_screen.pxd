from knn_cli.core.buffer cimport Buffer
from knn_cli.core.points cimport Points, PointSet
from knn_cli.search.kernels.vectors cimport ByteSums
from knn_cli.search.brute.principal_axes cimport Projection
from knn_cli.search.brute.screen cimport QueryBound, Screen

cdef extern from *:
    enum:
        VECTORS "(KNN_PANEL / KNN_WIDTH)"  # vectors in one word of a panel
        SUMS "(6 * KNN_PANEL / KNN_WIDTH)"  # vectors in a tile
        CHUNK "(KNN_SUM_BITS == 16 ? 128 : 1 << 17)"  # codes whose products go into the same sums

cdef enum:
    GROUP_ROWS = 48  # rows that are projected together

cdef struct Sums:
    ByteSums at[SUMS]

cdef struct Encoding:  # what the test needs of a point p besides its codes
    float step
    double squared_length  # |P|^2
    double radius  # r(p)

cdef class ByteScreen(Screen):
    cdef Projection projection  # None if the coordinates themselves are encoded
    cdef Buffer steps  # of each point
    cdef Py_ssize_t code_words, chunks  # in one point's codes
    cdef double norm_bound  # the projection's, or 1
    cdef double radius_per_length  # times |p|, covers the rounding to float32 and that of projecting

    cdef Buffer quantize_queries(self, Points queries, QueryBound* query_bounds)
    cdef encode_rows(self, PointSet points, Py_ssize_t start, Py_ssize_t end, Buffer out, QueryBound* query_bounds)
    cdef void store_point_terms(self, Encoding encoding, Py_ssize_t row) noexcept nogil
    cdef void store_query(self, Encoding encoding, unsigned char* codes, int* out, QueryBound* query_bound) noexcept nogil
    cdef void set_threshold(self, double kth_distance, QueryBound* query_bound, float* lane) noexcept nogil
    cdef bint filter_tile(self, float* panel, float* thresholds, int* rows, float* estimates, unsigned long long* passed) noexcept nogil
