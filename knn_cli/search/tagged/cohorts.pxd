cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.core.points cimport Points
from knn_cli.search.kernels.duplicates cimport PointTable

@cython.final
cdef class Cohorts:
    cdef readonly Py_ssize_t count
    cdef readonly Buffer starts, rows  # cohort c is rows[starts[c] : starts[c + 1]], ascending
    cdef list axes  # of the tags that a cohort's rows share
    cdef PointTable table  # of those tags, with a row for each cohort
