"""Lists what lies directly in a class's folder or zip."""

import os
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from knn_cli.core.errors import KnnError
from knn_cli.judge.files.listing import is_clutter, natural_order, readable_path
from knn_cli.judge.languages.language import ending_of
from knn_cli.judge.submissions.handed_in import GENERATED, Listing, folder_listing, on_disk, zip_listing


class Entry(NamedTuple):
    """A file or a folder that lies directly in the class's."""

    name: str
    is_folder: bool
    # Lists a folder's files, or a file under the name that it is given. It may raise KnnError or OSError.
    list_files: Callable[[str], Listing]


def entries_of(path: str) -> list[Entry]:
    """Return the entries of a folder or a zip in natural order, without clutter."""
    entries = _on_disk(path) if os.path.isdir(path) else _in_zip(path)
    kept = (entry for entry in entries if not GENERATED.match(f"{entry.name}/"))
    return sorted(kept, key=lambda entry: natural_order(entry.name))


def _on_disk(folder: str) -> list[Entry]:
    def list_files(path: str, name: str) -> Listing:
        if (
            os.path.islink(path)
            and os.path.isfile(path)
            and ending_of(os.path.realpath(path)) != ending_of(path)
        ):
            raise KnnError("it is a link to another kind of file")  # such as a test's answer
        return folder_listing(path) if os.path.isdir(path) else {name: on_disk(path)}

    paths = {name: os.path.join(folder, name) for name in sorted(os.listdir(folder)) if not is_clutter(name)}
    return [
        Entry(readable_path(name), os.path.isdir(path), partial(list_files, path))
        for name, path in paths.items()
    ]


def _in_zip(path: str) -> list[Entry]:
    def list_files(group: Listing, name: str) -> Listing:
        return {file_path or name: file for file_path, file in group.items()}

    groups = _by_top_name(zip_listing(path, readable_path(path)))
    # Zipping the class's folder puts that folder at the top, unlike the export of a class of one.
    while len(groups) == 1:
        ((top, group),) = groups.items()
        if not group or "" in group or "_assignsubmission_" in top:
            break
        groups = _by_top_name(group)
    return [Entry(name, "" not in group, partial(list_files, group)) for name, group in groups.items()]


def _by_top_name(listing: Listing) -> dict[str, Listing]:
    """Group the files by their first name. A file that is not in a folder has the empty path there."""
    groups: dict[str, Listing] = {}
    for path, file in listing.items():
        top, slash, rest = path.partition("/")
        if top:
            groups.setdefault(top, {}).update({rest: file} if rest or not slash else {})
    return groups
