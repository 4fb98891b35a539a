cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.core.points cimport Points

@cython.final
cdef class BytePoints:
    cdef Points points
    cdef Buffer origin, codes, radii
    cdef Py_ssize_t stride  # of the codes: even
    cdef double step, margin
    cdef bint counts_units  # a step is the unit of whole numbers

    cdef double lower_bound(self, Py_ssize_t row, BytePoints others, Py_ssize_t other, bint* exact) noexcept nogil
