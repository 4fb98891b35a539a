"""Turns a class's folder or zip into submissions, one for each student."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from knn_cli.core.errors import KnnError
from knn_cli.judge.files.listing import is_clutter, natural_order, readable_path, unused_name
from knn_cli.judge.languages.registry import LANGUAGE_NAMES, language_of
from knn_cli.judge.submissions.exports import by_student
from knn_cli.judge.submissions.handed_in import Listing, folder_listing, on_disk, read_files, zip_listing
from knn_cli.judge.submissions.project import Project, is_named_main
from knn_cli.judge.submissions.sources import Sources
from knn_cli.judge.submissions.submission import (
    Submission,
    container_listing,
    is_container,
    sources_of_file,
    submission_at,
)


class Entry(NamedTuple):
    """A file or a folder that lies directly in the class's."""

    name: str
    list_files: Callable[
        [str], Listing
    ]  # given what to call it if it is a file; may raise KnnError or OSError
    path: str = ""  # if it is a source file on disk, where headers may lie beside it


def submissions_in(path: str) -> list[Submission]:
    """Return a submission for each student in a folder or a zip, or the one in any other file.

    A student's fault goes into that submission. Raise KnnError only if there is nothing at all to judge.
    """
    if not (os.path.exists(path) and is_container(path)):
        return [submission_at(path)]
    entries = list(_entries_on_disk(path) if os.path.isdir(path) else _entries_in_zip(path))
    if _is_one_project(path, entries):
        return [submission_at(path)]
    entries.sort(key=lambda entry: natural_order(entry.name))
    above = os.path.join(readable_path(path), "")
    submissions = [
        _submission(above + student, {name: entries[index] for name, index in indexes.items()})
        for student, indexes in by_student([entry.name for entry in entries])
    ]
    if not submissions:
        raise KnnError(f"{readable_path(path)} holds no source file in {LANGUAGE_NAMES}")
    # A header that lies loose in the class's folder is no student, if a loose source includes it.
    loose = {above + entry.name for entry in entries if entry.path}
    included = {
        above + file
        for name, sources, *_ in submissions
        if name in loose and sources
        for file in sources.files
        if not language_of(file)
    }
    return [submission for submission in submissions if submission.name not in included]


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


def _entries_on_disk(folder: str) -> Iterator[Entry]:
    def list_files(path: str, name: str) -> Listing:
        return folder_listing(path) if os.path.isdir(path) else {name: on_disk(path)}

    for name in sorted(os.listdir(folder)):
        if not is_clutter(name):
            path = os.path.join(folder, name)
            is_source = language_of(name) and os.path.isfile(path)
            yield Entry(readable_path(name), partial(list_files, path), path if is_source else "")


def _entries_in_zip(path: str) -> Iterator[Entry]:
    def by_top_name(listing: Listing) -> dict[str, Listing]:
        """Group the files by their first name. A file that is not in a folder has the empty path there."""
        groups: dict[str, Listing] = {}
        for file_path, file in listing.items():
            top, slash, rest = file_path.partition("/")
            if top:
                groups.setdefault(top, {}).update({rest: file} if rest or not slash else {})
        return groups

    def list_files(group: Listing, name: str) -> Listing:
        return {file_path or name: file for file_path, file in group.items()}

    groups = by_top_name(zip_listing(path, readable_path(path)))
    # Zipping the class's folder puts that folder at the top, unlike the export of a class of one.
    while len(groups) == 1:
        ((top, group),) = groups.items()
        if not group or "" in group or "_assignsubmission_" in top:
            break
        groups = by_top_name(group)
    return (Entry(name, partial(list_files, group)) for name, group in groups.items())


def _is_one_project(path: str, entries: list[Entry]) -> bool:
    """Return whether this is one author's project and no class: it has a `main` or `src`, and one program."""
    if len(entries) > 1 and any(entry.name == "src" or is_named_main(entry.name) for entry in entries):
        with suppress(KnnError, OSError):
            return len(Project(read_files(container_listing(path))).main_files()) == 1
    return False


def _submission(name: str, entries: dict[str, Entry]) -> Submission:
    """Return the submission that is made of those entries, each under the name that its author gave it."""
    try:
        return Submission(name, _sources(entries))
    except KnnError as error:
        return Submission(name, fault=str(error))
    except OSError as error:
        return Submission(name, fault=f"it cannot be read: {error.strerror}")


def _sources(entries: dict[str, Entry]) -> Sources:
    (name, first), *others = entries.items()
    if first.path and not others and name == first.name:
        return sources_of_file(first.path)
    listing: Listing = {}
    for name, entry in entries.items():
        listing |= entry.list_files(name)
    return Project(read_files(listing)).solution()
