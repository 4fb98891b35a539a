cimport cython
from knn_cli.core.buffer cimport Buffer

cdef struct Cell:
    Py_ssize_t start, end  # of its content, without quotes or blanks
    bint quoted, ends_row

cdef enum:  # what a cell shows about the decimal mark, as bits
    POINT = 1  # decimals are marked with a point
    COMMA = 2  # or with a comma
    POINT_OR_THOUSANDS = 4  # the point could be either, as in 1.020
    COMMA_OR_THOUSANDS = 8  # as in 1,020
    NO_NUMBER = 16  # the cell is a word

@cython.final
cdef class Splitter:
    cdef readonly bytes data  # keeps `text` alive
    cdef unsigned char* text
    cdef Py_ssize_t size
    cdef unsigned char separator

    cdef bint is_blank(self, unsigned char byte) noexcept nogil
    cdef Py_ssize_t cell(self, Py_ssize_t at, Cell* out) noexcept nogil
    cdef Py_ssize_t line_end(self, Py_ssize_t at) noexcept nogil
    cdef bint has_quote(self, Py_ssize_t start, Py_ssize_t end) noexcept nogil
    cdef Py_ssize_t copy(self, Cell* cell, unsigned char* out, bint keeps_lines) noexcept nogil

cdef int read_cell(unsigned char* text, Py_ssize_t length, unsigned char mark, double* value) noexcept nogil
