"""Turns a class's folder or zip into submissions, one for each student."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from knn_cli.core.errors import KnnError
from knn_cli.core.observer import Observer
from knn_cli.judge.files.listing import readable_path, unused_name
from knn_cli.judge.languages.language import ending_of
from knn_cli.judge.languages.registry import LANGUAGE_NAMES, language_of
from knn_cli.judge.submissions.authors_files import AuthorsFiles, is_named_main
from knn_cli.judge.submissions.entries import Entry, entries_of
from knn_cli.judge.submissions.exports import by_student
from knn_cli.judge.submissions.handed_in import (
    BUILD_FOLDER,
    Listing,
    StoredFile,
    read_files,
    with_its_headers,
)
from knn_cli.judge.submissions.sources import Sources
from knn_cli.judge.submissions.submission import (
    Submission,
    container_listing,
    is_container,
    sources_of,
    submission_at,
)

ARCHIVE_ENDINGS = (".zip", ".rar", ".7z", ".tar", ".gz", ".tgz")
# What lies at the top of a project, and not of a class.
PROJECT_SIGN = re.compile(
    r"src|CMakeLists\.txt|[Mm]akefile|pom\.xml|build\.gradle.*|Cargo\.toml|go\.mod|package\.json|pyproject\.toml"
    r"|.*\.(sln|vcxproj|cbp|dev|iml)"
)
UNREADABLE = (KnnError, OSError, RecursionError)  # the last for folders nested very deeply


class HandedIn(NamedTuple):
    """The submissions that the paths on a command line stand for."""

    submissions: list[Submission]
    has_class: bool


def read_submissions(paths: Sequence[str], observer: Observer, *, may_be_class: bool) -> HandedIn:
    """Return a submission for each student of each class, and one for any other path.

    A fault goes into its submission, and stops no other. Raise KnnError for one in the only path.
    """
    submissions, has_class = [], False
    for path in paths:
        try:
            entries = (
                entries_of(path) if may_be_class and os.path.exists(path) and is_container(path) else None
            )
            if entries is None or _is_one_project(path, entries):
                submissions.append(submission_at(path))
                if entries:
                    observer.note(
                        f"{readable_path(path)} holds just one program, so it is one submission and no class"
                    )
            elif entries:
                submissions += _students(os.path.join(readable_path(path), ""), entries)
                has_class = True
            else:
                raise KnnError(f"{readable_path(path)} holds no source file in {LANGUAGE_NAMES}")
        except KnnError as error:
            if len(paths) == 1 or not os.path.exists(path):
                raise
            submissions.append(Submission(readable_path(path), fault=str(error)))
    return HandedIn(submissions, has_class)


def told_apart(submissions: list[Submission]) -> list[Submission]:
    """Return the submissions with a number after any name that repeats, and with identical ones marked."""
    taken: set[str] = set()
    named = [submission._replace(name=unused_name(submission.name, taken)) for submission in submissions]
    names_by_sources: dict[tuple[bytes, ...], list[str]] = {}
    for submission in named:
        if submission.sources:
            names_by_sources.setdefault(submission.sources.fingerprint(), []).append(submission.name)
    twins = {
        name: names[1] if name == names[0] else names[0]
        for names in names_by_sources.values()
        if len(names) > 1
        for name in names
    }
    return [submission._replace(identical_to=twins.get(submission.name, "")) for submission in named]


def _is_one_project(path: str, entries: list[Entry]) -> bool:
    """Return whether the entries are the parts of one program, and none can be another student's."""
    if len(entries) < 2 or any(ending_of(entry.name) in ARCHIVE_ENDINGS for entry in entries):
        return False
    has_sign = any(PROJECT_SIGN.fullmatch(entry.name) or is_named_main(entry.name) for entry in entries)
    folders = [entry for entry in entries if entry.is_folder]
    if folders and not has_sign:
        return False
    with suppress(*UNREADABLE):
        files = AuthorsFiles(read_files(container_listing(path)))
        if not has_sign:
            return sum(1 for entry in entries if language_of(entry.name)) > 1 and files.is_one_whole()
        main, *rivals = files.possible_solutions()
        used = {name for file in files.program_from(main).files for name in file.split("/")}
        return not rivals and not any(
            any(map(language_of, folder.list_files(folder.name)))
            for folder in folders
            if not (
                folder.name in used
                or folder.name in ("test", "tests")
                or BUILD_FOLDER.match(f"{folder.name}/")
            )
        )
    return False


def _students(above: str, entries: list[Entry]) -> list[Submission]:
    """Return a submission for each student. A loose header that a loose source includes is no student."""
    loose = {entry.name: entry for entry in entries if not (entry.is_folder or language_of(entry.name))}
    included: set[str] = set()

    def loose_header(name: str) -> StoredFile | None:
        if name not in loose:
            return None
        included.add(name)
        return loose[name].list_files(name)[name]

    def sources(parts: dict[str, Entry]) -> Sources:
        (name, first), *others = parts.items()
        if others or first.is_folder or not language_of(name):
            return AuthorsFiles(read_files(_listing(parts))).solution()
        return sources_of(with_its_headers(name, first.list_files(name)[name], loose_header))

    submissions = []
    for name, parts in _grouped(entries):
        try:
            submissions.append(Submission(name, sources(parts)))
        except UNREADABLE as error:
            cause = (
                str(error)
                if isinstance(error, KnnError)
                else f"it cannot be read: {getattr(error, 'strerror', error)}"
            )
            submissions.append(Submission(name, fault=cause))
    return [each._replace(name=above + each.name) for each in submissions if each.name not in included]


def _grouped(entries: list[Entry]) -> Iterator[tuple[str, dict[str, Entry]]]:
    """Yield each student's name, and their entries under the names that they gave them.

    Entries that only look like one student's stay apart if they hold several solutions.
    """
    for student in by_student([entry.name for entry in entries]):
        parts = {name: entries[index] for name, index in student.entries.items()}
        if len(parts) > 1 and not student.is_certain and _holds_several_solutions(parts):
            yield from ((entry.name, {entry.name: entry}) for entry in parts.values())
        else:
            yield student.name, parts


def _holds_several_solutions(parts: dict[str, Entry]) -> bool:
    try:
        return len(AuthorsFiles(read_files(_listing(parts))).possible_solutions()) > 1
    except UNREADABLE:
        return True


def _listing(parts: dict[str, Entry]) -> Listing:
    """List the entries as one author's files. Several folders keep their names to stay apart."""
    has_several_folders = sum(1 for entry in parts.values() if entry.is_folder) > 1
    return {
        f"{name}/{path}" if entry.is_folder and has_several_folders else path: file
        for name, entry in parts.items()
        for path, file in entry.list_files(name).items()
    }
