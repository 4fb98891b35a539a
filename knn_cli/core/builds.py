"""Picks the build of a package's kernels that suits the processor."""

import os

from knn_cli.core.cpu import instruction_sets

_usable = instruction_sets()
_asked = os.environ.get("KNN_INSTRUCTION_SET", "")
INSTRUCTION_SET = _asked if _asked in _usable else _usable[-1]


def use_widest_build(package_path: list[str]) -> None:
    """For a package's `__init__`. The build looks for this call, and compiles its kernels once a set."""
    if INSTRUCTION_SET != "plain":
        package_path.insert(0, os.path.join(package_path[0], INSTRUCTION_SET))
