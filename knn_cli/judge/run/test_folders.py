"""Finds the tests in a folder."""

import os
import re
from typing import NamedTuple

from knn_cli.core.errors import KnnError


class StoredTest(NamedTuple):
    name: str
    input_path: str
    answer_path: str | None


def _natural_order(name: str) -> list[tuple[str, int]]:
    return [(text.casefold(), int(digits or -1)) for text, digits in re.findall(r"([^0-9]*)([0-9]*)", name)]


def _fail(error: OSError) -> None:
    raise error


def find_tests(folder: str) -> list[StoredTest]:
    """Each NAME.in at any depth, with NAME.out or else NAME.ans; the endings may be in any case."""
    tests = []
    for parent, _, names in os.walk(folder, onerror=_fail):
        files = {
            (stem, ending.lower()): os.path.join(parent, stem + ending)
            for stem, ending in map(os.path.splitext, names)
        }
        for (stem, ending), path in files.items():
            if ending == ".in":
                name = os.path.relpath(os.path.join(parent, stem), folder)
                tests.append(StoredTest(name, path, files.get((stem, ".out")) or files.get((stem, ".ans"))))
    if not tests:
        raise KnnError(f"{folder} holds no tests (files named NAME.in)")
    return sorted(tests, key=lambda test: (_natural_order(test.name), test.name))
