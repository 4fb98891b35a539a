cimport cython

cdef enum:
    PADDING = 256  # vector loops may read this many bytes past the last item
    LARGE = 64 << 20  # bytes from which large pages pay; below, finding them costs more on a cold machine
    AHEAD = 32  # items by which a loop may look ahead to prefetch

@cython.final
cdef class Buffer:
    cdef readonly bytes code
    cdef readonly Py_ssize_t size
    cdef Py_ssize_t capacity, item_bytes
    # One address under each type.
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
