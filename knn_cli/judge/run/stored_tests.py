"""Finds the tests in a folder, in a zip or in one file, and the assignment that is recorded with them."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from knn_cli.core.errors import KnnError
from knn_cli.core.limits import MAX_ZIP_BYTES
from knn_cli.formats.scan.stream import BYTE_ORDER_MARK
from knn_cli.generate.assignment import Assignment
from knn_cli.generate.record import RECORD_NAME, Record, parse_record
from knn_cli.judge.files.listing import files_under, natural_order, read_file, readable_path
from knn_cli.judge.run.workspace import Workspace

# A pattern for each way to name an input, with templates for its answer's name. The first template that names
# a file wins, and `.out` comes last because such a file is often a contestant's own output.
NAMINGS = [
    (r"(?P<test>.*)\.in", ["{test}.ans", "{test}.a", "{test}.out"]),
    (
        r"(?P<test>(?P<above>.*/|)input/input(?P<number>[0-9]+))\.txt",
        ["{above}output/output{number}.txt"],
    ),
    (r"(?P<test>(?P<above>.*/|)input(?P<number>[0-9]+))\.txt", ["{above}output{number}.txt"]),
    (r"(?P<test>(.*/)?[0-9]+)", ["{test}.a"]),
]
PURPOSE_ENDING = ".desc"


class StoredTest(NamedTuple):
    """The files of one test: its input, and if it has them its answer, its purpose and its suite's record."""

    name: str  # for reports: its input's path within the folder or zip, without the ending
    input_path: str
    answer_path: str | None
    purpose_path: str | None = None  # a file of its own, which outranks the record
    record_path: str | None = None  # the nearest in its folder or above
    lies_with_record: bool = False  # whether that is in its own folder, and so gives its purpose

    def files(self) -> list[str]:
        """Return the paths of the input and the answer, which a submission must not be able to read."""
        return [self.input_path, self.answer_path] if self.answer_path else [self.input_path]

    def input(self) -> bytes:
        """Read the input."""
        return _read(self.input_path)

    def answer(self) -> bytes | None:
        """Read the expected answer. Return None if there is no file for it, or only a blank one."""
        text = _read(self.answer_path)
        return text if text.strip() else None

    def purpose(self) -> str:
        """Read the words that say what the test is for, as one line. They may be empty."""
        if not self.purpose_path and self.lies_with_record and (record := self.record()):
            text = record.purposes.get(posixpath.basename(self.name), "")
        else:
            text = _read(self.purpose_path).decode(errors="replace")
        return " ".join(text.split())

    def record(self) -> Record | None:
        """Read the record of the test's suite, if it has one. Raise KnnError if that cannot be used."""
        if self.record_path is None:
            return None
        return parse_record(_read(self.record_path), f"the file {RECORD_NAME} of test {self.name}")

    def refuse_bad_encoding(self) -> None:
        """Raise KnnError if a file is in UTF-16, or if the input starts with a byte order mark.

        No solution should be blamed for failing to read such a file, or to match it.
        """
        for role, path in (("input", self.input_path), ("answer", self.answer_path)):
            start = _read(path, 4)
            if start.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in start:
                raise KnnError(f"test {self.name}: its {role} is in UTF-16; save it as plain UTF-8")
            if start.startswith(BYTE_ORDER_MARK) and role == "input":
                raise KnnError(
                    f"test {self.name}: its input starts with a byte order mark; save it without one"
                )


def _read(path: str | None, size: int = -1) -> bytes:
    return b"" if path is None else read_file(path, size)


def _paired(names: Iterable[str]) -> Iterator[StoredTest]:
    """Yield a test for each input among the names, with the names of its other files in place of paths.

    Folders must be separated by `/`. Letter case matters only between names that differ in nothing else.
    """
    namings = [(re.compile(pattern, re.I | re.S), templates) for pattern, templates in NAMINGS]
    exact = set(names)
    by_lower_case = {name.casefold(): name for name in sorted(exact)}

    def first_present(candidates: Iterable[str]) -> str | None:
        found = (name if name in exact else by_lower_case.get(name.casefold()) for name in candidates)
        return next(filter(None, found), None)

    for name in exact:
        matches = [(found, templates) for pattern, templates in namings if (found := pattern.fullmatch(name))]
        if matches:
            test = matches[0][0]["test"]
            answer = first_present(
                template.format_map(found.groupdict())
                for found, templates in matches
                for template in templates
            )
            # A bare number alone may be anything, such as a compiled program.
            if answer or test != name or posixpath.basename(posixpath.dirname(name)) == "tests":
                records = _record_names(name)
                purpose, is_beside = first_present([test + PURPOSE_ENDING]), bool(first_present(records[:1]))
                yield StoredTest(test, name, answer, purpose, first_present(records), is_beside)


