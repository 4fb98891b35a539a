cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.core.points cimport PointSet

@cython.final
cdef class BytePoints:
    cdef PointSet points
    cdef Buffer origin, codes  # a coordinate is about origin[axis] + code * step
    cdef Buffer radii  # for each point, its length from its grid point
    cdef Py_ssize_t stride  # bytes in a row of `codes`: the dimension, rounded up to whole cache lines
    cdef double step
    cdef double margin  # a length that covers the rounding of float64 across the whole grid
    cdef bint is_unit_grid  # whether the coordinates are integers and the step is 1

    cdef double lower_bound(self, Py_ssize_t row, BytePoints others, Py_ssize_t other_row, bint* is_exact) noexcept nogil
