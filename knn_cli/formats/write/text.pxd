cdef enum:
    HEADING_BYTES = 64

cdef unsigned char* write_heading(unsigned char* out, Py_ssize_t count) noexcept nogil
