cdef enum:
    EUCLIDEAN, MANHATTAN, CHEBYSHEV

cdef enum:
    BLOCK = 32  # points whose distances are computed together
    FAN = 16  # children of a tree node

cdef void pair_distances(int metric, double** firsts, double** seconds, Py_ssize_t count, Py_ssize_t dims, double* out) noexcept nogil
cdef void distances_from(int metric, double* origin, double* points, int* rows, Py_ssize_t count, Py_ssize_t dims, double* out) noexcept nogil
cdef unsigned int block_distances(int metric, double* query, double* block, Py_ssize_t stride, Py_ssize_t dims, double worst, double* out) noexcept nogil
cdef void box_distances(int metric, double* query, double* boxes, Py_ssize_t dims, double* out) noexcept nogil
cdef void centre_distances(int metric, double* query, double* centres, Py_ssize_t dims, double* out) noexcept nogil
