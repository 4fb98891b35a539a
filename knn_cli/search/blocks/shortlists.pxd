cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.search.exact.error_models cimport ErrorModel

cdef struct Shortlist:  # it ascends by (distance, row)
    double* distances  # owns the memory of `rows` too
    int* rows
    Py_ssize_t count

@cython.final
cdef class Shortlists:
    cdef Shortlist* lists  # for each query
    cdef Buffer list_bytes  # owns the memory of `lists`
    cdef readonly Py_ssize_t size, k
    cdef readonly double limit
    cdef readonly ErrorModel error_model
    cdef bint keeps_ties

    cdef Shortlist* list_of(self, Py_ssize_t query) except NULL
    cdef double reach(self, Py_ssize_t query, double kth_distance) noexcept nogil
    cdef double merge(self, Py_ssize_t query, Shortlist new, int first_row, Shortlist* out) noexcept nogil
    cdef int store(self, Py_ssize_t query, Shortlist source) except -1 nogil
