cimport cython
from knn_cli.core.buffer cimport Buffer

@cython.final
cdef class LabelTable:
    cdef Buffer text, starts, codes, slots
    cdef readonly Py_ssize_t count
    cdef int slot_bits

    cdef make_room(self, Py_ssize_t labels, Py_ssize_t text_bytes)
    cdef bint has_room(self, Py_ssize_t length) noexcept nogil
    cdef int intern(self, unsigned char* token, Py_ssize_t length) noexcept nogil
