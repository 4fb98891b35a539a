"""A list of byte strings that kernels can read. A million of them are two arrays, not a million objects."""

from __future__ import annotations

from cython import Py_ssize_t as Size, cast, p_char, p_uchar
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.libc.string import memcpy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


class Strings:
    """A read-only list in which string i is text[edges[2i] : edges[2i + 1]].

    Only the methods that Python can call check their indices.
    """

    def __init__(self, text: Buffer, edges: Buffer) -> None:
        if text.code != b"B" or edges.code != b"l":
            raise TypeError("strings are a buffer of bytes and a buffer of 64-bit offsets")
        self.text = text
        self.edges = edges
        self.count = edges.size // 2

    @staticmethod
    def of(strings: list[bytes]) -> Strings:
        """Return a copy of a Python list of byte strings."""
        joined = b"".join(strings)
        text: Buffer = Buffer(b"B", len(joined))
        edges: Buffer = Buffer(b"l", 2 * len(strings))
        memcpy(text.chars, cast(p_char, joined), text.size)
        end: Size = 0
        for index in range(len(strings)):
            edges.longs[2 * index] = end
            end += len(strings[index])
            edges.longs[2 * index + 1] = end
        return Strings(text, edges)

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: Size) -> bytes:
        self.edges.checked(2 * index)
        return cast(p_char, self.at(index))[: self.length(index)]

    def __iter__(self) -> Iterator[bytes]:
        return map(self.__getitem__, range(self.count))

    def take(self, indices: Buffer | range) -> Strings:
        """Return the strings at those indices, in that order. They share their text with these."""
        return Strings(self.text, self.edges.take(indices, 2))

    def decoded(self) -> list[str]:
        """Return every string as text. They must be UTF-8."""
        return [cast(p_char, self.at(index))[: self.length(index)].decode() for index in range(self.count)]

    def mean_length(self) -> int:
        """Return about how many bytes a string has, from a sample of them."""
        sample = range(0, self.count, self.count // 64 + 1)
        return sum([self.length(index) for index in sample]) // max(len(sample), 1)

    def at(self, index: Size) -> p_uchar:
        """Return the address of a string's first byte. No NUL marks its end."""
        return self.text.chars + self.edges.longs[2 * index]

    def length(self, index: Size) -> Size:
        """Return a string's length in bytes."""
        return self.edges.longs[2 * index + 1] - self.edges.longs[2 * index]

    def write(self, out: p_uchar, index: Size) -> p_uchar:
        """Copy a string to `out`, which must have space for it, and return the address after the copy."""
        memcpy(out, self.at(index), self.length(index))
        return out + self.length(index)
