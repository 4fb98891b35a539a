cimport cython
from knn_cli.core.buffer cimport Buffer
from knn_cli.core.strings cimport Strings
from knn_cli.formats.table.cells cimport Cell, Splitter
from knn_cli.formats.write.fields cimport Draft, Field

cdef class JoinedCells(Field):
    cdef Splitter splitter
    cdef Buffer row_starts  # by source row
    cdef Buffer source_rows  # None if no row was dropped
    cdef Py_ssize_t row_count
    cdef Buffer is_copied  # a byte for each column, up to the last that is copied
    cdef bint of_neighbours
    @cython.final
    cdef inline Py_ssize_t* start_of(self, Py_ssize_t row) noexcept nogil
    @cython.final
    cdef inline Py_ssize_t row_in(self, Draft draft, Py_ssize_t slot) noexcept nogil
    @cython.final
    cdef unsigned char* write_cell(self, Draft draft, unsigned char* out, Cell* cell, bint as_json) except NULL nogil

cdef class CsvCells(JoinedCells):
    cdef Buffer byte_kinds  # the bits SPECIAL and NOT_NUMERIC, for each value of a byte
    cdef unsigned char* write(self, Draft draft, unsigned char* out) except NULL nogil

cdef class JsonMembers(JoinedCells):
    cdef Strings openings
    cdef unsigned char* write(self, Draft draft, unsigned char* out) except NULL nogil
