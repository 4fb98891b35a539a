from knn_cli.core.neighbours cimport Neighbours

cdef struct TopK:
    double* distances  # of the candidates held, which are sorted only just after a compaction
    int* rows
    double* space  # working space for sorting; lists on one thread may share it
    Py_ssize_t k  # in a radius search, the number of the query's slots
    Py_ssize_t count  # candidates held
    Py_ssize_t surplus  # candidates beyond k that may wait for the next compaction
    Py_ssize_t compact_at  # the count at which `push` compacts the list
    # No pair after (kth_distance, kth_row) is among the k nearest. Until a compaction finds k candidates,
    # these are the limit and INT_MAX.
    double kth_distance
    int kth_row
    bint keeps_all  # whether this is a radius search; if it overflows, `kth_distance` becomes minus infinity

cdef Py_ssize_t capacity_for(Py_ssize_t k) noexcept nogil
cdef void start(TopK* top, Py_ssize_t k, double limit, bint eager) noexcept nogil
cdef void start_radius_search(TopK* top, Neighbours found, Py_ssize_t query, double limit) noexcept nogil
cdef void set_k(TopK* top, Py_ssize_t k) noexcept nogil
cdef void resume(TopK* top, Neighbours found, Py_ssize_t query) noexcept nogil
cdef void compact(TopK* top) noexcept nogil
cdef void push(TopK* top, double* distances, int* rows, unsigned int chosen) noexcept nogil
cdef void finish(TopK* top, Neighbours found, Py_ssize_t query) noexcept nogil
