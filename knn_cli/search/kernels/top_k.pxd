from knn_cli.core.neighbours cimport Neighbours

cdef struct TopK:
    double* distances
    int* rows
    double* space  # for sorting; lists on one thread may share it
    Py_ssize_t wanted, count
    Py_ssize_t surplus  # candidates beyond the wanted that may wait before the list is tidied
    Py_ssize_t compact_at
    # Nothing beyond (worst, worst_row) can be among the wanted.
    double kth_distance
    int kth_row
    bint keeps_all  # keeps all within the limit, unsorted; if they overflow, `kth_distance` is minus infinity

cdef Py_ssize_t capacity_for(Py_ssize_t wanted) noexcept nogil
cdef void start(TopK* top, Py_ssize_t wanted, double limit, bint eager) noexcept nogil
cdef void start_radius_search(TopK* top, Neighbours found, Py_ssize_t query, double limit) noexcept nogil
cdef void compact(TopK* top) noexcept nogil
cdef void push(TopK* top, double* distances, int* rows, unsigned int chosen) noexcept nogil
cdef void finish(TopK* top, Neighbours found, Py_ssize_t query) noexcept nogil
