cimport cython
from knn_cli.core.buffer cimport Buffer

@cython.final
cdef class LabelTable:
    cdef Buffer text, starts  # label i is text[starts[i] : starts[i + 1]]
    # A bucket holds a label's hash in its high 32 bits and the label's index plus one in the low ones, so that
    # a probe reads nothing else. It is 0 if it is empty, as at least half are.
    cdef Buffer buckets
    cdef int bucket_bits  # there are 2^bucket_bits buckets
    cdef readonly Py_ssize_t count

    cdef reserve(self, Py_ssize_t label_count, Py_ssize_t text_bytes)
    cdef bint has_capacity(self, Py_ssize_t label_count, Py_ssize_t text_bytes) noexcept nogil
    cdef unsigned int prefetch_token(self, unsigned char* token, Py_ssize_t length) noexcept nogil
    cdef int intern(self, unsigned char* token, Py_ssize_t length) noexcept nogil
    cdef int intern_hashed(self, unsigned char* token, Py_ssize_t length, unsigned int token_hash) noexcept nogil
