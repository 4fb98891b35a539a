cdef enum:
    NUMBER_BYTES = 32  # enough for any number written here; write_canonical needs the token's length too

cdef unsigned char* write_integer(unsigned char* out, long long value) noexcept nogil
cdef unsigned char* write_integers(unsigned char* out, double* values, Py_ssize_t count, unsigned char* separator, Py_ssize_t length) noexcept nogil
cdef unsigned char* write_canonical(unsigned char* out, unsigned char* token) noexcept nogil
cdef unsigned char* write_shortest(unsigned char* out, double value) except NULL nogil
