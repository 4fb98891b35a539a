cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.core.points cimport Points
from knn_cli.search.kernels.top_k cimport TopK
from knn_cli.search.brute.byte_points cimport BytePoints
from knn_cli.search.brute.query_lists cimport QueryLists
from knn_cli.search.brute.screen cimport QueryBound, Screen

cdef enum:
    MAX_SURVIVORS = 512  # pairs that may wait for their true distances
    MEASURED_TOGETHER = 8  # so few points, once widened to float64, stay in the first-level cache

@cython.final
cdef class Sweep:
    cdef Screen screen
    cdef Points queries
    cdef QueryLists lists
    cdef TopK* tops  # those of `lists`
    cdef Buffer quantized  # the queries, one after another
    cdef Buffer panels  # working space: the quantized queries of the comparison in hand, packed
    cdef QueryBound* query_bounds
    cdef Buffer query_bound_bytes  # owns the memory of `query_bounds`
    cdef BytePoints byte_queries  # the queries on the grid of the screen's `byte_points`, or None
    cdef bint rows_ascend
    cdef int next_row  # if rows ascend, the panel in hand has met the last of those before it
    cdef double min_distance  # the lowest that the metric can give
    cdef Buffer scratch  # for MEASURED_TOGETHER points
    # How many pairs passed the screen, had the second test, had a true distance, and entered a list.
    cdef readonly Py_ssize_t survivors, tested_again, measured, admitted

    cdef void compare(self, int* rows, Py_ssize_t row_count, int* query_indexes, Py_ssize_t query_count) noexcept nogil
    cdef void pack_panel(self, int* lane_queries, Py_ssize_t lanes, float* panel) noexcept nogil
    cdef void screen_slab(self, int* rows, Py_ssize_t row_count, int* lane_queries, Py_ssize_t lanes, float* panel) noexcept nogil
    cdef void prefetch_row(self, Py_ssize_t row) noexcept nogil
    cdef void set_threshold(self, Py_ssize_t query, float* lane) noexcept nogil
    cdef Py_ssize_t test_in_bytes(self, int* rows, int* lanes, Py_ssize_t count, int* lane_queries, float* thresholds) noexcept nogil
    cdef void admit(self, Py_ssize_t query, double distance, int row, float* lane) noexcept nogil
    cdef void measure(self, int* rows, int* lanes, Py_ssize_t count, int* lane_queries, float* thresholds) noexcept nogil
