cdef enum:  # how the gaps along the axes fold into a reduced distance
    SQUARES, SIZES, LARGEST
    CUBES  # from here on, a fold is the power of the sizes that it sums

cdef class Metric:
    cdef readonly int fold, power
    cdef readonly double per_unit
    cdef readonly bint on_sphere  # the gaps are those between unit vectors; see core.sphere

    cdef double length(self, double reduced) noexcept nogil
    cdef double reduced(self, double length) noexcept nogil
    cdef void to_lengths(self, double* values, Py_ssize_t count) noexcept nogil
    cdef void to_reduced(self, double* values, Py_ssize_t count) noexcept nogil
    cdef double distance(self, double reduced) noexcept nogil
    cdef void squares_beyond(self, double* reduced, Py_ssize_t count, double nearest, double width, double* out) noexcept nogil
