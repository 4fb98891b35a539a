cimport cython
from knn_cli.core.buffer cimport Buffer

@cython.final
cdef class Spellings:
    cdef Buffer text, starts, slots
    cdef readonly Py_ssize_t count
    cdef int slot_bits

    cdef Py_ssize_t slot_of(self, unsigned char* token, Py_ssize_t length) noexcept nogil
    cdef int intern(self, unsigned char* token, Py_ssize_t length) except -2 nogil
    cdef int add(self, unsigned char* token, Py_ssize_t length) except -1
