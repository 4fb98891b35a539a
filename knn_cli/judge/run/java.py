"""What Java needs that other languages do not: a file named for its class, a main class and a heap."""

import re
from pathlib import Path

JVM_MB = 48  # what the virtual machine takes besides its heap
DEFAULT_MEMORY_MB = 1024  # stands in where memory is unlimited
COMMENTS_AND_STRINGS = re.compile(rb'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])\'', re.DOTALL)
PUBLIC_CLASS = re.compile(rb"\bpublic\s+(?:(?:final|abstract)\s+)*(?:class|record|enum|interface)\s+([\w$]+)")
# The name and the signature of `main`, as they stand among a class file's constants.
MAIN_METHOD = b"\x00\x04main", b"([Ljava/lang/String;)V"


def public_class(source: bytes) -> str:
    """Return the name of the source's public top-level class, which its file must bear, or else Main."""
    code = COMMENTS_AND_STRINGS.sub(b" ", source)
    outermost = (
        found
        for found in PUBLIC_CLASS.finditer(code)
        if code.count(b"{", 0, found.start()) == code.count(b"}", 0, found.start())
    )
    return next((found[1].decode() for found in outermost), "Main")


def main_class(folder: str, preferred: str) -> str:
    """Return the qualified name of a class in the folder that has a main method, or an empty string.

    If several have one, the class whose simple name is `preferred` wins.
    """
    files = [
        file
        for file in sorted(Path(folder).rglob("*.class"))
        if all(part in file.read_bytes() for part in MAIN_METHOD)
    ]
    file = min(files, key=lambda file: file.stem != preferred, default=None)
    return ".".join(file.relative_to(folder).with_suffix("").parts) if file else ""


def memory_flags(memory_mb: float) -> list[str]:
    """Return the flags that keep the virtual machine within that memory limit.

    Without them it sizes its heap by the machine's memory, and grows it instead of collecting garbage.
    """
    limit = DEFAULT_MEMORY_MB if memory_mb == float("inf") else int(memory_mb)
    heap = max(limit - JVM_MB - limit // 32, limit // 3, 4)
    return [
        f"-Xmx{heap}m",
        f"-Xss{min(max(limit, 1), 1024)}m",
        "-XX:+UseSerialGC",
        "-XX:TieredStopAtLevel=1",
        "-XX:-UsePerfData",
    ]
