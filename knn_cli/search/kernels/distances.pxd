from knn_cli.core.intrinsics cimport Wide

cdef enum:
    BLOCK = 32  # points whose distances are computed together
    FAN = 16  # children of a tree node

cdef double fold_gap(int fold, double total, double gap) noexcept nogil
cdef Wide wide_distance(int fold, double* first, double* second, Py_ssize_t dims) noexcept nogil
cdef double loose_distance(int fold, double* first, double* second, Py_ssize_t dims) noexcept nogil
cdef double rounding_bound(Py_ssize_t dims) noexcept nogil
cdef void pair_distances(int fold, double** firsts, double** seconds, Py_ssize_t count, Py_ssize_t dims, double* out) noexcept nogil
cdef void distances_from(int fold, double* origin, double* points, int* rows, Py_ssize_t count, Py_ssize_t dims, double* out) noexcept nogil
cdef unsigned int block_distances(int fold, double* query, double* block, Py_ssize_t stride, Py_ssize_t dims, double kth_distance, double* out) noexcept nogil
cdef void box_distances(int fold, double* query, double* boxes, Py_ssize_t dims, double* out) noexcept nogil
cdef void centre_distances(int fold, double* query, double* centres, Py_ssize_t dims, double* out) noexcept nogil
