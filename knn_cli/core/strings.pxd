cimport cython
from knn_cli.core.buffer cimport Buffer

@cython.final
cdef class Strings:
    cdef Buffer text, edges
    cdef Py_ssize_t count

    cdef unsigned char* at(self, Py_ssize_t index) noexcept nogil
    cdef Py_ssize_t length(self, Py_ssize_t index) noexcept nogil
    cdef unsigned char* write(self, unsigned char* out, Py_ssize_t index) noexcept nogil
