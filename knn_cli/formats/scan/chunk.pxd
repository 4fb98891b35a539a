cimport cython
from knn_cli.core.buffer cimport Buffer

@cython.final
cdef class Chunk:
    cdef Buffer text
    cdef Buffer edges  # token i is text[edges[2i] : edges[2i + 1]]
    cdef Buffer values  # each token's float64 value, if it is a number
    cdef Buffer kinds  # a byte for each token, of the bits in number_parser.pxd
    cdef readonly Py_ssize_t count  # of tokens
    cdef readonly Py_ssize_t line_ends  # how many the text holds
    cdef public Py_ssize_t position  # the next token to be read
    cdef public Py_ssize_t first_line  # the line on which the text starts; TokenStream sets it

    cdef void find_edges(self) noexcept nogil
    cdef void mark_line_ends(self) noexcept nogil

cdef unsigned long long mask_of(unsigned char* flags) noexcept nogil
