cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.core.boundary_ties cimport BoundaryTies
from knn_cli.predict.weights cimport Weighting

cdef enum:  # the two scenarios
    WITHOUT_TIE_SET  # only the certain neighbours vote
    WITH_TIE_SET  # at least one row of the tie set votes too

@cython.final
cdef class VoterBounds:
    cdef Weighting weighting
    # The rest describes the query and scenario in hand.
    cdef Py_ssize_t certain_count
    cdef Buffer rows, lows, highs  # each certain neighbour, with its lowest and its highest weight
    cdef Py_ssize_t min_tied, max_tied  # how many rows of the tie set vote
    cdef double tied_low, tied_high  # the lowest and the highest weight of each of those
    cdef double nearest  # an upper bound on the nearest voter's reduced distance; weights are relative to it
    cdef double min_width, max_width  # of Gaussian weights
    cdef double tolerance  # the relative rounding error of a weight in a sum

    cdef bint load(self, BoundaryTies ties, Py_ssize_t query, int scenario) noexcept nogil
    cdef double lowest_weight(self, double far) noexcept nogil
    cdef double highest_weight(self, double near) noexcept nogil
