cdef enum:
    # Escaping text takes at most so many bytes for each of its own, and ESCAPING_EXTRA more.
    CSV_GROWTH = 2
    JSON_GROWTH = 6
    ESCAPING_EXTRA = 3

cdef unsigned char* write_csv_cell(unsigned char* out, unsigned char* text, Py_ssize_t length) noexcept nogil
cdef unsigned char* write_json_string(unsigned char* out, unsigned char* text, Py_ssize_t length) noexcept nogil
