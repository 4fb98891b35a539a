"""Each instruction set has its library of kernels, which is loaded when asked for and meets the oracle."""

import os
import re
import subprocess
import sys

import pytest
from helpers import ROOT, needs, unsanitized

from knn_cli._cpu import instruction_sets

KERNELS = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in sorted((ROOT / "knn_cli").glob("*/**/*.py"))
    if re.search(r"^from cython\b", path.read_text("utf-8"), re.MULTILINE)
]
INSTRUCTION_SETS = ["plain", "avx2", "avx512", "vnni"]
LIST_FILES = "import importlib, sys\nfor name in sys.argv[1:]: print(importlib.import_module(name).__file__)"


def run_with(instruction_set, *arguments):
    if instruction_set and instruction_set not in instruction_sets():
        pytest.skip(f"this processor lacks {instruction_set}")
    env = {**os.environ, "KNN_INSTRUCTION_SET": instruction_set, "KNN_EXAMPLES": "40"}
    done = subprocess.run([sys.executable, *arguments], env=env, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def libraries_loaded(instruction_set):
    files = run_with(instruction_set, "-c", LIST_FILES, *KERNELS).splitlines()
    assert len(files) == len(KERNELS) > 50
    return {os.path.basename(file).partition(".")[0] for file in files}


@pytest.mark.skipif(len(instruction_sets()) == 1, reason="this processor runs the plain build only")
@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
def test_every_library_exists(instruction_set):
    assert any((ROOT / "knn_cli").glob(f"_{instruction_set}.*.so"))


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
def test_every_kernel_comes_from_the_library_asked_for(instruction_set):
    assert libraries_loaded(instruction_set) == {f"_{instruction_set}"}


def test_the_widest_library_is_the_default():
    assert libraries_loaded("") == {f"_{instruction_sets()[-1]}"}


@needs("objdump")
@unsanitized
@pytest.mark.skipif(len(instruction_sets()) == 1, reason="this processor runs the plain build only")
def test_only_the_kernels_that_ask_for_it_fuse_multiplies_with_adds():
    """Fusing elsewhere would change answers, and not fusing in the screens slows them."""
    (library,) = (ROOT / "knn_cli").glob("_avx2.*.so")
    functions = subprocess.check_output(["objdump", "-d", library], text=True).split("\n\n")
    # Cython spells a.bc as 1a_2bc in a function's name.
    prefixes = {"_".join(f"{len(part)}{part}" for part in name.split(".")) + "_": name for name in KERNELS}
    fusing = {
        name
        for code in functions
        if re.search(r"\bvfn?m(add|sub)", code)
        for prefix, name in prefixes.items()
        if prefix in code.partition("\n")[0]
    }
    asking = {
        name for name in KERNELS if "fp-contract=fast" in (ROOT / f"{name.replace('.', '/')}.py").read_text()
    }
    assert "knn_cli.search.brute.float_screen" in fusing
    assert fusing - asking == {"knn_cli.predict.tie_sets"}  # which calls fma() by name


def test_cython_still_marks_where_its_plumbing_starts():
    """Without the mark the build would work, but take much longer."""
    assert "#pragma GCC optimize" in (ROOT / ".build" / "c" / "knn_cli.core.buffer.c").read_text()


def test_a_free_threaded_python_is_kept_from_warning():
    """This one only pretends to be free-threaded, and gives the warning in CPython's own words."""
    script = """import sys, warnings
sys.abiflags = "t"
import knn_cli
warnings.warn("The global interpreter lock (GIL) has been enabled to load module 'knn_cli._cpu', which has "
              "not declared that it can run safely without the GIL.", RuntimeWarning)"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("instruction_set", instruction_sets()[:-1])
def test_the_narrower_libraries_meet_the_oracle(instruction_set):
    tests = ["tests/search", "tests/formats/test_numbers.py", "tests/formats/test_long_records.py"]
    assert " passed" in run_with(instruction_set, "-m", "pytest", "-q", *tests)
