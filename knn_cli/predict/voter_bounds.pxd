cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.core.boundary_ties cimport BoundaryTies
from knn_cli.predict.weights cimport Weighting

cdef enum:
    WITHOUT_BAND, WITH_BAND

@cython.final
cdef class VoterBounds:
    cdef Weighting weighting
    cdef Buffer rows, lows, highs
    cdef Py_ssize_t sure, least, most
    cdef double band_low, band_high, nearest, narrow, wide, tolerance

    cdef bint arrange(self, BoundaryTies cuts, Py_ssize_t query, int scenario) noexcept nogil
    cdef double lightest(self, double far) noexcept nogil
    cdef double heaviest(self, double near) noexcept nogil
