cimport cython
from knn_cli.core.buffer cimport Buffer

@cython.final
cdef class Chunk:
    cdef Buffer text, edges, values, kinds
    cdef readonly Py_ssize_t count, line_ends
    cdef public Py_ssize_t position, first_line

    cdef void find_edges(self) noexcept nogil
    cdef void mark_line_ends(self) noexcept nogil
