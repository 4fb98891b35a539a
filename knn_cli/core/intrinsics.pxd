# Names for the compiler's built-in functions and types, and for what the processor and the system offer.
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
    # Whether this processor has every feature that the library of that name was compiled for.
    const bint HAS_AVX2 "(knn_has(avx2) && knn_has(fma) && knn_has(bmi) && knn_has(bmi2) && knn_has(popcnt))"
    const bint HAS_AVX512 "(knn_has(avx512f) && knn_has(avx512vl) && knn_has(avx512dq) && knn_has(avx512bw))"
    const bint HAS_VNNI "(knn_has(avx512vnni) != 0)"
    # 128-bit integers. Cython has no such types, so it is told of 64-bit ones and the C name does the rest.
    ctypedef unsigned long long Wide "unsigned __int128"
    ctypedef long long SignedWide "__int128"
    # The number of zero bits below the lowest set bit, and above the highest. `bits` must not be 0.
    int trailing_zeros "__builtin_ctzll"(unsigned long long bits)
    int leading_zeros "__builtin_clzll"(unsigned long long bits)
    # Converts between this machine's byte order and the one that puts the lowest byte first.
    unsigned long long little_endian "knn_little_endian"(unsigned long long bits)
    void prefetch "__builtin_prefetch"(const void* address)  # a hint, which is safe at any address
    int prefer_large_pages "knn_large_pages"(void* start, size_t size)  # a hint, if the system takes it
    const bint SANITIZED "KNN_SANITIZED"  # whether this build runs under AddressSanitizer
    # 2^64 divided by the golden ratio. The high bits of a product with it are a hash (Fibonacci hashing).
    const unsigned long long SCATTER "0x9E3779B97F4A7C15ULL"
