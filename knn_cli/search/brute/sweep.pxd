cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.core.neighbours cimport Neighbours
from knn_cli.core.points cimport Points
from knn_cli.search.base.best cimport Best
from knn_cli.search.brute.screen cimport Screen

cdef enum:
    SURVIVORS = 512  # pairs awaiting their true distance; above TILE

@cython.final
cdef class Sweep:
    cdef Screen screen
    cdef Points queries
    cdef Neighbours found
    cdef Buffer coarse, biases, panels, list_bytes, distances, rows, space
    cdef Best* lists
    cdef bint revisits
    cdef readonly Py_ssize_t measured

    cdef void compare(self, int* rows, Py_ssize_t row_count, int* numbers, Py_ssize_t query_count) noexcept nogil
    cdef void pack(self, int* numbers, Py_ssize_t lanes, float* panel) noexcept nogil
    cdef void screen_tile(self, int* rows, Py_ssize_t row_count, int* numbers, Py_ssize_t lanes, float* panel) noexcept nogil
    cdef void measure(self, int* rows, int* lanes, Py_ssize_t count, int* numbers, float* thresholds) noexcept nogil
