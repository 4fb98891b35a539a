cdef extern from * nogil:
    """
    #ifdef __x86_64__
    #define knn_has(feature) __builtin_cpu_supports(#feature)
    #else
    #define knn_has(feature) 0
    #endif
    #include <sys/mman.h>
    #ifdef MADV_HUGEPAGE
    #define knn_large_pages(start, size) madvise(start, size, MADV_HUGEPAGE)
    #else
    #define knn_large_pages(start, size) 0
    #endif
    #define knn_little_endian(bits) (PY_LITTLE_ENDIAN ? (bits) : __builtin_bswap64(bits))
    """
    const bint HAS_AVX2 "(knn_has(avx2) && knn_has(fma) && knn_has(bmi) && knn_has(bmi2) && knn_has(popcnt))"
    const bint HAS_AVX512 "(knn_has(avx512f) && knn_has(avx512vl) && knn_has(avx512dq) && knn_has(avx512bw))"
    ctypedef unsigned long long Wide "unsigned __int128"
    ctypedef long long SignedWide "__int128"
    int trailing_zeros "__builtin_ctzll"(unsigned long long bits)
    int leading_zeros "__builtin_clzll"(unsigned long long bits)
    unsigned long long little_endian "knn_little_endian"(unsigned long long bits)
    void prefetch "__builtin_prefetch"(const void* address)
    int prefer_large_pages "knn_large_pages"(void* start, size_t size)  # a hint, where the system takes one
    const bint SANITIZED "KNN_SANITIZED"  # set by the build
    # 2^64 over the golden ratio: multiplying by it scatters a number into the high bits.
    const unsigned long long SCATTER "0x9E3779B97F4A7C15ULL"
