cimport cython

cdef enum:
    PADDING = 256  # vector loops may read this many bytes past the last item
    LARGE_PAGES_FROM = 64 << 20  # bytes; for less, finding large pages costs a cold machine more than they save
    AHEAD = 32  # items by which a loop may look ahead to prefetch

@cython.final
cdef class Buffer:
    cdef readonly bytes code  # the items' type, as `struct` writes it
    cdef readonly Py_ssize_t size  # items in use
    cdef Py_ssize_t capacity  # items allocated
    cdef Py_ssize_t item_bytes
    # The address of the first item, under each type. Only `chars` and the one that suits `code` may be used.
    cdef unsigned char* chars
    cdef int* ints
    cdef Py_ssize_t* longs
    cdef float* floats
    cdef double* doubles

    cdef require_int32(self)
    cdef bytes up_to(self, unsigned char* end)
    cpdef Py_ssize_t checked(self, Py_ssize_t index) except -1
    cpdef reserve(self, Py_ssize_t capacity)
    cpdef resize(self, Py_ssize_t size)
