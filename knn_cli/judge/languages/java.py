"""What Java needs that other languages do not: files named for their classes, and a main class."""

import posixpath
import re

from knn_cli.judge.files.listing import files_under, read_file, readable_name
from knn_cli.judge.languages.language import Files, code_only, stem_of

BRACE_OR_PUBLIC_CLASS = re.compile(
    rb"[{}]|\bpublic\s+(?:(?:final|abstract|strictfp|sealed|non-sealed)\s+)*"
    rb"(?:class|record|enum|@?interface)\s+([^\s{<(/]+)"
)
# The name and the signature of `main`, as they stand among a class file's constants.
MAIN_METHOD = b"\x00\x04main", b"([Ljava/lang/String;)V"


def path_for_class(path: str, files: Files) -> str | None:
    """Return the path with the name of the file's public top-level class, if it has one, as javac demands."""
    folder, name = posixpath.split(path)
    if name == "module-info.java":  # an editor's, and programs are run without modules
        return None
    stem, depth = stem_of(path), 0
    for found in BRACE_OR_PUBLIC_CLASS.finditer(code_only(files[path])):
        if found[1] and not depth:
            stem = readable_name(found[1])
            break
        depth += {b"{": 1, b"}": -1}.get(found[0], 0)
    return posixpath.join(folder, f"{stem}.java")


def main_class(out: str, main: str) -> list[str]:
    """Return, as one word, the qualified name of a compiled class that has a main method.

    If several have one, the one that the main file is named for wins, and then Main.
    """
    preferred = stem_of(main)
    classes = [
        path.removeprefix(f"{out}/").removesuffix(".class").split("/")
        for path in sorted(files_under(out))
        if all(part in read_file(path) for part in MAIN_METHOD)
    ]
    best = min(classes, key=lambda names: (names[-1] != preferred, names[-1] != "Main"), default=[preferred])
    return [".".join(best)]
