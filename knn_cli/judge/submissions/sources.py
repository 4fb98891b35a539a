"""The source files of one program."""

import posixpath
from typing import NamedTuple

from knn_cli.judge.languages.language import Files, Language, ending_of, stem_of
from knn_cli.judge.languages.registry import LANGUAGES, language_of


class Sources(NamedTuple):
    """The files of one program, under the paths with which it is built."""

    language: Language
    files: Files
    main: str  # the path of the file in which it starts

    def compiled_paths(self) -> list[str]:
        """Return the files that the compiler is given, with the main file first."""
        endings = self.language.endings + self.language.companions
        included = set().union(*references(self.files).values()) if self.language.includes_text else set()
        others = (path for path in self.files if ending_of(path) in endings and path not in included)
        return list(dict.fromkeys([self.main, *others]))

    def fingerprint(self) -> tuple[bytes, ...]:
        """Return a key that is the same for programs that differ only in their files' names and line ends."""
        return tuple(sorted(text.replace(b"\r\n", b"\n").rstrip() for text in self.files.values()))


def names_used(path: str, source: bytes) -> set[str]:
    """Return the names of the files that a source or a header includes or imports, as it writes them."""
    readers = (language for language in LANGUAGES if ending_of(path) in language.attachments)
    language = language_of(path) or next(readers, None)
    return {name.decode(errors="replace") for name in language.names_used(source)} if language else set()


def references(files: Files) -> dict[str, set[str]]:
    """Return the other files that each file includes or imports.

    Folders are ignored. A name stands for every file so named, with any ending of the same language added.
    """
    by_name: dict[tuple[str, str], set[str]] = {}
    # Text is included by its full name, so <queue> does not stand for queue.cpp.
    languages = {
        path: language.name if (language := language_of(path)) and not language.includes_text else ""
        for path in files
    }
    for path, language_name in languages.items():
        by_name.setdefault((posixpath.basename(path), ""), set()).add(path)
        if language_name:
            by_name.setdefault((stem_of(path), language_name), set()).add(path)
    return {
        path: {
            other
            for name in map(posixpath.basename, names_used(path, source))
            for key in ((name, ""), (name, languages[path]))
            for other in by_name.get(key, ())
            if other != path
        }
        for path, source in files.items()
    }
