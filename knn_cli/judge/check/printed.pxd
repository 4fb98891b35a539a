cimport cython

@cython.final
cdef class Printed:
    cdef bytes text  # normalised; like any bytes object, it is followed by a NUL
    cdef readonly Py_ssize_t position  # of the next token, or len(text) if there is none
    cdef readonly bint has_exact_whitespace  # whether all so far was single spaces and newlines, as knn prints them

    cdef unsigned char* next_token(self) noexcept
    cdef Py_ssize_t token_length(self) noexcept
    cdef void advance(self, Py_ssize_t length, bint ends_line) noexcept
