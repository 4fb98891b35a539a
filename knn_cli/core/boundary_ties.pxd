cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.core.neighbours cimport Neighbours

cdef enum:  # a neighbour's marks, as bits
    CERTAIN = 1  # no way of breaking ties drops it
    TIES_WITH_PREVIOUS = 2  # it ties with the neighbours just before it

cdef struct Boundary:  # one query's; without a tie set, only `certain_count` and `left_out` are not 0
    Py_ssize_t certain_count  # its neighbours that are marked CERTAIN
    Py_ssize_t start, end  # its tie set is the groups BoundaryTies.tied_groups[start:end]
    Py_ssize_t tied_rows  # the rows in those groups, not counting `left_out`
    # How many of those rows must be neighbours, and how many may be. They differ only under a radius.
    Py_ssize_t min_remaining_slots, max_remaining_slots
    double near, far  # bounds on the reduced distances of those rows
    int left_out  # the query's own row, if a self-search must leave it out of the tie set; otherwise -1

cdef struct TiedRun:  # consecutive neighbours of one query that tie
    Py_ssize_t start, end  # their ranks
    bint is_tie_set  # whether they stand for the query's whole tie set, which may have more rows

@cython.final
cdef class DuplicateGroups:
    cdef readonly Buffer starts, rows
    cdef readonly Py_ssize_t count

@cython.final
cdef class BoundaryTies:
    cdef readonly Neighbours found
    # For each slot of `found`: the neighbour's marks, and bounds on its reduced distance.
    cdef Buffer marks, nears, fars
    cdef Boundary* boundaries  # for each query
    cdef Buffer boundary_bytes  # owns that memory
    # These three are replaced at each step.
    cdef readonly Buffer ready  # the queries that the step completed
    cdef Buffer tied_groups  # their tie sets, as indices into `groups`
    cdef readonly DuplicateGroups groups  # empty in the first step, which has no tie set

    cdef bint run_across(self, Py_ssize_t query, Py_ssize_t k, TiedRun* run) noexcept nogil
