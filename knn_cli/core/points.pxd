cimport cython
from knn_cli.core.buffer cimport Buffer

@cython.final
cdef class Points:
    cdef readonly Buffer values
    cdef readonly Py_ssize_t count, dims
    cdef bint is_released  # whether a conversion may overwrite `values`
