cdef enum:  # what a token is, as bits
    INTEGER = 0  # an integer of up to 15 plain digits
    DECIMAL = 1  # any other number
    OUT_OF_RANGE = 2
    WORD = 4
    TOO_LONG = 8
    ENDS_LINE = 16
    NOT_A_NUMBER = OUT_OF_RANGE | WORD | TOO_LONG

cdef unsigned char read_token(unsigned char* token, Py_ssize_t length, double* value) noexcept nogil
cdef void read_numbers(unsigned char* text, int* edges, Py_ssize_t count, double* values, unsigned char* kinds) noexcept nogil
