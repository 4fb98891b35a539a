# Compares a vector of doubles with a limit, into a bit mask. This is the one operation of the float64 kernels
# that compilers do not vectorise by themselves.
cdef extern from * nogil:
    """
    #if defined(__AVX512F__)
    #include <immintrin.h>
    #define KNN_LANES 8
    #define knn_at_most(p, x) _mm512_cmp_pd_mask(_mm512_loadu_pd(p), _mm512_set1_pd(x), _CMP_LE_OQ)
    #elif defined(__AVX2__)
    #include <immintrin.h>
    #define KNN_LANES 4
    #define knn_at_most(p, x) _mm256_movemask_pd(_mm256_cmp_pd(_mm256_loadu_pd(p), _mm256_set1_pd(x), _CMP_LE_OQ))
    #else
    #define KNN_LANES 1
    #define knn_at_most(p, x) (*(p) <= (x))
    #endif
    """
    enum:
        LANES "KNN_LANES"  # doubles in a vector
    # Bit i is set if values[i] <= limit, for each i < LANES.
    unsigned int lanes_at_most "knn_at_most"(double* values, double limit)
