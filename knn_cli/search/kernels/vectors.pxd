# Names for the compiler's vector types and for the operations that have no operator. Arithmetic on these
# types works lane by lane. Floats that are not negative order as their bits do, so Ints compare both.
cdef extern from * nogil:
    """
    #if defined(__AVX512F__)
    #include <immintrin.h>
    #define KNN_WIDTH 16
    #define knn_least(a, b) ((knn_ints)_mm512_min_epi32((__m512i)(a), (__m512i)(b)))
    #define knn_most(a, b) ((knn_ints)_mm512_max_epi32((__m512i)(a), (__m512i)(b)))
    #define knn_below(a, b) _mm512_cmplt_epi32_mask((__m512i)(a), (__m512i)(b))
    #define knn_no_more(a, b) _mm512_cmp_ps_mask((__m512)(a), (__m512)(b), _CMP_LE_OQ)
    #define knn_products(u, s) ((knn_shorts)_mm512_maddubs_epi16((__m512i)(u), (__m512i)(s)))
    #define knn_halves(v) ((knn_ints)_mm512_madd_epi16((__m512i)(v), _mm512_set1_epi16(1)))
    #elif defined(__AVX2__)
    #include <immintrin.h>
    #define KNN_WIDTH 8
    #define knn_least(a, b) ((knn_ints)_mm256_min_epi32((__m256i)(a), (__m256i)(b)))
    #define knn_most(a, b) ((knn_ints)_mm256_max_epi32((__m256i)(a), (__m256i)(b)))
    #define knn_below(a, b) _mm256_movemask_ps((__m256)((a) < (b)))
    #define knn_no_more(a, b) _mm256_movemask_ps((__m256)((a) <= (b)))
    #define knn_products(u, s) ((knn_shorts)_mm256_maddubs_epi16((__m256i)(u), (__m256i)(s)))
    #define knn_halves(v) ((knn_ints)_mm256_madd_epi16((__m256i)(v), _mm256_set1_epi16(1)))
    #else
    #define KNN_WIDTH 4
    #define knn_least(a, b) ((b) ^ (((a) ^ (b)) & ((a) < (b))))
    #define knn_most(a, b) ((b) ^ (((a) ^ (b)) & ((a) > (b))))
    #define knn_mask(m) (((m)[0] & 1) | ((m)[1] & 2) | ((m)[2] & 4) | ((m)[3] & 8))
    #define knn_below(a, b) knn_mask((a) < (b))
    #define knn_no_more(a, b) knn_mask((a) <= (b))
    #define knn_high(s) ((knn_shorts)((knn_signed_shorts)(s) >> 8))
    #define knn_products(u, s) (((knn_shorts)(u) & 255) * knn_high((knn_shorts)(s) << 8) + ((knn_shorts)(u) >> 8) * knn_high(s))
    #define knn_halves(v) (((knn_ints)((knn_words)(v) << 16) >> 16) + ((knn_ints)(v) >> 16))
    #endif
    #define knn_vector __attribute__((vector_size(4 * KNN_WIDTH), aligned(4)))
    typedef float knn_floats knn_vector;
    typedef int knn_ints knn_vector;
    typedef unsigned int knn_words knn_vector;
    typedef unsigned short knn_shorts knn_vector;
    typedef short knn_signed_shorts knn_vector;
    #define knn_all_floats(x) ((float)(x) - (knn_floats){0})
    #define knn_all_ints(x) ((int)(x) + (knn_ints){0})
    #define knn_to_floats(v) __builtin_convertvector(v, knn_floats)
    """
    enum:
        WIDTH "KNN_WIDTH"  # 32-bit lanes
    ctypedef float Floats "knn_floats"
    ctypedef int Ints "knn_ints"
    ctypedef unsigned int Shorts "knn_shorts"  # two to a lane; sums wrap
    Floats all_floats "knn_all_floats"(float value)
    Ints all_ints "knn_all_ints"(int value)
    Ints bits_of "(knn_ints)"(Floats values)
    Floats floats_of "(knn_floats)"(Ints bits)
    Shorts shorts_of "(knn_shorts)"(Ints bits)
    Floats to_floats "knn_to_floats"(Ints values)
    Ints least "knn_least"(Ints first, Ints second)
    Ints most "knn_most"(Ints first, Ints second)
    # A bit for each lane where the comparison holds.
    unsigned int below "knn_below"(Ints first, Ints second)
    unsigned int no_more "knn_no_more"(Floats first, Floats second)
    # Unsigned bytes times signed bytes, added in pairs. No pair's sum may pass 32767 in size.
    Shorts byte_products "knn_products"(Ints unsigned_bytes, Ints signed_bytes)
    Ints sum_of_halves "knn_halves"(Shorts signed_halves)
