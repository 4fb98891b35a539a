"""Every kernel that asks for a build for each instruction set has them, and each meets the oracle."""

import os
import re
import subprocess
import sys

import pytest
from helpers import ROOT

from knn_cli.core.builds import INSTRUCTION_SET
from knn_cli._cpu import instruction_sets

KERNELS = [
    path.relative_to(ROOT).with_suffix("")
    for path in sorted((ROOT / "knn_cli").rglob("*.py"))
    if re.search(r"^from cython\b", path.read_text("utf-8"), re.MULTILINE)
]
WIDE_KERNELS = [
    path for path in KERNELS if "use_widest_build(" in (ROOT / path.with_name("__init__.py")).read_text()
]


def run_with(instruction_set, *arguments):
    if instruction_set not in instruction_sets():
        pytest.skip(f"this processor lacks {instruction_set}")
    env = {**os.environ, "KNN_INSTRUCTION_SET": instruction_set, "KNN_EXAMPLES": "40"}
    done = subprocess.run([sys.executable, *arguments], env=env, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_every_search_kernel_asks_for_the_builds():
    in_search = {path for path in KERNELS if path.parts[1] == "search"}
    assert len(in_search) > 15
    assert in_search <= set(WIDE_KERNELS)


@pytest.mark.skipif(len(instruction_sets()) == 1, reason="this processor runs the plain build only")
@pytest.mark.parametrize("instruction_set", ["avx2", "avx512"])
def test_every_build_exists(instruction_set):
    assert [
        path
        for path in WIDE_KERNELS
        if not any((ROOT / path.parent).glob(f"{instruction_set}/{path.name}.*.so"))
    ] == []


@pytest.mark.parametrize("instruction_set", ["plain", "avx2", "avx512"])
def test_the_build_asked_for_is_loaded(instruction_set):
    script = "import importlib, sys\nfor name in sys.argv[1:]: print(importlib.import_module(name).__file__)"
    files = run_with(instruction_set, "-c", script, *(".".join(path.parts) for path in WIDE_KERNELS)).split()
    folders = [path.parent.name if instruction_set == "plain" else instruction_set for path in WIDE_KERNELS]
    assert [file.split(os.sep)[-2] for file in files if file.endswith(".so")] == folders


@pytest.mark.parametrize(
    "instruction_set", [name for name in ("plain", "avx2", "avx512") if name != INSTRUCTION_SET]
)
def test_the_other_builds_meet_the_oracle(instruction_set):
    assert " passed" in run_with(
        instruction_set, "-m", "pytest", "-q", "tests/test_indexes.py", "tests/test_filters.py"
    )
