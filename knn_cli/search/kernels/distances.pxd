from knn_cli.core.intrinsics cimport Wide
from knn_cli.core.metrics.metric cimport Metric
from knn_cli.core.points cimport Points

cdef enum:
    BLOCK = 32  # points whose distances are computed together
    FANOUT = 16  # the most children that a tree node has; their bounds are computed together

cdef double add_difference(Metric metric, double total, double difference) noexcept nogil
cdef Wide wide_distance(Metric metric, double* query, Points points, Py_ssize_t row) noexcept nogil
cdef double loose_distance(Metric metric, double* first, double* second, Py_ssize_t dims) noexcept nogil
cdef double rounding_bound(Py_ssize_t dims) noexcept nogil
cdef void pair_distances(Metric metric, double** firsts, double** seconds, Py_ssize_t count, Py_ssize_t dims, double* out) noexcept nogil
cdef void distances_from(Metric metric, double* origin, double* points, int* rows, Py_ssize_t count, Py_ssize_t dims, double* out) noexcept nogil
cdef void pack_blocks(Points points, int* rows, Py_ssize_t count, double* block) noexcept nogil
cdef unsigned int block_distances(Metric metric, double* query, double* block, Py_ssize_t stride, Py_ssize_t dims, double kth_distance, double* out) noexcept nogil
cdef void box_distances(Metric metric, double* query, double* boxes, Py_ssize_t dims, double* out) noexcept nogil
cdef void centre_distances(Metric metric, double* query, double* centres, Py_ssize_t dims, double* out) noexcept nogil
