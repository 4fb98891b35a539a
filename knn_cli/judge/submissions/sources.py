"""Picks a program out of the files that one author handed in."""

import posixpath
import re
from collections.abc import Iterable
from typing import NamedTuple

from knn_cli.core.errors import KnnError
from knn_cli.judge.check.rejections import abridged
from knn_cli.judge.files.listing import natural_order
from knn_cli.judge.languages.language import Files, Language, code_only, ending_of
from knn_cli.judge.languages.registry import language_of

MAIN_STEMS = ("main", "solution", "__main__")
# Unit tests and a project's own tooling, which need libraries that a judge does not have.
TOOLING = re.compile(
    r"(^|/)((?i:tests?)[/_]|(setup|conftest|__init__)\.)|(_test|[a-z]Tests?|\.test|\.config)\.\w+$"
)


class Sources(NamedTuple):
    """The files of one program, under the paths with which it is built."""

    language: Language
    files: Files
    main: str  # the path of the file in which it starts

    def compiled_paths(self) -> list[str]:
        """Return the files that the compiler is given, with the main file first."""
        endings = self.language.endings + self.language.companions
        included = _referenced(self.files, self.files) if self.language.includes_text else set()
        others = (path for path in self.files if ending_of(path) in endings and path not in included)
        return list(dict.fromkeys([self.main, *others]))

    def fingerprint(self) -> tuple[bytes, ...]:
        """Return a key that is the same for programs that differ only in their files' names and line ends."""
        return tuple(sorted(text.replace(b"\r\n", b"\n").rstrip() for text in self.files.values()))


def names_used(language: Language, source: bytes) -> set[str]:
    """Return the names of the files that a source refers to, as it writes them."""
    matches = re.finditer(language.reference, source) if language.reference else ()
    return {found[found.lastindex or 0].decode(errors="replace") for found in matches}


def has_entry_point(path: str, source: bytes) -> bool:
    """Return whether the file is a source in which a program could start."""
    language = language_of(path)
    return bool(language and re.search(language.entry_point, code_only(source)))


def main_candidates(files: Files) -> list[str]:
    """Return the files that could be the program, by elimination. Copies of one file count once."""
    paths = sorted(filter(language_of, files), key=lambda path: (path.count("/"), natural_order(path)))
    paths = [path for path in paths if has_entry_point(path, files[path])] or paths
    paths = [path for path in paths if not TOOLING.search(path)] or paths
    referenced = _referenced((path for path in files if not TOOLING.search(path)), files)
    paths = [path for path in paths if path not in referenced or is_named_main(path)] or paths
    return list({files[path]: path for path in reversed(paths)}.values())[::-1]


def is_named_main(path: str) -> bool:
    """Return whether the file's name says that the program starts there."""
    return _stem(path).lower() in MAIN_STEMS


def program_among(files: Files) -> Sources:
    """Return the one program in the files, which must include a source. Raise KnnError if there are more."""
    candidates = main_candidates(files)
    main, *rivals = [path for path in candidates if is_named_main(path)] or candidates
    if rivals:
        names = abridged([main, *rivals], ", ")
        raise KnnError(f"it holds several programs ({names}); keep one, or give only one the name main")
    return program_from(main, files)


def program_from(main: str, files: Files) -> Sources:
    """Return the program that starts in that source file, without other programs and unit tests."""
    language = language_of(main)
    assert language
    endings = language.endings + language.companions + language.attachments
    files = {path: text for path, text in files.items() if ending_of(path) in endings}
    used = {main}
    while more := _referenced(used, files, language) - used:
        used |= more
    kept = {path: files[path] for path in files if path in used}
    for path, text in files.items():
        is_other_program = language.entry_point and has_entry_point(path, text)
        is_copy = language.entry_point and text in kept.values()  # it would define everything twice
        if not (is_other_program or is_copy or TOOLING.search(path)) or (not text and path not in kept):
            kept[path] = text
    saved_as = {path: language.save_as(path, kept) for path in kept}
    saved = {new: kept[path] for path, new in saved_as.items() if new}
    return Sources(language, saved | {saved_as[main] or main: files[main]}, saved_as[main] or main)


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _referenced(users: Iterable[str], files: Files, fallback: Language | None = None) -> set[str]:
    """Return the files that any of the users refers to, other than itself.

    A name with an ending stands for every file so named, and one without for those in the user's language.
    Users that are not sources, such as headers, are read as being in the `fallback` language.
    """
    by_name: dict[tuple[str, str], list[str]] = {}
    for path in files:
        by_name.setdefault((posixpath.basename(path), ""), []).append(path)
        if language := language_of(path):
            by_name.setdefault((_stem(path), language.name), []).append(path)
    return {
        path
        for user in users
        if (language := language_of(user) or fallback)
        for name in map(posixpath.basename, names_used(language, files[user]))
        for path in by_name.get((name, ""), []) + by_name.get((name, language.name), [])
        if path != user
    }
