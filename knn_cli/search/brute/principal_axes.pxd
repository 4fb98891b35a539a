cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.search.kernels.vectors cimport Floats

cdef struct Products:
    Floats at[12]

@cython.final
cdef class PrincipalAxes:
    cdef readonly Py_ssize_t count, dims
    cdef readonly double norm_bound  # projecting multiplies no length by more
    cdef Buffer basis  # dims rows of `count`

    cdef void project(self, float* points, Py_ssize_t count, Py_ssize_t stride, float* out) noexcept nogil
    cdef void orthonormalize(self) noexcept nogil
