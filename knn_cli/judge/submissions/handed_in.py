"""Reads the files that one author handed in: a folder, a zip, or a source file with its headers."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from knn_cli.core.errors import KnnError
from knn_cli.core.limits import MAX_SUBMISSION_BYTES, MAX_SUBMISSION_FILES, MAX_SUBMISSION_ZIP_BYTES
from knn_cli.formats.scan.stream import BYTE_ORDER_MARK
from knn_cli.judge.check.rejections import abridged
from knn_cli.judge.files.listing import is_clutter, natural_order, read_file, readable_path
from knn_cli.judge.languages.language import Files, ending_of, stem_of
from knn_cli.judge.languages.registry import LANGUAGE_NAMES, LANGUAGES, language_of
from knn_cli.judge.submissions.authors_files import has_entry_point
from knn_cli.judge.submissions.sources import names_used

MAX_ZIPS = 20  # among one author's files
USEFUL_ENDINGS = {ending for language in LANGUAGES for ending in language.endings + language.attachments}
# What tools have made or fetched, which is never the author's work.
GENERATED = re.compile(r"(^|/)(node_modules/|site-packages/|venv/|CMakeFiles/|tempCodeRunnerFile\.)")
# Folders for what is built. Some authors keep their only sources there.
BUILD_FOLDER = re.compile(r"(^|/)(build|cmake-build-[^/]*|target|out|bin|obj|dist|x64|Debug|Release|env)/")


class StoredFile(NamedTuple):
    """A file on disk or in a zip, which has not been read yet."""

    size: int
    read: Callable[[], bytes]  # may raise KnnError or OSError


Listing = dict[str, StoredFile]  # by relative path, with `/` between folders


def on_disk(path: str) -> StoredFile:
    """Return the file at that path. Raise KnnError for anything but a plain file, such as a broken link."""
    if not os.path.isfile(path):
        raise KnnError("it is no file that can be read")
    return StoredFile(os.path.getsize(path), partial(read_file, path))


def folder_listing(folder: str) -> Listing:
    """List an author's folder at any depth. Links that lead out of it are left out, as we read unconfined."""

    def refuse(error: OSError) -> None:
        raise error

    listing, root = {}, os.path.join(os.path.realpath(folder), "")
    for above, folders, names in os.walk(root, onerror=refuse):
        folders[:] = (name for name in folders if not (is_clutter(name) or GENERATED.match(f"{name}/")))
        for path in (os.path.join(above, name) for name in names if not is_clutter(name)):
            if file := file_within(root, path.removeprefix(root)):
                listing[readable_path(path.removeprefix(root))] = file
    return listing


def zip_listing(source: str | bytes, name: str) -> Listing:
    """List a zip, from its path or its bytes. A folder has an entry too, whose name ends with `/`."""
    from knn_cli.judge.files.zips import Zip

    archive = Zip(source, name)
    return {
        re.sub("/+", "/", path).lstrip("/"): StoredFile(member.file_size, partial(archive.read, path))
        for path, member in archive.members.items()
    }


def read_files(listing: Listing) -> Files:
    """Read the sources and what they may need, from zips too. Raise KnnError for none, or too many."""
    unpacked = dict(_unpacked(listing))
    useful = {path: file for path, file in unpacked.items() if ending_of(path) in USEFUL_ENDINGS}
    written = {path: file for path, file in useful.items() if not BUILD_FOLDER.search(path)}
    if not any(map(language_of, useful)):
        names = abridged(sorted(map(posixpath.basename, unpacked), key=natural_order), ", ")
        raise KnnError(f"it has no source in {LANGUAGE_NAMES}, only {names}" if names else "it is empty")
    files = _read_within_limits(written if any(map(language_of, written)) else useful)
    if len(files) == len(useful):
        return files
    # A build folder's file is the author's after all if a source needs it.
    lacking = {posixpath.basename(name) for path in files for name in names_used(path, files[path])}
    lacking -= {name for path in files for name in (posixpath.basename(path), stem_of(path))}
    needed = {
        path: file for path, file in useful.items() if {posixpath.basename(path), stem_of(path)} & lacking
    }
    return files | _read_within_limits(needed)


def _read_within_limits(listing: Listing) -> Files:
    if (
        len(listing) > MAX_SUBMISSION_FILES
        or sum(file.size for file in listing.values()) > MAX_SUBMISSION_BYTES
    ):
        raise KnnError(f"its sources pass {MAX_SUBMISSION_FILES} files or {MAX_SUBMISSION_BYTES >> 20} MB")
    return {path: _as_compilers_read(listing[path].read()) for path in sorted(listing, key=natural_order)}


def with_its_headers(name: str, file: StoredFile, find: Callable[[str], StoredFile | None]) -> Listing:
    """List a lone source file, first, and what it includes, other programs aside.

    `find` gives the file at a path relative to the source's folder, if that one may be included.
    """
    language, listing, pending = language_of(name), {name: file}, [name]
    if not (language and language.includes_text):
        return listing
    while pending and listing[user := pending.pop()].size <= MAX_SUBMISSION_BYTES:
        for used in sorted(names_used(user, _as_compilers_read(listing[user].read()))):
            for base in (posixpath.dirname(user), ""):
                path = posixpath.normpath(posixpath.join(base, used))
                is_wanted = path not in listing and (
                    ending_of(path) in language.attachments or language_of(path)
                )
                found = find(path) if is_wanted else None
                if found and not (language_of(path) and has_entry_point(path, found.read())):
                    listing[path] = found
                    pending.append(path)
    return listing


def file_within(folder: str, path: str) -> StoredFile | None:
    """Return the file at that relative path, unless there is none or it really lies outside the folder."""
    root = os.path.join(os.path.realpath(folder), "")
    real_path = os.path.realpath(os.path.join(root, path))
    is_inside = real_path.startswith(root) and not path.startswith(("/", "../"))
    return on_disk(real_path) if is_inside and os.path.isfile(real_path) else None


def _unpacked(listing: Listing) -> Iterator[tuple[str, StoredFile]]:
    """Yield the author's own files, with each zip among them as a folder, or in its place if it is alone."""
    pending, zip_count, zip_bytes = [("", listing)], 0, 0
    while pending:
        above, files = pending.pop()
        for path, file in files.items():
            if GENERATED.search(path) or path.endswith("/") or not path:
                continue
            if ending_of(path) != ".zip":
                yield above + path, file
                continue
            zip_count, zip_bytes = zip_count + 1, zip_bytes + file.size
            if zip_count > MAX_ZIPS or zip_bytes > MAX_SUBMISSION_ZIP_BYTES:
                raise KnnError(
                    f"it holds more than {MAX_ZIPS} zips, or {MAX_SUBMISSION_ZIP_BYTES >> 20} MB of them"
                )
            folder = above if len(files) == 1 else f"{above}{path}/"
            pending.append((folder, zip_listing(file.read(), posixpath.basename(path))))


def _as_compilers_read(source: bytes) -> bytes:
    """Drop a byte order mark, and turn UTF-16, which Visual Studio and Notepad may save, into UTF-8."""
    if source.startswith((b"\xff\xfe", b"\xfe\xff")):
        return source.decode("utf-16", "replace").encode()
    return source.removeprefix(BYTE_ORDER_MARK)
