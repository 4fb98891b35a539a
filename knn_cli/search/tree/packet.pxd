cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.core.neighbours cimport Neighbours
from knn_cli.core.points cimport Points
from knn_cli.search.kernels.vectors cimport WIDTH, Floats
from knn_cli.search.tree.nodes cimport Tree

cdef enum:
    MOST_AXES = 12
    MOST_WANTED = 64
    CANDIDATES = 2048  # that one packet may meet; a key's low bits number them
    SIDES = MOST_AXES * 32  # a block's coordinates, or a node's box sides

cdef extern from *:
    enum:
        PACKET_AXES "(12 * KNN_WIDTH)"
        PACKET_KEYS "(65 * KNN_WIDTH)"

cdef struct Four:
    Floats at[4]

cdef struct Lanes:  # each array holds vectors, with one query a lane
    float queries[PACKET_AXES]  # less the centre
    int keys[PACKET_KEYS]  # ascending
    int ends_at[PACKET_KEYS]  # all ones at the rank of the last that the lane wants
    int offers[PACKET_KEYS]  # a block's distances, and then the keys of its candidates
    int bounds[WIDTH]  # every point that is not among a lane's wanted is at least this far, or unseen
    float pads[WIDTH]
    double away[WIDTH]  # lengths from the centre
    double centre[MOST_AXES]
    float lows[MOST_AXES]
    float highs[MOST_AXES]
    int fewest, most  # wanted by any lane

@cython.final
cdef class Packets:
    cdef Tree tree
    cdef Points queries
    cdef Neighbours found
    cdef double limit
    cdef Lanes* lanes
    cdef Buffer lane_bytes, candidate_rows, candidate_points
    cdef int candidates

    cdef unsigned int search(self, int* numbers, int count) noexcept nogil
    cdef void load(self, int* numbers, int count) noexcept nogil
    cdef void visit(self, int number) noexcept nogil
    cdef void scan(self, Py_ssize_t place, Py_ssize_t end) noexcept nogil
    cdef bint settle(self, int lane, int number) noexcept nogil
