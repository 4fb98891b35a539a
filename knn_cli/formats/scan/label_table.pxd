cimport cython
from knn_cli.core.buffer cimport Buffer

@cython.final
cdef class LabelTable:
    cdef Buffer text, starts  # label i is text[starts[i] : starts[i + 1]]
    cdef Buffer hashes  # of each label; its size is the number of labels that memory is reserved for
    cdef Buffer buckets  # a label's index, or -1; at most half are in use
    cdef int bucket_bits  # there are 2^bucket_bits buckets
    cdef readonly Py_ssize_t count

    cdef reserve(self, Py_ssize_t label_count, Py_ssize_t text_bytes)
    cdef bint has_capacity(self, Py_ssize_t length) noexcept nogil
    cdef int intern(self, unsigned char* token, Py_ssize_t length) noexcept nogil
