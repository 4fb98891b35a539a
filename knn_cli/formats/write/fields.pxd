cdef struct Step:  # a stretch of fixed text, and the Field that follows it, or NULL after the last
    unsigned char* text
    Py_ssize_t length
    void* field
