cdef void select_pairs(double* keys, int* rows, Py_ssize_t count, Py_ssize_t rank) noexcept nogil
cdef Py_ssize_t sorting_space(Py_ssize_t count) noexcept nogil
cdef void sort_pairs(double* keys, int* rows, Py_ssize_t count, double* space) noexcept nogil
cdef void sort_signed_pairs(double* keys, int* rows, Py_ssize_t count) noexcept nogil
cdef double select_middle_keys(double* keys, int* rows, Py_ssize_t count) noexcept nogil
cdef long long order_of(double key) noexcept nogil
