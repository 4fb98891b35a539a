"""The form in which a language is described."""

import os
import posixpath
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

Files = dict[str, bytes]  # contents by relative path, with `/` between folders

# A language's comments and, in the group, its strings. One that is never closed matches too, or the search
# would take quadratic time. What a C file keeps for its own tests, under #ifdef, counts as a comment.
STRINGS = rb"""("(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])')"""
C_COMMENTS = re.compile(
    rb"//[^\n]*|/\*.*?(?:\*/|\Z)|#\s*if(?: +0|(?:def| +defined)[ (]+\w*(?:TEST|DEBUG|LOCAL|DEMO|MAIN)).*?"
    rb"(?:#\s*(?:endif|else)|\Z)|" + STRINGS,
    re.DOTALL,
)


class Tool(NamedTuple):
    """A program that a language needs, such as its compiler."""

    variable: str  # the environment variable that may name another program, with flags
    usual: str  # the program to use if that is not set
    parts: str  # patterns for what it reads in its installation, which is the folder above its `bin`
    # Arguments that make it print where it really is, since a version manager's stand-in cannot run confined.
    # The first line is the program or its installation, and any others are further folders that it reads.
    locate: tuple[str, ...] = ()


class Pitfall(NamedTuple):
    """A common mistake that shows in the source. Both patterns are regular expressions."""

    sign: bytes
    unless: bytes  # anywhere in the same file, this shows that the author has allowed for it
    advice: str


class Language(NamedTuple):
    """How to recognise, build and run the programs of one language, and how to read their failures.

    `compile` and `run` are templates, of words with spaces between them. The compiler runs in the main file's
    folder. A word that names a list is repeated for each item.

    | name | stands for |
    |---|---|
    | a tool's variable, such as `{CC}` | that program and its flags, a list |
    | `{main}`, `{main_path}` | the main file, as the compiler sees it and in full |
    | `{sources}`, `{companions}` | the files to compile, in this language and in others; lists |
    | `{siblings}` | the sources that lie beside the main file, a list |
    | `{library}`, `{library_name}` | what `find_library` returns; lists, which may be empty |
    | `{folders}` | the folders that hold files, a list |
    | `{out}` | an empty folder for what is built |
    | `{start}` | what `find_start` returns, a list |
    | `{roots}` | for `variables`: the folders from the main file's up, as a search path |
    | `{heap_mb}`, `{stack_kb}` | sizes that fit the memory limit; `variables` may use them too |
    """

    name: str
    endings: tuple[str, ...]  # of its source files; the first is the usual one
    tools: tuple[Tool, ...]
    compile: str
    run: str
    smallest_program: bytes  # if not even this compiles, the toolchain is at fault
    entry_point: bytes  # a regular expression for where a program starts
    input_sign: bytes  # one that matches somewhere in every program that reads stdin
    comments: re.Pattern[bytes] = C_COMMENTS
    is_script: bool = False  # whether any file can be run, with or without an entry point
    # Gives the names of the files that a source includes or imports, with or without their endings.
    names_used: Callable[[bytes], list[bytes]] = lambda source: []
    includes_text: bool = False  # whether using a file takes its text in, so that it is not compiled again
    companions: tuple[str, ...] = ()  # the endings of other languages' files that are compiled with it
    attachments: tuple[str, ...] = ()  # the endings of files that it reads but does not compile
    dialects: tuple[str, ...] = ("",)  # further arguments, tried in turn until one compiles
    wrong_dialect: str = ""  # a regular expression for an error that says only that another dialect is needed
    variables: Mapping[str, str] = {}  # of the environment
    time_factor: int = 1  # multiplies the time limit
    memory_allowance_mb: int = 0  # is added to the memory limit, for the runtime
    # Gives the path to save a file under, from its own path and all the files, or None to leave it out.
    save_as: Callable[[str, Files], str | None] = lambda path, files: path
    # Gives what the runtime must be told to start, from `{out}` and `{main_path}`.
    find_start: Callable[[str, str], list[str]] = lambda out, main: []
    # Gives the name and the path of a library that `compile_library` must build first.
    find_library: Callable[[str, Files], tuple[str, str] | None] = lambda main, files: None
    compile_library: str = ""
    debugging: str = ""  # arguments for a build that names the line of a crash
    # Regular expressions for lines of stderr. The groups of the first crash that matches say what happened.
    crashes: tuple[str, ...] = ()
    out_of_memory: str = ""
    telling_warning: str = ""  # the compiler's, of a mistake that makes programs fail in any way
    has_innermost_frame_last: bool = False
    pitfalls: tuple[Pitfall, ...] = ()


def ending_of(path: str) -> str:
    """Return the file's ending in lower case, but for `.C`, which differs from `.c`."""
    ending = os.path.splitext(path)[1]
    return ending if ending == ".C" else ending.lower()


def stem_of(path: str) -> str:
    """Return the file's name without its folder and its ending."""
    return posixpath.splitext(posixpath.basename(path))[0]


def code_only(source: bytes, comments: re.Pattern[bytes] = C_COMMENTS) -> bytes:
    """Blank out a source's comments and strings."""
    return comments.sub(b" ", source)


def without_comments(source: bytes, comments: re.Pattern[bytes]) -> bytes:
    """Blank out a source's comments, and keep its strings and its lines."""
    return comments.sub(lambda found: found[1] or b" " + b"\n" * found[0].count(b"\n"), source)
