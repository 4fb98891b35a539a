"""What Java needs that other languages do not: a file named for its class, a main class and a heap."""

import re
from pathlib import Path

JVM_MB = 48  # what the virtual machine takes besides its heap
DEFAULT_MEMORY_MB = 1024
COMMENTS_AND_STRINGS = re.compile(rb'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])\'', re.DOTALL)
PUBLIC_CLASS = re.compile(rb"\bpublic\s+(?:(?:final|abstract)\s+)*(?:class|record|enum|interface)\s+([\w$]+)")
# As they stand among a class file's constants.
MAIN_METHOD = b"\x00\x04main", b"([Ljava/lang/String;)V"


def public_class(source: bytes) -> str:
    code = COMMENTS_AND_STRINGS.sub(b" ", source)
    outermost = (
        found
        for found in PUBLIC_CLASS.finditer(code)
        if code.count(b"{", 0, found.start()) == code.count(b"}", 0, found.start())
    )
    return next((found[1].decode() for found in outermost), "Main")


def main_class(folder: str, preferred: str) -> str:
    """Of those compiled into the folder; empty if none has a main method."""
    files = [
        file
        for file in sorted(Path(folder).rglob("*.class"))
        if all(part in file.read_bytes() for part in MAIN_METHOD)
    ]
    file = min(files, key=lambda file: file.stem != preferred, default=None)
    return ".".join(file.relative_to(folder).with_suffix("").parts) if file else ""


def memory_flags(memory_mb: float) -> list[str]:
    """Left alone, the heap grows with the machine's memory instead of collecting garbage."""
    limit = int(min(memory_mb, DEFAULT_MEMORY_MB) if memory_mb == float("inf") else memory_mb)
    heap = max(limit - JVM_MB - limit // 32, limit // 3, 4)
    return [
        f"-Xmx{heap}m",
        f"-Xss{min(max(limit, 1), 1024)}m",
        "-XX:+UseSerialGC",
        "-XX:TieredStopAtLevel=1",
        "-XX:-UsePerfData",
    ]
