"""The languages that submissions may be in, and how each is compiled and run."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable
from typing import NamedTuple

from knn_cli.core.errors import KnnError
from knn_cli.judge.run import java

SANITIZERS = "-fsanitize=address,bounds,null,integer-divide-by-zero,return"


class Build(NamedTuple):
    """Where one source file is compiled."""

    folder: str  # holds a copy of the source, and what is made from it
    file: str  # that copy's name
    origin: str  # the folder of the original, where its own headers may be


class Tool(NamedTuple):
    """A program that a language needs, such as its compiler."""

    variable: str  # the environment variable that may name another program, with flags
    usual: str  # the program to use if that is not set

    def words(self) -> list[str]:
        """Return the program's absolute path and any flags. Raise KnnError if it is not installed."""
        words = shlex.split(os.environ.get(self.variable, "")) or [self.usual]
        if not (found := shutil.which(words[0])):
            raise KnnError(
                f"cannot find {words[0]}; install it, or name another in the variable {self.variable}"
            )
        return [os.path.abspath(found), *words[1:]]


class Language(NamedTuple):
    """How to recognise, compile and run the source files of one language."""

    name: str
    endings: tuple[str, ...]  # of its files' names; the first is the usual one
    tools: tuple[Tool, ...]  # all must be installed; the first is the compiler
    compile: Callable[[Build], list[str]]  # gives the compiler's arguments, for a run in the build's folder
    dialects: tuple[tuple[str, ...], ...]  # further arguments, tried in turn until one compiles
    # Gives the command that runs a build under a memory limit in MB, or nothing if there is nothing to run.
    command: Callable[[Build, float], list[str]]
    # Gives the stem of the copy's name from the source, for a language in which the original's will not do.
    stem: Callable[[bytes], str] | None = None
    time_factor: int = 1  # multiplies the time limit
    debugging: tuple[str, ...] = ()  # arguments for a build that names the line of a crash


def _native(name: str, endings: tuple[str, ...], compiler: Tool, standards: list[str]) -> Language:
    """Describe a language that gcc or clang compiles. `standards` are tried if the default one fails."""
    return Language(
        name,
        endings,
        (compiler,),
        lambda build: [
            "-O2",
            "-DONLINE_JUDGE",
            "-w",
            "-iquote",
            build.origin,
            f"./{build.file}",
            "-o",
            "solution",
            "-lm",
            "-pthread",
        ],
        ((), *((f"-std={standard}",) for standard in standards)),
        lambda build, memory_mb: [os.path.join(build.folder, "solution")],
        debugging=("-O1", "-g", SANITIZERS, "-fno-sanitize-recover=all"),
    )


def _run_java(build: Build, memory_mb: float) -> list[str]:
    main = java.main_class(build.folder, build.file.removesuffix(".java"))
    return (
        [*JAVA.words(), *java.memory_flags(memory_mb), "-DONLINE_JUDGE=true", "-cp", build.folder, main]
        if main
        else []
    )


JAVA, PYTHON = Tool("JAVA", "java"), Tool("PYTHON", sys.executable)
LANGUAGES = [
    _native("C", (".c",), Tool("CC", "cc"), ["gnu11", "gnu89"]),
    _native(
        "C++",
        (".cpp", ".cc", ".cxx", ".c++", ".C"),
        Tool("CXX", "c++"),
        ["gnu++14", "gnu++11", "gnu++98", "gnu++20"],
    ),
    Language(
        "Python",
        (".py", ".py3"),
        (PYTHON,),
        lambda build: ["-m", "py_compile", build.file],
        ((),),
        lambda build, memory_mb: [*PYTHON.words(), os.path.join(build.folder, build.file)],
        stem=lambda source: "solution",  # `heapq.py` would hide the module that it needs
    ),
    Language(
        "Java",
        (".java",),
        (Tool("JAVAC", "javac"), JAVA),
        lambda build: ["-nowarn", "-d", ".", build.file],
        (("-encoding", "UTF-8"), ("-encoding", "ISO-8859-1")),  # the second reads comments in any encoding
        _run_java,
        stem=java.public_class,
        time_factor=2,
    ),
]
_BY_ENDING = {ending: language for language in LANGUAGES for ending in language.endings}
LANGUAGE_NAMES = ", ".join(language.name for language in LANGUAGES[:-1]) + f" or {LANGUAGES[-1].name}"


def language_of(path: str) -> Language | None:
    """Return the language that the file's ending stands for, if any. Case matters only to tell .C from .c."""
    ending = os.path.splitext(path)[1]
    return _BY_ENDING.get(ending) or _BY_ENDING.get(ending.lower())
