"""A list of byte strings that kernels can read. A million of them are two arrays, not a million objects."""

from __future__ import annotations

from cython import Py_ssize_t as Size, cast, p_char, p_uchar
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.libc.string import memcpy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


class Strings:
    """String i is text[edges[2i] : edges[2i + 1]]."""

    def __init__(self, text: Buffer, edges: Buffer) -> None:
        if text.code != b"B" or edges.code != b"l":
            raise TypeError("strings are a buffer of bytes and a buffer of 64-bit offsets")
        self.text = text
        self.edges = edges
        self.count = edges.size // 2

    @staticmethod
    def of(strings: list[bytes]) -> Strings:
        joined = b"".join(strings)
        text: Buffer = Buffer(b"B", len(joined))
        edges: Buffer = Buffer(b"l", 2 * len(strings))
        memcpy(text.chars, cast(p_char, joined), text.size)
        end: Size = 0
        for number in range(len(strings)):
            edges.longs[2 * number] = end
            end += len(strings[number])
            edges.longs[2 * number + 1] = end
        return Strings(text, edges)

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, number: Size) -> bytes:
        self.edges.checked(2 * number)
        return cast(p_char, self.at(number))[: self.length(number)]

    def __iter__(self) -> Iterator[bytes]:
        return map(self.__getitem__, range(self.count))

    def take(self, numbers: Buffer | range) -> Strings:
        return Strings(self.text, self.edges.take(numbers, 2))

    def at(self, number: Size) -> p_uchar:
        return self.text.chars + self.edges.longs[2 * number]

    def length(self, number: Size) -> Size:
        return self.edges.longs[2 * number + 1] - self.edges.longs[2 * number]

    def room_for(self, numbers: Buffer) -> Size:
        """Their total length. A negative number stands for none of them."""
        room: Size = 0
        for place in range(numbers.size):
            if numbers.ints[place] >= 0:
                room += self.length(self.edges.checked(2 * cast(Size, numbers.ints[place])) // 2)
        return room

    def write(self, out: p_uchar, number: Size) -> p_uchar:
        memcpy(out, self.at(number), self.length(number))
        return out + self.length(number)
