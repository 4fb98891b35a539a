# Names for the compiler's vector types, and for those of their operations that have no operator. Cython is told
# that the types are scalars; in C, arithmetic on them works lane by lane. Floats that are not negative order as
# their bits do, so the minima, maxima and comparisons of Ints serve for those too.
cdef extern from * nogil:
    """
    #if defined(__AVX512F__)
    #include <immintrin.h>
    #define KNN_WIDTH 16
    #define knn_min(a, b) ((knn_ints)_mm512_min_epi32((__m512i)(a), (__m512i)(b)))
    #define knn_max(a, b) ((knn_ints)_mm512_max_epi32((__m512i)(a), (__m512i)(b)))
    #define knn_ints_below(a, b) _mm512_cmplt_epi32_mask((__m512i)(a), (__m512i)(b))
    #define knn_floats_at_most(a, b) _mm512_cmp_ps_mask((__m512)(a), (__m512)(b), _CMP_LE_OQ)
    #define knn_products(u, s) ((knn_shorts)_mm512_maddubs_epi16((__m512i)(u), (__m512i)(s)))
    #define knn_halves(v) ((knn_ints)_mm512_madd_epi16((__m512i)(v), _mm512_set1_epi16(1)))
    #elif defined(__AVX2__)
    #include <immintrin.h>
    #define KNN_WIDTH 8
    #define knn_min(a, b) ((knn_ints)_mm256_min_epi32((__m256i)(a), (__m256i)(b)))
    #define knn_max(a, b) ((knn_ints)_mm256_max_epi32((__m256i)(a), (__m256i)(b)))
    #define knn_ints_below(a, b) _mm256_movemask_ps((__m256)((a) < (b)))
    #define knn_floats_at_most(a, b) _mm256_movemask_ps((__m256)((a) <= (b)))
    #define knn_products(u, s) ((knn_shorts)_mm256_maddubs_epi16((__m256i)(u), (__m256i)(s)))
    #define knn_halves(v) ((knn_ints)_mm256_madd_epi16((__m256i)(v), _mm256_set1_epi16(1)))
    #else
    #define KNN_WIDTH 4
    #define knn_min(a, b) ((b) ^ (((a) ^ (b)) & ((a) < (b))))
    #define knn_max(a, b) ((b) ^ (((a) ^ (b)) & ((a) > (b))))
    #define knn_mask(m) (((m)[0] & 1) | ((m)[1] & 2) | ((m)[2] & 4) | ((m)[3] & 8))
    #define knn_ints_below(a, b) knn_mask((a) < (b))
    #define knn_floats_at_most(a, b) knn_mask((a) <= (b))
    #define knn_high(s) ((knn_shorts)((knn_signed_shorts)(s) >> 8))
    #define knn_products(u, s) (((knn_shorts)(u) & 255) * knn_high((knn_shorts)(s) << 8) + ((knn_shorts)(u) >> 8) * knn_high(s))
    #define knn_halves(v) (((knn_ints)((knn_words)(v) << 16) >> 16) + ((knn_ints)(v) >> 16))
    #endif
    #if defined(__AVX512VNNI__)
    #define KNN_SUM_BITS 32
    #define knn_add_products(t, u, s) ((knn_ints)_mm512_dpbusd_epi32((__m512i)(t), (__m512i)(u), (__m512i)(s)))
    #define knn_totals(t) (t)
    #else
    #define KNN_SUM_BITS 16
    #define knn_add_products(t, u, s) ((t) + knn_products(u, s))
    #define knn_totals(t) knn_halves(t)
    #endif
    #define knn_vector __attribute__((vector_size(4 * KNN_WIDTH), aligned(4)))
    typedef float knn_floats knn_vector;
    typedef int knn_ints knn_vector;
    typedef unsigned int knn_words knn_vector;
    typedef unsigned short knn_shorts knn_vector;
    typedef short knn_signed_shorts knn_vector;
    #if KNN_SUM_BITS == 32
    typedef int knn_sums __attribute__((vector_size(64)));
    #else
    typedef knn_shorts knn_sums;
    #endif
    #define knn_broadcast_float(x) ((float)(x) - (knn_floats){0})
    #define knn_broadcast_int(x) ((int)(x) + (knn_ints){0})
    #define knn_to_floats(v) __builtin_convertvector(v, knn_floats)
    """
    enum:
        WIDTH "KNN_WIDTH"  # 32-bit lanes in a vector
        SUM_BITS "KNN_SUM_BITS"  # in a sum of byte products: 32 with VNNI, and otherwise 16
    ctypedef float Floats "knn_floats"
    ctypedef int Ints "knn_ints"
    ctypedef unsigned int ByteSums "knn_sums"  # one or two sums of SUM_BITS in each lane, which wrap around
    # A vector with that value in every lane.
    Floats broadcast_float "knn_broadcast_float"(float value)
    Ints broadcast_int "knn_broadcast_int"(int value)
    # The same bits under another type.
    Ints bits_of "(knn_ints)"(Floats values)
    Floats floats_of "(knn_floats)"(Ints bits)
    ByteSums byte_sums_of "(knn_sums)"(Ints bits)
    # Each integer's value as a float.
    Floats to_floats "knn_to_floats"(Ints values)
    # The smaller, or the larger, in each lane.
    Ints lane_min "knn_min"(Ints first, Ints second)
    Ints lane_max "knn_max"(Ints first, Ints second)
    # A mask with a bit for each lane where first < second, or where first <= second.
    unsigned int ints_below "knn_ints_below"(Ints first, Ints second)
    unsigned int floats_at_most "knn_floats_at_most"(Floats first, Floats second)
    # Adds to each sum the products of the unsigned and the signed bytes in its place. Those two or four products
    # must not together exceed a signed integer of SUM_BITS.
    ByteSums add_byte_products "knn_add_products"(ByteSums sums, Ints unsigned_bytes, Ints signed_bytes)
    # The total of each lane's sums, taken as signed.
    Ints lane_totals "knn_totals"(ByteSums sums)
