cdef enum:  # a token's kind, as bits
    INTEGER = 0  # an integer of up to 15 plain digits
    DECIMAL = 1  # any other number
    OUT_OF_RANGE = 2  # a number whose magnitude is outside the limits
    WORD = 4  # not spelled as a number
    TOO_LONG = 8  # over MAX_TOKEN_BYTES
    ENDS_LINE = 16  # the last token on its line; only a Chunk sets this
    ROUNDED = 32  # with DECIMAL: an integer in plain digits that float64 cannot hold exactly
    NOT_A_NUMBER = OUT_OF_RANGE | WORD | TOO_LONG

cdef enum:
    OVER_READ = 16  # read_numbers may read so many bytes past a token

cdef unsigned char read_token(unsigned char* token, Py_ssize_t length, double* value) noexcept nogil
cdef void read_numbers(unsigned char* text, int* edges, Py_ssize_t count, double* values, unsigned char* kinds) noexcept nogil
