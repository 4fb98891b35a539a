"""Ask the processor which instruction sets it has. This is the one kernel that is a library of its own."""

from cython import bint
from cython.cimports.knn_cli.core.intrinsics import HAS_AVX2, HAS_AVX512


def instruction_sets() -> list[str]:
    """Return the instruction sets that this processor runs, from the plain one to the widest."""
    has_avx512: bint = HAS_AVX2 and HAS_AVX512
    return ["plain", "avx2", "avx512"] if has_avx512 else ["plain", "avx2"] if HAS_AVX2 else ["plain"]
