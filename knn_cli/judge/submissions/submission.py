"""One thing to judge, and how a path becomes one."""

import os
import posixpath
import shlex
from functools import partial
from typing import NamedTuple

from knn_cli.core.errors import KnnError, UsageError
from knn_cli.judge.files.listing import readable_path
from knn_cli.judge.languages.language import ending_of
from knn_cli.judge.languages.registry import LANGUAGE_NAMES, language_of
from knn_cli.judge.submissions.authors_files import AuthorsFiles
from knn_cli.judge.submissions.handed_in import (
    Listing,
    file_within,
    folder_listing,
    on_disk,
    read_files,
    with_its_headers,
    zip_listing,
)
from knn_cli.judge.submissions.sources import Sources


class Submission(NamedTuple):
    """What gets one row of marks. It has exactly one of sources, a command and a fault."""

    name: str
    sources: Sources | None = None
    command: tuple[str, ...] = ()  # the user's own, which runs as it is
    fault: str = ""  # why it cannot be judged
    identical_to: str = ""  # the name of the first other submission with the same sources


def command_submission(command: list[str]) -> Submission:
    """Return the submission that runs the command."""
    return Submission(shlex.join(command), command=tuple(command))


def is_container(path: str) -> bool:
    """Return whether the path names a folder or a zip."""
    return os.path.isdir(path) or ending_of(path) == ".zip"


def container_listing(path: str) -> Listing:
    """List one author's folder or zip."""
    return folder_listing(path) if os.path.isdir(path) else zip_listing(path, readable_path(path))


def sources_of(listing: Listing) -> Sources:
    """Return the program that starts in the listing's first file."""
    return AuthorsFiles(read_files(listing)).program_from(next(iter(listing)))


def submission_at(path: str) -> Submission:
    """Return the one program in a source file, a folder, a zip or an executable file.

    Raise UsageError for any other path, and KnnError if there is not one program.
    """
    name = readable_path(path)
    if not os.path.exists(path):
        raise UsageError(f"{name} does not exist; a command goes after `--`")
    try:
        if is_container(path):
            return Submission(name, AuthorsFiles(read_files(container_listing(path))).solution())
        if language_of(path):
            find = partial(file_within, os.path.dirname(path))
            return Submission(
                name, sources_of(with_its_headers(posixpath.basename(name), on_disk(path), find))
            )
    except KnnError as error:
        raise KnnError(str(error) if str(error).startswith(name) else f"{name}: {error}") from None
    if os.access(path, os.X_OK):
        return Submission(name, command=(os.path.abspath(path),))
    raise UsageError(f"{name} is no source file in {LANGUAGE_NAMES}; a command goes after `--`")
