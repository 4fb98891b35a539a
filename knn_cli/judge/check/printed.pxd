cimport cython

@cython.final
cdef class Printed:
    cdef bytes text
    cdef readonly Py_ssize_t position
    cdef readonly bint tidy

    cdef unsigned char* next_token(self) noexcept
    cdef Py_ssize_t token_length(self) noexcept
    cdef void advance(self, Py_ssize_t length, bint ends_line) noexcept
