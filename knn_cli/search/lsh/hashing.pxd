cimport cython
from knn_cli.core.buffer cimport Buffer

cdef enum:
    HASHES = 16  # the most hashes that a table combines
    TABLE_GROUP = 4  # tables whose projections are computed together
    GROUP_LANES = HASHES * TABLE_GROUP  # directions in such a group
    BOUNDARIES = 2 * HASHES  # of a bucket: two for each hash

@cython.final
cdef class Hasher:
    cdef readonly int hash_count, probe_count
    cdef float per_width  # 1 / width
    cdef Buffer offsets, multipliers, probes

    cdef unsigned int key(self, int table, float* projection) noexcept nogil
    cdef void probe_keys(self, int table, float* projection, unsigned int* out) noexcept nogil

cdef void project(float* point, Py_ssize_t dims, float* directions, float* out) noexcept nogil
