cdef enum Norm:  # how the differences along the axes combine into a reduced distance
    NO_NORM  # in no such way: the metric measures each pair itself
    L1  # the sum of their absolute values
    L2  # the sum of their squares
    LINF  # the largest absolute value
    LP  # the sum of their absolute values, each raised to a power from 3 up
    DOT  # no norm, and of no differences: the negated sum of the coordinates' products, which screens serve too

cdef class Metric:
    cdef readonly Norm norm
    cdef readonly int power  # a reduced distance is a length raised to this
    cdef readonly double per_unit  # the factor by which the input's coordinates have been multiplied

    cdef double measure(self, double* first, double* second, Py_ssize_t dims) noexcept nogil
    cdef double distance(self, double reduced) noexcept nogil
    cdef double divisor(self, double* point, Py_ssize_t dims) noexcept nogil
    cdef double length(self, double reduced) noexcept nogil
    cdef double reduced(self, double length) noexcept nogil
    cdef void to_lengths(self, double* values, Py_ssize_t count) noexcept nogil
    cdef void to_reduced(self, double* values, Py_ssize_t count) noexcept nogil
    cdef void squares_beyond(self, double* reduced, Py_ssize_t count, double nearest, double width, double* out) noexcept nogil
