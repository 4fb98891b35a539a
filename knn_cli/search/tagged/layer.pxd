cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.core.points cimport Points
from knn_cli.search.tagged.cohorts cimport Cohorts

@cython.final
cdef class Layer:
    cdef readonly Points points
    cdef readonly Cohorts cohorts
    # Text columns, each as its position among the tags' `pair_axes`.
    cdef readonly Buffer differing  # those in which every row that this layer supplies differs from the query
    cdef readonly Buffer later  # those after the last that a cohort shares
    cdef readonly Buffer unshared  # both of those together, ascending
    cdef readonly dict indexes  # of the cohorts that have one
    cdef Buffer block_starts  # for each cohort, its first position in `blocks`, or -1 if it has an index
    cdef Buffer blocks  # the other cohorts' points and tags, up to BLOCK at a time and axis by axis
