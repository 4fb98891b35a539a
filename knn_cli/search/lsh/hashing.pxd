cimport cython
from knn_cli.core.buffer cimport Buffer

cdef enum:
    HASHES = 16  # the most that a table combines
    TABLE_GROUP = 4  # tables whose projections are computed together
    GROUP_LANES = HASHES * TABLE_GROUP
    BOUNDARIES = 2 * HASHES

@cython.final
cdef class Hasher:
    cdef readonly int hash_count, probe_count
    cdef float per_width
    cdef Buffer offsets, multipliers, probes

    cdef unsigned int key(self, int table, float* projection) noexcept nogil
    cdef void probe_keys(self, int table, float* projection, unsigned int* out) noexcept nogil

cdef void project(float* point, Py_ssize_t dims, float* directions, float* out) noexcept nogil