def _record_names(name: str) -> list[str]:
    """Return the names that a record would have in that file's folder, and in each folder above it."""
    folders = name.split("/")[:-1]
    return ["/".join([*folders[:depth], RECORD_NAME]) for depth in range(len(folders), -1, -1)]


def _on_disk(test: StoredTest, paths: dict[str, str]) -> StoredTest:
    """Replace the names that `_paired` put in the test with the paths that `paths` gives for them."""
    return StoredTest(
        test.name,
        paths[test.input_path],
        paths.get(test.answer_path or ""),
        paths.get(test.purpose_path or ""),
        paths.get(test.record_path or ""),
        test.lies_with_record,
    )


def _tests_in_folder(folder: str) -> list[StoredTest]:
    prefix = os.path.join(folder, "")
    paths = {readable_path(path.removeprefix(prefix)): path for path in files_under(folder)}
    return [_on_disk(test, paths) for test in _paired(paths)]


def bare_test(path: str) -> StoredTest:
    """Return a test that has only that input, whatever its name, and any record that lies beside it."""
    folder, name = os.path.split(path)
    record_path = os.path.join(folder, RECORD_NAME)
    return StoredTest(name, path, None, record_path=record_path if os.path.isfile(record_path) else None)


def _single_test(path: str) -> StoredTest:
    """Return the test whose input is that file, with those of its other files that lie beside it."""
    folder, name = os.path.split(path)
    paths = {other: os.path.join(folder, other) for other in os.listdir(folder or ".")}
    tests = (_on_disk(test, paths) for test in _paired(paths) if test.input_path == name)
    return next(tests, bare_test(path))


def _tests_in_zip(path: str, workspace: Workspace) -> list[StoredTest]:
    """Unpack the zip's tests into the workspace, and return them.

    Members are unpacked under numbers, so that no name in the zip can reach outside the folder.
    """
    from knn_cli.judge.files.zips import Zip

    archive = Zip(path, path)
    tests = list(_paired(archive.members))
    needed = {name for test in tests for name in (*test.files(), test.purpose_path, test.record_path) if name}
    if sum(archive.members[name].file_size for name in needed) > MAX_ZIP_BYTES:
        raise KnnError(f"{path} unpacks to more than {MAX_ZIP_BYTES >> 30} GB")
    folder = workspace.new_folder()
    paths = {name: os.path.join(folder, str(index)) for index, name in enumerate(needed)}
    for name, target in paths.items():
        with open(target, "wb") as copy:
            copy.write(archive.read(name))
    return [_on_disk(test, paths) for test in tests]


def is_folder_or_zip(path: str) -> bool:
    """Return whether the path stands for a set of tests, and not for a single input."""
    return os.path.isdir(path) or path.lower().endswith(".zip")


def find_tests(path: str, workspace: Workspace) -> list[StoredTest]:
    """Return the tests in a folder, a zip or one input file, in natural order. Raise KnnError if it has none.

    A zip is unpacked into the workspace, so its tests last only as long as that does.
    """
    if not is_folder_or_zip(path):
        if not os.path.isfile(path):
            raise KnnError(f"{path} is no folder, zip or input file")
        return [_single_test(path)]
    tests = _tests_in_folder(path) if os.path.isdir(path) else _tests_in_zip(path, workspace)
    if not tests:
        raise KnnError(f"{path} holds no tests (files named NAME.in, input1.txt, or 01 beside 01.a)")
    return sorted(tests, key=lambda test: natural_order(test.name))


def assignment_of(tests: list[StoredTest]) -> Assignment | None:
    """Return the assignment that is recorded with the tests, or None if none of them has a record.

    It holds for them all, those without a record too. Raise KnnError if two records disagree on the answers.
    """
    first_tests = {test.record_path: test for test in reversed(tests)}
    recorded = [
        (test, record.assignment)
        for test in tests
        if test is first_tests[test.record_path] and (record := test.record())
    ]
    if not recorded:
        return None
    first, assignment = recorded[0]
    for test, other in recorded[1:]:
        if not assignment.has_same_answers(other):
            raise KnnError(
                f"test {first.name} is for `{assignment.rules()}`, but test {test.name} is for "
                f"`{other.rules()}`; name one suite at a time"
            )
        assignment = assignment.widened(other)
    return assignment
