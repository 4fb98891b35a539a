cdef enum:  # how the gaps along the axes fold into a reduced distance
    SQUARES, SIZES, LARGEST

cdef class Metric:
    cdef readonly int fold, power
    cdef readonly double per_unit

    cdef double length(self, double reduced) noexcept nogil
    cdef double reduced(self, double length) noexcept nogil
    cdef void to_lengths(self, double* values, Py_ssize_t count) noexcept nogil
    cdef void to_reduced(self, double* values, Py_ssize_t count) noexcept nogil
    cdef double distance(self, double reduced) noexcept nogil
    cdef void squares_beyond(self, double* reduced, Py_ssize_t count, double nearest, double width, double* out) noexcept nogil
