cimport cython
from knn_cli.core.buffer cimport Buffer

cdef class PointSet:
    cdef readonly Buffer values
    cdef readonly Py_ssize_t count, dims

    cdef double* point(self, Py_ssize_t row, double* scratch) noexcept nogil

@cython.final
cdef class Points(PointSet):
    cdef bint is_released  # whether a conversion may overwrite `values`
