cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.search.base.vectors cimport Floats

cdef struct Products:
    Floats at[12]

@cython.final
cdef class Axes:
    cdef readonly Py_ssize_t count, dims
    cdef readonly double stretch  # projecting multiplies no length by more
    cdef Buffer basis  # dims rows of `count`

    cdef void project(self, float* points, Py_ssize_t count, Py_ssize_t stride, float* out) noexcept nogil
    cdef void straighten(self) noexcept nogil
