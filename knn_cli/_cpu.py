"""Ask the processor which instruction sets it has. This is the one kernel that is a library of its own."""

from cython.cimports.knn_cli.core.intrinsics import HAS_AVX2, HAS_AVX512, HAS_VNNI


def instruction_sets() -> list[str]:
    """Return the instruction sets that this processor runs, from the plain one to the widest."""
    count = 1 if not HAS_AVX2 else 2 if not HAS_AVX512 else 3 if not HAS_VNNI else 4
    return ["plain", "avx2", "avx512", "vnni"][:count]
