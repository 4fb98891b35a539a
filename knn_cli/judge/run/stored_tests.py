"""Finds the tests in a folder, in a zip or in one file."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from knn_cli.core.errors import KnnError
from knn_cli.core.limits import MAX_ZIP_BYTES, MAX_ZIP_FILES
from knn_cli.formats.scan.stream import BYTE_ORDER_MARK
from knn_cli.judge.run.listing import files_under, is_clutter, natural_order
from knn_cli.judge.run.workspace import Workspace

# How an input is named, and then its answer, in order of trust: `.out` is often a contestant's own.
NAMINGS = [
    (r"(?P<test>.*)\.in", [r"\g<test>.ans", r"\g<test>.a", r"\g<test>.out"]),
    (
        r"(?P<test>(?P<above>.*/|)input/input(?P<number>[0-9]+))\.txt",
        [r"\g<above>output/output\g<number>.txt"],
    ),
    (r"(?P<test>(?P<above>.*/|)input(?P<number>[0-9]+))\.txt", [r"\g<above>output\g<number>.txt"]),
    (r"(?P<test>(.*/)?[0-9]+)", [r"\g<test>.a"]),
]
PURPOSE_ENDING = ".desc"


class StoredTest(NamedTuple):
    name: str
    input_path: str
    answer_path: str | None
    purpose_path: str | None = None

    def answer(self) -> bytes | None:
        """An empty file is no answer."""
        text = _read(self.answer_path)
        return text if text.strip() else None

    def purpose(self) -> str:
        return " ".join(_read(self.purpose_path).decode(errors="replace").split())

    def refuse_bad_encoding(self) -> None:
        """No solution should be blamed for failing to read such a file, or to match it."""
        for role, path in (("input", self.input_path), ("answer", self.answer_path)):
            start = _read(path, 4)
            if start.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in start:
                raise KnnError(f"test {self.name}: its {role} is in UTF-16; save it as plain UTF-8")
            if start.startswith(BYTE_ORDER_MARK) and role == "input":
                raise KnnError(
                    f"test {self.name}: its input starts with a byte order mark; save it without one"
                )


def _read(path: str | None, size: int = -1) -> bytes:
    if path is None:
        return b""
    with open(path, "rb") as file:
        return file.read(size)


def _paired(names: Iterable[str]) -> Iterator[StoredTest]:
    """Of files named with `/`. Letter case matters only between files that differ in nothing else."""
    exact = set(names)
    folded = {name.casefold(): name for name in sorted(exact)}

    def present(wanted: Iterable[str]) -> str | None:
        return next(
            filter(None, (name if name in exact else folded.get(name.casefold()) for name in wanted)), None
        )

    for name in exact:
        fits = [
            (found, forms)
            for pattern, forms in NAMINGS
            if (found := re.fullmatch(pattern, name, re.I | re.S))
        ]
        if fits:
            test = fits[0][0]["test"]
            answer = present(found.expand(form) for found, forms in fits for form in forms)
            # A bare number alone may be anything, such as a compiled program.
            if answer or test != name or posixpath.basename(posixpath.dirname(name)) == "tests":
                yield StoredTest(test, name, answer, present([test + PURPOSE_ENDING]))


def _placed(test: StoredTest, paths: dict[str, str]) -> StoredTest:
    return StoredTest(
        test.name,
        paths[test.input_path],
        paths.get(test.answer_path or ""),
        paths.get(test.purpose_path or ""),
    )


def _in_folder(folder: str) -> list[StoredTest]:
    paths = {os.path.relpath(path, folder): path for path in files_under(folder)}
    return [_placed(test, paths) for test in _paired(paths)]


def _alone(path: str) -> StoredTest:
    folder, name = os.path.split(path)
    paths = {other: os.path.join(folder, other) for other in os.listdir(folder or ".")}
    tests = (_placed(test, paths) for test in _paired(paths) if test.input_path == name)
    return next(tests, StoredTest(name, path, None))


def _in_zip(path: str, workspace: Workspace) -> list[StoredTest]:
    """Members are unpacked under numbers, so no name in the zip can reach outside the folder."""
    import shutil
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(path) as archive:
            if len(archive.infolist()) > MAX_ZIP_FILES:
                raise KnnError(f"{path} holds more than {MAX_ZIP_FILES} files")
            members = {
                info.filename.replace("\\", "/").removeprefix("./"): info for info in archive.infolist()
            }
            tests = list(_paired(name for name in members if not any(map(is_clutter, name.split("/")))))
            needed = {name for test in tests for name in test[1:] if name}
            if sum(members[name].file_size for name in needed) > MAX_ZIP_BYTES:
                raise KnnError(f"{path} unpacks to more than {MAX_ZIP_BYTES >> 30} GB")
            folder = workspace.new_folder()
            paths = {name: os.path.join(folder, str(number)) for number, name in enumerate(needed)}
            for name, target in paths.items():
                with archive.open(members[name]) as source, open(target, "wb") as copy:
                    shutil.copyfileobj(source, copy)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:  # the last, if it is encrypted
        raise KnnError(f"{path} cannot be unpacked: {error}") from None
    return [_placed(test, paths) for test in tests]


def holds_many(path: str) -> bool:
    return os.path.isdir(path) or path.lower().endswith(".zip")


def find_tests(path: str, workspace: Workspace) -> list[StoredTest]:
    if not holds_many(path):
        if not os.path.isfile(path):
            raise KnnError(f"{path} is no folder, zip or input file")
        return [_alone(path)]
    tests = _in_folder(path) if os.path.isdir(path) else _in_zip(path, workspace)
    if not tests:
        raise KnnError(f"{path} holds no tests (files named NAME.in, input1.txt, or 01 beside 01.a)")
    return sorted(tests, key=lambda test: natural_order(test.name))
