from knn_cli.core.buffer cimport Buffer
from knn_cli.core.points cimport Points
from knn_cli.search.kernels.vectors cimport Shorts
from knn_cli.search.brute.principal_axes cimport PrincipalAxes
from knn_cli.search.brute.screen cimport QueryBound, Screen

cdef extern from *:
    enum:
        VECTORS "(KNN_PANEL / KNN_WIDTH)"  # in a panel
        SUMS "(6 * KNN_PANEL / KNN_WIDTH)"

cdef enum:
    CHUNK = 128  # codes whose products are summed in 16 bits
    ROWS = 48  # projected together

cdef struct Sums:
    Shorts at[SUMS]

cdef struct Coded:
    float step
    double square  # of the coded point's length
    double radius

cdef class ByteScreen(Screen):
    cdef PrincipalAxes axes
    cdef Buffer steps
    cdef Py_ssize_t code_words, chunks
    cdef double norm_bound
    cdef double looseness  # times a point's length, covers the rounding to float32 and in projecting

    cdef Buffer prepare(self, Points queries, QueryBound* query_bounds)
    cdef code_rows(self, Points points, Py_ssize_t start, Py_ssize_t end, Buffer out, QueryBound* query_bounds)
    cdef void keep_query(self, Coded coded, unsigned char* codes, int* out, QueryBound* query_bound) noexcept nogil
    cdef void set_threshold(self, double kth_distance, QueryBound* query_bound, float* aims) noexcept nogil
    cdef bint filter_tile(self, float* panel, float* aims, int* rows, float* estimates, unsigned long long* passed) noexcept nogil
