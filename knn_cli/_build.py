"""Compiles the kernels: every module that imports from `cython`.

The kernels of a package that calls `use_widest_build` are built once more for each wider instruction
set, into a folder of that name inside the package.
"""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

from setuptools import Extension
from setuptools.command.build_ext import build_ext

# No contraction and no fast-math, so that every index and processor agrees to the bit.
FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-trapping-math", "-fno-math-errno", "-fno-strict-aliasing"]
# The screens only have to stay within their error bounds, which cover fused multiply-add.
MAY_FUSE = {"screen", "float_screen", "byte_screen", "axes"}
# Lane loops must be vectorised first and unrolled second, or their sums leave the registers.
GCC_FLAGS = ["--param=max-completely-peel-times=8"]
CLANG_FLAGS = ["-mllvm", "-unroll-threshold=4000"]
SANITIZER_FLAGS = ["-O1", "-g", "-fsanitize=address,bounds", "-fno-sanitize-recover=all"]

AVX2 = ["-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mpopcnt"]
AVX512 = [*AVX2, "-mavx512f", "-mavx512vl", "-mavx512dq", "-mavx512bw", "-mprefer-vector-width=512"]
X86_VARIANTS = {"avx2": AVX2, "avx512": AVX512}
# Queries that the filter holds in registers at once.
PANEL_WIDTHS = {"": 12, "avx2": 16, "avx512": 64}

DIRECTIVES = {
    "language_level": 3,
    "infer_types": True,
    "cdivision": True,
    "binding": False,
    "auto_pickle": False,
}


def kernel_sources() -> list[Path]:
    marker = re.compile(r"^from cython\b", re.MULTILINE)
    return [path for path in sorted(Path("knn_cli").rglob("*.py")) if marker.search(path.read_text("utf-8"))]


def variants_of(source: Path) -> dict[str, list[str]]:
    on_x86 = sysconfig.get_platform().endswith("x86_64")
    widens = "use_widest_build(" in source.with_name("__init__.py").read_text("utf-8")
    return {"": [], **(X86_VARIANTS if on_x86 and widens else {})}


def extension(source: Path, c_file: str, variant: str, flags: list[str]) -> Extension:
    folder = [*source.parent.parts, variant] if variant else source.parent.parts
    # A source file of its own gives each variant an object file of its own.
    unit = Path(c_file).with_suffix(f".{variant or 'plain'}.c")
    code = Path(c_file).read_bytes()
    if not unit.exists() or unit.read_bytes() != code:
        unit.write_bytes(code)
    sanitizer = SANITIZER_FLAGS if os.environ.get("KNN_SANITIZE") else []
    fusing = ["-ffp-contract=fast"] if source.stem in MAY_FUSE else []
    return Extension(
        ".".join([*folder, source.stem]),
        [str(unit)],
        depends=["knn_cli/_build.py"],
        define_macros=[
            ("KNN_PANEL", str(PANEL_WIDTHS[variant])),
            ("KNN_SANITIZED", "1" if sanitizer else "0"),
        ],
        extra_compile_args=FLAGS + flags + fusing + sanitizer,
        extra_link_args=sanitizer,
    )


class BuildKernels(build_ext):
    def finalize_options(self) -> None:
        from Cython.Build import cythonize

        sources = kernel_sources()
        translated = cythonize(  # type: ignore[no-untyped-call]
            [Extension(".".join(source.with_suffix("").parts), [str(source)]) for source in sources],
            build_dir=".build/c",
            compiler_directives=DIRECTIVES,
            nthreads=os.cpu_count(),
            quiet=True,
        )
        self.distribution.ext_modules = [
            extension(source, module.sources[0], variant, flags)
            for source, module in zip(sources, translated, strict=True)
            for variant, flags in variants_of(source).items()
        ]
        super().finalize_options()
        self.parallel = os.cpu_count()

    def get_source_files(self) -> list[str]:
        """The sdist holds the Python sources, never the generated C."""
        return []

    def build_extensions(self) -> None:
        version = subprocess.run(
            [*self.compiler.compiler_so, "--version"], capture_output=True, text=True
        ).stdout
        for module in self.extensions:
            module.extra_compile_args += CLANG_FLAGS if "clang" in version else GCC_FLAGS
        super().build_extensions()

    def copy_extensions_to_source(self) -> None:
        for module in self.extensions:
            Path(*module.name.split(".")[:-1]).mkdir(exist_ok=True)
        super().copy_extensions_to_source()
