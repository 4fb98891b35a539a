cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.core.neighbours cimport Neighbours
from knn_cli.core.points cimport Points
from knn_cli.search.kernels.top_k cimport TopK
from knn_cli.search.brute.byte_points cimport BytePoints
from knn_cli.search.brute.screen cimport QueryBound, Screen

cdef enum:
    SURVIVORS = 512  # pairs awaiting their true distance

@cython.final
cdef class Sweep:
    cdef Screen screen
    cdef Points queries
    cdef Neighbours found
    cdef BytePoints byte_queries  # for the screen's second test
    cdef Buffer quantized, query_bound_bytes, panels, list_bytes, distances, rows, space
    cdef TopK* lists
    cdef QueryBound* query_bounds
    cdef bint ascending
    cdef readonly Py_ssize_t tested, measured  # pairs, by the second test and in float64

    cdef void compare(self, int* rows, Py_ssize_t row_count, int* numbers, Py_ssize_t query_count) noexcept nogil
    cdef void pack(self, int* numbers, Py_ssize_t lanes, float* panel) noexcept nogil
    cdef void screen_tile(self, int* rows, Py_ssize_t row_count, int* numbers, Py_ssize_t lanes, float* panel) noexcept nogil
    cdef void fetch(self, Py_ssize_t row) noexcept nogil
    cdef void set_threshold(self, Py_ssize_t number, float* aims) noexcept nogil
    cdef Py_ssize_t test_again(self, int* rows, int* lanes, Py_ssize_t count, int* numbers, float* aims) noexcept nogil
    cdef void admit(self, Py_ssize_t number, double distance, int row, float* aims) noexcept nogil
    cdef void measure(self, int* rows, int* lanes, Py_ssize_t count, int* numbers, float* aims) noexcept nogil
