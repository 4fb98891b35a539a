from knn_cli.core.buffer cimport Buffer
from knn_cli.core.points cimport Points
from knn_cli.search.base.vectors cimport Shorts
from knn_cli.search.brute.axes cimport Axes
from knn_cli.search.brute.screen cimport Bearing, Screen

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
    cdef Axes axes
    cdef Buffer steps
    cdef Py_ssize_t code_words, chunks
    cdef double stretch
    cdef double looseness  # times a point's length, covers the rounding to float32 and in projecting

    cdef Buffer prepare(self, Points queries, Bearing* bearings)
    cdef code_rows(self, Points points, Py_ssize_t start, Py_ssize_t end, Buffer out, Bearing* bearings)
    cdef void keep_query(self, Coded coded, unsigned char* codes, int* out, Bearing* bearing) noexcept nogil
    cdef void aim(self, double worst, Bearing* bearing, float* aims) noexcept nogil
    cdef bint sift(self, float* panel, float* aims, int* rows, float* estimates, unsigned long long* passed) noexcept nogil
