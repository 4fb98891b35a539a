cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.core.neighbours cimport Neighbours
from knn_cli.core.strings cimport Strings

cdef enum:
    SHORT_TEXT = 16  # text up to this length is copied in one step, along with what follows it

cdef struct Step:  # a stretch of fixed text, and the Field that follows it, or NULL after the last
    unsigned char* text
    Py_ssize_t length
    void* field

@cython.final
cdef class Draft:
    cdef Buffer text
    cdef unsigned char* end  # of the memory that `text` has reserved
    cdef Py_ssize_t query  # within the result
    cdef Py_ssize_t slot  # of the neighbour, in `neighbours`
    cdef Buffer scratch  # working space of 8-byte items for the fields
    # The result's attributes, with their C types. Those that it lacks are None.
    cdef Py_ssize_t first_query
    cdef Neighbours neighbours
    cdef Buffer predictions, ties, ranks, vote_starts, vote_counts, vote_classes, vote_weights

    cdef inline unsigned char* reserve(self, unsigned char* out, Py_ssize_t size) except NULL nogil
    cdef unsigned char* grow(self, unsigned char* out, Py_ssize_t size) except NULL nogil
    cdef inline unsigned char* put(self, unsigned char* out, unsigned char* text, Py_ssize_t length) except NULL nogil
    cdef inline unsigned char* put_string(self, unsigned char* out, Strings strings, Py_ssize_t index) except NULL nogil

cdef class Field:
    cdef unsigned char* write(self, Draft draft, unsigned char* out) except NULL nogil

cdef class Sequence(Field):
    cdef readonly tuple parts
    cdef Strings texts  # the fixed text that the steps point into
    cdef Buffer steps  # an array of Step
    cdef Py_ssize_t step_count
    @cython.final
    cdef inline unsigned char* write_parts(self, Draft draft, unsigned char* out) except NULL nogil
    cdef unsigned char* write(self, Draft draft, unsigned char* out) except NULL nogil

cdef class EachNeighbour(Sequence):
    cdef Strings separator
    cdef unsigned char* write(self, Draft draft, unsigned char* out) except NULL nogil

cdef class RowName(Field):
    cdef Buffer source_rows  # None if no row was dropped
    cdef Strings names  # by source row; None if rows go by their numbers
    @cython.final
    cdef inline Py_ssize_t source_row(self, Py_ssize_t row) noexcept nogil
    @cython.final
    cdef inline unsigned char* write_row(self, Draft draft, unsigned char* out, Py_ssize_t row) except NULL nogil

cdef class QueryName(RowName):
    cdef unsigned char* write(self, Draft draft, unsigned char* out) except NULL nogil

cdef class NeighbourName(RowName):
    @cython.final
    cdef inline void prefetch_names(self, Py_ssize_t soon, Py_ssize_t later) noexcept nogil
    cdef unsigned char* write(self, Draft draft, unsigned char* out) except NULL nogil

cdef class NeighbourCount(Field):
    cdef unsigned char* write(self, Draft draft, unsigned char* out) except NULL nogil

cdef class Rank(Field):
    cdef unsigned char* write(self, Draft draft, unsigned char* out) except NULL nogil

cdef class Distance(Field):
    cdef unsigned char* write(self, Draft draft, unsigned char* out) except NULL nogil

cdef class Coordinates(Field):
    cdef Buffer values, separator
    cdef Buffer spelling_text, spelling_starts  # None if all coordinates are small integers
    cdef Py_ssize_t dims
    cdef unsigned char* write(self, Draft draft, unsigned char* out) except NULL nogil

cdef class PredictedLabel(Field):
    cdef Strings names, none
    cdef unsigned char* write(self, Draft draft, unsigned char* out) except NULL nogil

cdef class PredictedMean(Field):
    cdef Strings none
    cdef unsigned char* write(self, Draft draft, unsigned char* out) except NULL nogil

cdef class HasTie(Field):
    cdef Strings words
    cdef unsigned char* write(self, Draft draft, unsigned char* out) except NULL nogil

cdef class VoteWeights(Field):
    cdef Strings names
    cdef unsigned char* write(self, Draft draft, unsigned char* out) except NULL nogil

cdef class VoteShares(Field):
    cdef Py_ssize_t class_count
    cdef unsigned char* write(self, Draft draft, unsigned char* out) except NULL nogil
