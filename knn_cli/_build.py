"""Compile the kernels, which are the modules that import from `cython`.

All of them are linked into one library for each instruction set, and `_kernels.py` picks one at run time.
With KNN_NATIVE_ONLY=1 only this processor's library is built, which takes a third of the time.
A kernel adds compiler flags of its own with a `# distutils: extra_compile_args = ...` line at its top.
"""

import gc
import os
import re
import shlex
import subprocess
import sysconfig
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import Extension
from setuptools.command.build_ext import build_ext

GENERATED = Path(".build/c")
CPU_PROBE = Path("knn_cli/_cpu.py")

AVX2 = ["avx2", "fma", "bmi", "bmi2", "popcnt"]
AVX512 = [*AVX2, "avx512f", "avx512vl", "avx512dq", "avx512bw"]
# The processor features that each library may use, from the plain one to the widest.
INSTRUCTION_SETS = {"plain": [], "avx2": AVX2, "avx512": AVX512, "vnni": [*AVX512, "avx512vnni"]}
# Only these kernels gain from VNNI. For all others its library links the objects that AVX-512's has.
VNNI_KERNELS = {"knn_cli.search.brute.byte_screen"}

# No contraction and no fast-math, so that every index and processor agrees to the bit.
FLAGS = [
    "-O3",
    "-g0",
    "-w",
    "-pipe",
    "-ffp-contract=off",
    "-fno-trapping-math",
    "-fno-math-errno",
    "-fno-strict-aliasing",
]
# Lane loops must be vectorised first and unrolled second, or their sums leave the registers.
# A larger heap spares GCC its own garbage collection.
GCC_FLAGS = ["--param=max-completely-peel-times=8", "--param=ggc-min-heapsize=500000"]
CLANG_FLAGS = ["-mllvm", "-unroll-threshold=4000"]
SANITIZER_FLAGS = ["-O1", "-g", "-fsanitize=address,bounds", "-fno-sanitize-recover=all"]

# In Cython's C, a module's own functions come before this line, and its set-up and helpers after it.
# Optimising those would take two fifths of the build, and no hot loop runs there.
START_OF_PLUMBING = "/* #### Code section: module_exttypes ### */"
STOP_OPTIMISING = """
#ifdef __clang__
#pragma clang optimize off
#else
#pragma GCC optimize("O0")
#endif
"""
# What Cython writes after a call that it cannot check for an exception without the GIL.
TAKES_GIL_TO_CHECK = "if (unlikely(__Pyx_ErrOccurredWithGIL()))"

DIRECTIVES = {
    "language_level": 3,
    "infer_types": True,
    "cdivision": True,
    "binding": False,
    "auto_pickle": False,
    "emit_code_comments": False,
    "optimize.unpack_method_calls": False,
}


def kernel_sources() -> list[Path]:
    """Return the kernels' files. Their names must differ, as a library finds a module by its last name."""
    marker = re.compile(r"^from cython\b", re.MULTILINE)
    sources = [path for path in Path("knn_cli").rglob("*.py") if marker.search(path.read_text("utf-8"))]
    if repeated := [name for name, count in Counter(path.name for path in sources).items() if count > 1]:
        raise SystemExit(f"two kernels are named {repeated[0]}; rename one")
    return sorted(set(sources) - {CPU_PROBE})


def module_name(source: Path) -> str:
    """Return the dotted name under which that file is imported."""
    return ".".join(source.with_suffix("").parts)


def instruction_sets_to_build() -> list[str]:
    """Return all of the target architecture's sets, or with KNN_NATIVE_ONLY the widest that runs here."""
    if not sysconfig.get_platform().endswith("x86_64"):
        return ["plain"]
    if not os.environ.get("KNN_NATIVE_ONLY"):
        return list(INSTRUCTION_SETS)
    compiler = shlex.split(os.environ.get("CC") or sysconfig.get_config_var("CC"))
    macros = subprocess.check_output([*compiler, "-march=native", "-dM", "-E", "-xc", os.devnull], text=True)
    usable = [
        name
        for name, features in INSTRUCTION_SETS.items()
        if all(f"__{feature.upper()}__" in macros for feature in features)
    ]
    return usable[-1:]


def processor_flags(instruction_set: str) -> list[str]:
    """Return the compiler's flags for that instruction set."""
    features = INSTRUCTION_SETS[instruction_set]
    width = ["-mprefer-vector-width=512"] if "avx512f" in features else []
    return [*(f"-m{feature}" for feature in features), *width]


def objects_folder(instruction_set: str) -> Path:
    """Return where the objects that are compiled for that instruction set are kept."""
    return Path(".build", sysconfig.get_config_var("SOABI"), instruction_set)


def write_if_changed(path: Path, text: str) -> None:
    """Write the file unless it holds that text already, so that its age shows when it last changed."""
    if not path.exists() or path.read_text("utf-8") != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")


