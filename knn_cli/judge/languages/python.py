"""What Python needs that other languages do not: its imports read, and the right way to start it."""

import posixpath
import re
import sys

from knn_cli.judge.files.listing import read_file
from knn_cli.judge.languages.language import Files, stem_of

COMMENTS = re.compile(
    rb"""#[^\n]*|\"\"\".*?(?:\"\"\"|\Z)|'''.*?(?:'''|\Z)|("(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?)""",
    re.DOTALL,
)
IMPORT = re.compile(rb"(?:^|[;:])[ \t]*((?:from[ \t]+\S+[ \t]+)?import\b[^\n#;]*)", re.MULTILINE)


def imported_names(source: bytes) -> list[bytes]:
    """Return every name in the source's import statements, any of which may be a module's."""
    return [name for names in IMPORT.findall(source) for name in re.findall(rb"[\w\x80-\xff]+", names)]


def path_that_hides_nothing(path: str, files: Files) -> str:
    """Return the path, unless it is the only file's and would hide a module, as `heapq.py` does."""
    stem = stem_of(path)
    if len(files) == 1 and (stem in sys.stdlib_module_names or stem.encode() in imported_names(files[path])):
        return "solution.py"
    return path


def script_or_module(out: str, main: str) -> list[str]:
    """Return the arguments that start the main file: as a module of its folder if it has relative imports."""
    if not re.search(rb"(?m)^from \.", read_file(main)):
        return [main]
    return ["-m", ".".join(posixpath.splitext(main)[0].split("/")[-2:])]
