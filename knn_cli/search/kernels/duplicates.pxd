cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.core.points cimport Points

@cython.final
cdef class PointTable:
    cdef Points points
    cdef Buffer slots, firsts, sizes
    cdef int slot_bits
    cdef readonly Py_ssize_t max_duplicates

    cdef Py_ssize_t slot_of(self, double* point) noexcept nogil
    cdef int find(self, double* point) noexcept nogil
