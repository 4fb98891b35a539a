"""Picks the program out of the files that one author handed in, by elimination and never by a guess."""

import posixpath
import re

from knn_cli.core.errors import KnnError
from knn_cli.judge.check.rejections import abridged
from knn_cli.judge.files.listing import natural_order
from knn_cli.judge.languages.language import Files, code_only, ending_of, stem_of, without_comments
from knn_cli.judge.languages.registry import language_of
from knn_cli.judge.submissions.sources import Sources, references

MAIN_STEMS = ("main", "solution", "__main__")
# Unit tests and a project's own tooling, which need libraries that a judge does not have.
TOOLING = re.compile(
    r"(^|/)((?i:tests?)[/_]|Test[A-Z]|(setup|conftest|__init__)\.)|(_test|[a-z]Tests?|\.test|\.config)\.\w+$"
)
BARE_TEST_STEMS = ("test", "tests")  # such a file is as often the program itself, if one can start in it


def has_entry_point(path: str, source: bytes) -> bool:
    """Return whether the file is a source that says where a program starts, as a main function does."""
    language = language_of(path)
    return bool(language and re.search(language.entry_point, code_only(source, language.comments)))


def is_named_main(path: str) -> bool:
    """Return whether the file's name says that the program starts there."""
    return stem_of(path).lower() in MAIN_STEMS


class AuthorsFiles:
    """The files that one author handed in, which include a source. They may make several programs."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._languages = {path: language for path in files if (language := language_of(path))}
        self._references = references(files)
        self._with_entry_point = {path for path in files if has_entry_point(path, files[path])}
        self._reading_input = {
            path
            for path, language in self._languages.items()
            if re.search(language.input_sign, without_comments(files[path], language.comments))
        }
        # The folder that holds all the sources may have any name, even `test`.
        above = posixpath.commonpath([posixpath.dirname(path) for path in self._languages])
        self._tooling = {path for path in files if TOOLING.search(path.removeprefix(above))}

    def main_files(self) -> list[str]:
        """Return the files in which a program could start.

        A file that another uses is only a part of that one, unless it has an entry point and reads input.
        """
        paths = sorted(self._languages, key=lambda path: (path.count("/"), natural_order(path)))
        paths = [
            path for path in paths if self._languages[path].is_script or path in self._with_entry_point
        ] or paths
        parts = {used for path in self._files.keys() - self._tooling for used in self._references[path]}
        parts -= self._with_entry_point & self._reading_input
        return [path for path in paths if path not in parts or is_named_main(path)] or paths

    def possible_solutions(self) -> list[str]:
        """Return the main files but for those that read no input, and for unit tests."""
        paths = self.main_files()
        paths = [path for path in paths if self._needed_by(path) & self._reading_input] or paths
        return [path for path in paths if path not in self._tooling] or paths

    def solution(self) -> Sources:
        """Return the one possible solution, or of several the one named main, or else raise KnnError.

        Copies of one file count once.
        """
        paths = list({self._files[path]: path for path in reversed(self.possible_solutions())}.values())[::-1]
        main, *rivals = [path for path in paths if is_named_main(path)] or paths
        if rivals:
            names = abridged([main, *rivals], ", ")
            raise KnnError(f"it holds several programs ({names}); keep one, or give only one the name main")
        return self.program_from(main)

    def is_one_whole(self) -> bool:
        """Return whether the sources are plainly one program: it reads input, and it names all the others."""
        main, *others = self.main_files()
        stems = {stem_of(path) for path in self._used_by(main)}  # so a header stands for its source
        is_whole = all(stem_of(path) in stems for path in self._languages)
        return is_whole and not others and main in self._reading_input

    def program_from(self, main: str) -> Sources:
        """Return the program that starts in that source file."""
        language = self._languages[main]
        # An interpreter may find a module in ways that do not show, and is not troubled by spare ones.
        paths = self._in_language_of(main) if language.is_script else self._needed_by(main)
        files = {path: source for path, source in self._files.items() if path in paths}
        new_paths = {path: language.save_as(path, files) for path in files}
        saved = {new_path: files[path] for path, new_path in new_paths.items() if new_path}
        new_main = new_paths[main] or main
        return Sources(language, saved | {new_main: files[main]}, new_main)

    def _in_language_of(self, main: str) -> set[str]:
        language = self._languages[main]
        endings = language.endings + language.companions + language.attachments
        return {path for path in self._files if ending_of(path) in endings}

    def _used_by(self, main: str) -> set[str]:
        """Return the main file, with all that it includes or imports, at any remove."""
        usable, used, pending = self._in_language_of(main), {main}, [main]
        while pending:
            more = (self._references[pending.pop()] & usable) - used
            used |= more
            pending += more
        return used

    def _needed_by(self, main: str) -> set[str]:
        """Return what the main file uses and, if it is compiled, all that is linked with it."""
        needed = self._used_by(main)
        if self._languages[main].is_script:
            return needed
        texts = {self._files[path] for path in needed}
        for path in sorted(self._in_language_of(main) - needed - self._with_entry_point - self._tooling):
            # A second copy of a source would define everything twice.
            is_copy = path in self._languages and self._files[path] in texts
            if not (is_copy or stem_of(path).lower() in BARE_TEST_STEMS):
                needed.add(path)
                texts.add(self._files[path])
        return needed
