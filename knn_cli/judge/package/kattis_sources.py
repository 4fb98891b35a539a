"""Rearranges a solution's files so that Kattis and DOMjudge build and start it as knn does.

Both allow few characters in a name, give the compiler every source file, and pass no include path. Kattis
starts the file called `main`, or else the first by name. DOMjudge starts the first in the zip, and takes no
subfolders.
"""

import posixpath
import re
from collections.abc import Iterable

from knn_cli.core.errors import KnnError
from knn_cli.judge.languages.language import Files, Language, code_only, ending_of
from knn_cli.judge.languages.registry import JAVA, language_of
from knn_cli.judge.submissions.sources import Sources

MAX_STEM = 100
UNKNOWN_ENDINGS = {".C", ".c++", ".py3", ".cjs"}  # to one judge or both
INCLUDE = re.compile(rb'(?m)^([ \t]*#[ \t]*include[ \t]*)(["<])([^">\n]+)[">]')
JAVA_PACKAGE = re.compile(rb"(?m)^[ \t]*package\s+([\w.]+)\s*;")
JAVA_OUTLINE = re.compile(rb"[{}]|\b(?:class|record|enum|interface)\s+([^\s{<(]+)|\bvoid\s+main\s*\(")


def legal_name(name: str) -> str:
    """Return a name for a file or a folder that both judges allow, and that is the same if they allow it."""
    stem, ending = posixpath.splitext(name)
    stem = "_".join(re.findall(r"[A-Za-z0-9_.-]+", stem)).lstrip(".-")[:MAX_STEM]
    return (stem or "solution") + re.sub(r"[^A-Za-z0-9_.]", "x", ending)


def kattis_sources(sources: Sources) -> Sources:
    """Return the same program, rearranged, with its main file first. Raise KnnError if it cannot be."""
    if sources.language is JAVA:
        return _started_by_name(_moved(_in_default_package(sources), _flat_names(sources)))
    if sources.language.includes_text:
        names = _flat_names(sources)
        return _moved(_with_includes_renamed(sources, names), names)
    names = _nested_names(sources)
    if _started_by_kattis(names.values(), sources.language) != names[sources.main]:
        folder, ending = posixpath.dirname(names[sources.main]), ending_of(names[sources.main])
        names[sources.main] = posixpath.join(folder, f"main{ending}")
    return _moved(sources, names)


def _flat_names(sources: Sources) -> dict[str, str]:
    """Return each file's name in a single folder, where only what is compiled has a source's ending."""
    compiled, names = sources.compiled_paths(), {}
    for path in sources.files:
        name = posixpath.basename(path)
        if path in compiled:
            name = _with_known_ending(name, sources)
        elif language_of(path):  # it is included, and must not be compiled a second time
            name += ".h"
        names[path] = legal_name(name)
    return names


def _nested_names(sources: Sources) -> dict[str, str]:
    """Return each file's path beneath the folder that holds them all. Modules find each other by these."""
    root = posixpath.commonpath([posixpath.dirname(path) for path in sources.files])
    paths = {path: path.removeprefix(root).lstrip("/") for path in sources.files}
    paths[sources.main] = _with_known_ending(paths[sources.main], sources)
    return {path: "/".join(map(legal_name, new.split("/"))) for path, new in paths.items()}


def _with_known_ending(path: str, sources: Sources) -> str:
    ending, endings = ending_of(path), sources.language.endings
    is_known = ending in endings and ending not in UNKNOWN_ENDINGS
    return posixpath.splitext(path)[0] + (ending if is_known else endings[0])


def _moved(sources: Sources, names: dict[str, str]) -> Sources:
    """Return the program with each file under its new name. Raise KnnError if two would share one."""
    owners: dict[str, str] = {}
    for path, name in names.items():
        if owners.setdefault(name, path) != path:
            raise KnnError(f"{owners[name]} and {path} would both be {name} on the judge; rename one")
    files = {names[path]: sources.files[path] for path in [sources.main, *sources.files]}
    return sources._replace(files=files, main=names[sources.main])


def _started_by_kattis(paths: Iterable[str], language: Language) -> str:
    candidates = sorted(path for path in paths if language_of(path) is language)
    return min(candidates, key=lambda path: not posixpath.basename(path).lower().startswith("main."))


def _with_includes_renamed(sources: Sources, names: dict[str, str]) -> Sources:
    """Make each `#include` of the program's own files name the file beside it."""
    new_names = {posixpath.basename(path).encode(): name.encode() for path, name in names.items()}
    includes = (found for text in sources.files.values() for found in INCLUDE.finditer(text))
    quoted = {posixpath.basename(found[3]) for found in includes if found[2] == b'"'}

    def renamed(found: re.Match[bytes]) -> bytes:
        name = posixpath.basename(found[3])
        is_system_header = found[2] == b"<" and name in quoted  # as <math.h> is, beside an own "math.h"
        return (
            found[0] if name not in new_names or is_system_header else b'%b"%b"' % (found[1], new_names[name])
        )

    return sources._replace(files={path: INCLUDE.sub(renamed, text) for path, text in sources.files.items()})


def _in_default_package(sources: Sources) -> Sources:
    """Drop Java's package declarations and the imports of them, as Kattis starts a class by its bare name."""
    packages = {name for text in sources.files.values() for name in JAVA_PACKAGE.findall(text)}
    files: Files = {}
    for path, text in sources.files.items():
        files[path] = JAVA_PACKAGE.sub(b"", text)
        for package in packages:
            files[path] = re.sub(rb"\bimport\s+%b\.(\w+|\*)\s*;" % re.escape(package), b"", files[path])
    return sources._replace(files=files)


def _started_by_name(sources: Sources) -> Sources:
    """See to it that the Java file which Kattis starts is named for a class with a main method."""
    start = _class_with_main(sources.files[sources.main])
    name = JAVA.save_as(f"{start}.java", {f"{start}.java": sources.files[sources.main]})
    sources = _moved(sources, {path: path for path in sources.files} | {sources.main: legal_name(name or "")})
    if _started_by_kattis(sources.files, JAVA) == f"{start}.java":
        return sources
    if "Main.java" in sources.files:
        raise KnnError(f"Kattis would start the class Main instead of {start}; move the main method there")
    launcher = "// Kattis starts the class that this file is named for.\n"
    if start != "Main":
        call = f"public static void main(String[] words) throws Throwable {{ {start}.main(words); }}"
        launcher += f"public class Main {{ {call} }}\n"
    return sources._replace(files=sources.files | {"Main.java": launcher.encode()})


def _class_with_main(source: bytes) -> str:
    """Return the name of the top-level Java class in which the first main method stands."""
    name, depth = b"Main", 0
    for found in JAVA_OUTLINE.finditer(code_only(source)):
        if found[0].startswith(b"void"):
            break
        name = found[1] if found[1] and not depth else name
        depth += {b"{": 1, b"}": -1}.get(found[0], 0)
    return name.decode(errors="replace")