def translate(modules: dict[str, Path]) -> list[Extension]:
    """Turn each named Python file into C, and return an Extension that holds the C file and its own flags."""
    from Cython.Build import cythonize
    from Cython.Compiler.Errors import CompileError

    gc.disable()  # Cython makes millions of objects that live to the end, and collecting finds nothing
    try:
        translated: list[Extension] = cythonize(  # type: ignore[no-untyped-call]
            [Extension(name, [str(source)]) for name, source in modules.items()],
            build_dir=str(GENERATED),
            compiler_directives=DIRECTIVES,
            nthreads=os.cpu_count(),
            quiet=True,
        )
    except CompileError as error:  # Cython has printed the lines at fault
        raise SystemExit(f"cannot compile {error}") from None
    for module in translated:
        (generated,) = module.sources
        code = Path(generated).read_text("utf-8")
        if TAKES_GIL_TO_CHECK in code:
            raise SystemExit(
                f"{module.name}: give each @nogil function an @exceptval, or every call takes the GIL"
            )
        edited = GENERATED / f"{module.name}.c"
        write_if_changed(edited, code.replace(START_OF_PLUMBING, STOP_OPTIMISING))
        module.sources = [str(edited)]
    return translated


class BuildKernels(build_ext):
    """Build the processor probe, and a library of all kernels for each instruction set."""

    def finalize_options(self) -> None:
        """Replace the placeholder of pyproject.toml with the libraries that will be built."""
        names = ["cpu", *instruction_sets_to_build()]
        self.distribution.ext_modules = [Extension(f"knn_cli._{name}", []) for name in names]
        super().finalize_options()

    def build_extensions(self) -> None:
        """Translate what has changed, then compile and link each library."""
        kernels = {module_name(source): source for source in kernel_sources()}
        own_sources = {module_name(CPU_PROBE): CPU_PROBE}
        for library in self.extensions[1:]:  # a library's own module lists the kernels in it
            own_sources[library.name] = Path(".build/libraries", f"{library.name.split('.')[-1]}.py")
            write_if_changed(own_sources[library.name], f"KERNELS = frozenset({list(kernels)})\n")
        modules = {module.name: module for module in translate(kernels | own_sources)}
        for library in self.extensions:
            instruction_set = library.name.removeprefix("knn_cli._")
            if instruction_set in INSTRUCTION_SETS:
                self._link(library, [modules[name] for name in (library.name, *kernels)], instruction_set)
            else:
                self._link(library, [modules[library.name]], "plain")

    def _link(self, library: Extension, modules: list[Extension], instruction_set: str) -> None:
        """Compile the modules for that instruction set, on all cores, and link them into the library."""
        is_clang = "clang" in subprocess.check_output([*self.compiler.compiler_so, "--version"], text=True)
        sanitizer = SANITIZER_FLAGS if os.environ.get("KNN_SANITIZE") else []
        common_flags = [*FLAGS, *(CLANG_FLAGS if is_clang else GCC_FLAGS), *sanitizer]
        common_flags += [f"-DKNN_SANITIZED={int(bool(sanitizer))}"]
        usual_set = "avx512" if instruction_set == "vnni" else instruction_set
        flags, folder = common_flags + processor_flags(usual_set), objects_folder(usual_set)
        header = [] if is_clang or len(modules) == 1 else self._precompile_python_header(flags, folder)

        def compile_one(module: Extension) -> str:
            if module.name in VNNI_KERNELS:
                own_flags = common_flags + processor_flags(instruction_set) + module.extra_compile_args
                return self._compile(module, own_flags, objects_folder(instruction_set))
            # The header would bring back the flags that it was compiled with, and undo a module's own.
            if module.extra_compile_args:
                return self._compile(module, flags + module.extra_compile_args, folder)
            return self._compile(module, flags + header, folder)

        # The largest go first, so that no core is left with a long one at the end.
        modules = sorted(modules, key=lambda module: -sum(map(os.path.getsize, module.sources)))
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            objects = list(threads.map(compile_one, modules))
        self.compiler.link_shared_object(
            objects, self.get_ext_fullpath(library.name), extra_postargs=sanitizer
        )

    def _precompile_python_header(self, flags: list[str], folder: Path) -> list[str]:
        """Have GCC parse Python.h once instead of once a kernel, and return the flags that use the result."""
        header = folder / "python_api.h"
        write_if_changed(header, "#define PY_SSIZE_T_CLEAN\n#include <Python.h>\n")
        includes = [f"-I{path}" for path in self.compiler.include_dirs]
        subprocess.check_call([*self.compiler.compiler_so, *includes, *flags, header])
        return ["-include", str(header)]

    def _compile(self, module: Extension, flags: list[str], folder: Path) -> str:
        """Return the module's object file, compiled anew if its C or the compiler's command has changed."""
        command = folder / f"{module.name}.command"
        write_if_changed(command, shlex.join(self.compiler.compiler_so + flags))
        (target,) = self.compiler.object_filenames(module.sources, output_dir=str(folder))
        changed = max(map(os.path.getmtime, [*module.sources, command]))
        if not os.path.exists(target) or os.path.getmtime(target) < changed:
            self.compiler.compile(module.sources, str(folder), extra_postargs=flags)
        return str(target)
