cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.core.neighbours cimport Neighbours

@cython.final
cdef class Coordinates:
    cdef Buffer values, written, written_at
    cdef Py_ssize_t dims

    cdef Py_ssize_t room_for(self, Neighbours found) noexcept
    cdef unsigned char* write(self, unsigned char* out, Neighbours found, Py_ssize_t query, bint as_json) noexcept nogil
