cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.core.points cimport PointSet

@cython.final
cdef class PointTable:
    cdef PointSet points
    cdef Buffer scratch  # for two points, if they are not stored in float64
    cdef Buffer buckets  # each holds a distinct point's first row, or -1; at least half are empty
    cdef int bucket_bits  # there are 2^bucket_bits buckets
    cdef Buffer first_rows  # for each row, the first row that holds the same point
    cdef Buffer group_sizes  # at a first row, the size of its duplicate group; 0 at any other row
    cdef readonly Py_ssize_t max_duplicates  # the size of the largest group: 1 if all points differ

    cdef Py_ssize_t bucket_of(self, double* point) noexcept nogil
    cdef int find(self, double* point) noexcept nogil
