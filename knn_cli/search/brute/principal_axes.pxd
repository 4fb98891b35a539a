cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.search.kernels.vectors cimport Floats

cdef struct Products:  # six rows of two vectors
    Floats at[12]

@cython.final
cdef class Projection:
    cdef Buffer basis  # `dims` rows of `count` floats: each column is an axis
    cdef Py_ssize_t count, dims
    cdef double norm_bound  # projecting multiplies no length by more than this

    cdef void project(self, float* points, Py_ssize_t point_count, Py_ssize_t stride, float* out) noexcept nogil

@cython.final
cdef class PrincipalAxes:
    cdef Buffer basis  # as in Projection
    cdef Py_ssize_t count, dims
