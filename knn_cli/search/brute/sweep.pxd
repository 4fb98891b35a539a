cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.core.neighbours cimport Neighbours
from knn_cli.core.points cimport Points
from knn_cli.search.base.best cimport Best
from knn_cli.search.brute.screen cimport Bearing, Screen

cdef enum:
    SURVIVORS = 512  # pairs awaiting their true distance

@cython.final
cdef class Sweep:
    cdef Screen screen
    cdef Points queries
    cdef Neighbours found
    cdef Buffer coarse, bearing_bytes, panels, list_bytes, distances, rows, space
    cdef Best* lists
    cdef Bearing* bearings
    cdef bint ascending
    cdef readonly Py_ssize_t measured

    cdef void compare(self, int* rows, Py_ssize_t row_count, int* numbers, Py_ssize_t query_count) noexcept nogil
    cdef void pack(self, int* numbers, Py_ssize_t lanes, float* panel) noexcept nogil
    cdef void screen_tile(self, int* rows, Py_ssize_t row_count, int* numbers, Py_ssize_t lanes, float* panel) noexcept nogil
    cdef float threshold(self, Py_ssize_t number) noexcept nogil
    cdef void admit(self, Py_ssize_t number, double distance, int row, float* threshold) noexcept nogil
    cdef void measure(self, int* rows, int* lanes, Py_ssize_t count, int* numbers, float* thresholds) noexcept nogil
