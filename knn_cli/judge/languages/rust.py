"""What Rust needs that other languages do not: the library that Cargo builds beside a program."""

import posixpath
import re

from knn_cli.judge.languages.language import Files

PACKAGE_NAME = re.compile(rb'^name\s*=\s*"([\w-]+)"', re.MULTILINE)


def cargo_library(main: str, files: Files) -> tuple[str, str] | None:
    """Return the crate's name and the path of a Cargo project's src/lib.rs, if the program has one."""
    for path, manifest in files.items():
        library = posixpath.join(posixpath.dirname(path), "src/lib.rs")
        if posixpath.basename(path) == "Cargo.toml" and library in files and library != main:
            names = PACKAGE_NAME.findall(manifest.partition(b"[lib]")[2]) or PACKAGE_NAME.findall(manifest)
            return (names[0].decode().replace("-", "_"), library) if names else None
    return None
