cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.core.neighbours cimport Neighbours
from knn_cli.core.points cimport Points
from knn_cli.search.kernels.vectors cimport WIDTH, Floats
from knn_cli.search.tree.nodes cimport Tree

cdef enum:
    MAX_AXES = 12
    MAX_K = 64
    MAX_CANDIDATES = 2048  # that one packet may meet; a power of two, as a key's low bits index them
    SIDES = MAX_AXES * 32  # floats enough for a block's coordinates, or for the sides of a node's boxes

cdef extern from *:  # WIDTH is known only to the C compiler, so these lengths are spelled in C
    enum:
        PACKET_AXES "(12 * KNN_WIDTH)"  # MAX_AXES vectors
        PACKET_KEYS "(65 * KNN_WIDTH)"  # MAX_K + 1 vectors

cdef struct FourVectors:
    Floats at[4]

cdef struct Lanes:  # the packet in hand
    # These hold vectors, with one query in each lane.
    float queries[PACKET_AXES]  # for each axis, the queries' coordinates from the centre
    int keys[PACKET_KEYS]  # for each rank, the keys; they ascend within a lane
    int kth_masks[PACKET_KEYS]  # for each rank, all ones in the lanes whose k-th key is at that rank
    int incoming[PACKET_KEYS]  # a block's distances, and then the keys of its candidates
    int bounds[WIDTH]  # float32 bits; every point seen or skipped, but for the winners, is at least this far
    float pads[WIDTH]  # reduced distances that a lane searches beyond its stretched k-th key
    double from_centre[WIDTH]  # the queries' lengths from the centre
    # These describe the packet as a whole.
    double centre[MAX_AXES]  # the middle lane's query
    float lows[MAX_AXES]  # the box around the queries, from the centre
    float highs[MAX_AXES]
    int min_k, max_k

@cython.final
cdef class PacketSearch:
    cdef Tree tree
    cdef Points queries
    cdef Neighbours found
    cdef double limit
    # Scratch state for the packet in hand.
    cdef Lanes* lanes
    cdef Buffer lane_bytes  # owns the memory of `lanes`
    cdef Buffer candidate_rows, candidate_points  # by candidate index; the points are float64
    cdef int candidate_count

    cdef Py_ssize_t overflows  # how many packets have met too many candidates, and were given up

    cdef unsigned int search(self, int* query_indexes, int count) noexcept nogil
    cdef void load(self, int* query_indexes, int count) noexcept nogil
    cdef void visit(self, int node_index) noexcept nogil
    cdef void scan(self, Py_ssize_t position, Py_ssize_t end) noexcept nogil
    cdef bint write_lane(self, int lane, int query) noexcept nogil
