cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.core.neighbours cimport Neighbours

cdef enum:  # a slot's marks, as bits
    SURE = 1  # no way of breaking ties drops this neighbour
    JOINED = 2  # it ties with the one before

cdef struct Boundary:
    Py_ssize_t sure  # neighbours so marked
    Py_ssize_t start, end  # the band's place in `BoundaryTies.band`
    Py_ssize_t rows  # in the band
    Py_ssize_t least_seats, most_seats  # places that go to the band; they differ only at the radius
    double near, far  # bounds on the band's reduced distances
    int left_out  # a row of the band that does not count, or -1

cdef struct TiedRun:
    Py_ssize_t start, end  # the ranks that tie across a cut
    bint in_band  # the band stands for all from `start` on

@cython.final
cdef class DuplicateGroups:
    cdef readonly Buffer starts, rows
    cdef readonly Py_ssize_t count

@cython.final
cdef class BoundaryTies:
    cdef readonly Neighbours found
    cdef readonly Buffer ready
    cdef readonly DuplicateGroups groups
    cdef Buffer marks, nears, fars, band, cut_bytes
    cdef Boundary* cuts

    cdef bint run_across(self, Py_ssize_t query, Py_ssize_t k, TiedRun* run) noexcept nogil
