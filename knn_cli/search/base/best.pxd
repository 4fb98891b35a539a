from knn_cli.core.neighbours cimport Neighbours

cdef struct Best:
    double* distances
    int* rows
    double* space  # for sorting; lists on one thread may share it
    Py_ssize_t wanted, count
    Py_ssize_t surplus  # candidates beyond the wanted that may wait before the list is tidied
    Py_ssize_t tidy_at
    # Nothing beyond (worst, worst_row) can be among the wanted.
    double worst
    int worst_row
    bint gathers  # keeps all within the limit, unsorted; if they overflow, `worst` is minus infinity

cdef Py_ssize_t capacity_for(Py_ssize_t wanted) noexcept nogil
cdef void start(Best* best, Py_ssize_t wanted, double limit, bint eager) noexcept nogil
cdef void start_gathering(Best* best, Neighbours found, Py_ssize_t query, double limit) noexcept nogil
cdef void tidy(Best* best) noexcept nogil
cdef void offer(Best* best, double* distances, int* rows, unsigned int chosen) noexcept nogil
cdef void finish(Best* best, Neighbours found, Py_ssize_t query) noexcept nogil
