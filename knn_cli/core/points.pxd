cimport cython
from knn_cli.core.buffer cimport Buffer

@cython.final
cdef class TagAxes:
    cdef readonly Py_ssize_t scope_axis  # the first tag's axis, and so the number of measured axes
    cdef readonly Buffer pair_axes  # for each text column, the first of its two measured axes
    cdef readonly Py_ssize_t subject_axis  # -1 if there is none

    cdef Py_ssize_t extra_differences(self, double* query, double* point) noexcept nogil

cdef class PointSet:
    cdef readonly Buffer values
    cdef readonly Py_ssize_t count, dims
    cdef readonly Py_ssize_t measured_dims  # the axes before any tags
    cdef readonly TagAxes tags  # None if every axis is measured

    cdef double* point(self, Py_ssize_t row, double* scratch) noexcept nogil

@cython.final
cdef class Points(PointSet):
    cdef bint is_released  # whether a conversion may overwrite `values`
