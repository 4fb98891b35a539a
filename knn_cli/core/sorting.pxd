cdef void select_pairs(double* keys, int* rows, Py_ssize_t count, Py_ssize_t rank) noexcept nogil
cdef Py_ssize_t sorting_space(Py_ssize_t count) noexcept nogil
cdef void sort_pairs(double* keys, int* rows, Py_ssize_t count, double* space) noexcept nogil
cdef void sort_signed_pairs(double* keys, int* rows, Py_ssize_t count) noexcept nogil
cdef double select_middle_keys(double* keys, int* rows, Py_ssize_t count) noexcept nogil

# Turns a float64's bits into an integer that orders as the number does, or such an integer back. -0 precedes 0.
cdef inline long long ordered(long long bits) noexcept nogil:
    return bits ^ <long long>(<unsigned long long>(bits >> 63) >> 1)
