"""A hash table that numbers each distinct token in order of appearance."""

from __future__ import annotations

from cython import Py_ssize_t as Size, bint, cast, int as int32, p_uchar, uchar, uint, ulonglong as Bits
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import SCATTER
from cython.cimports.libc.string import memcpy

from knn_cli.core.strings import Strings


class LabelTable:
    """Label i is text[starts[i] : starts[i + 1]], and codes[i] is its hash."""

    def __init__(self) -> None:
        self.count = 0
        self.text = Buffer(b"B")
        self.starts = Buffer.zeros(b"l", 1)
        self.codes = Buffer(b"i")
        self.slot_bits = 1
        self.slots = Buffer.repeat(-1, 1 << self.slot_bits)

    def make_room(self, labels: Size, text_bytes: Size) -> None:
        """For that many new labels, so that `intern` needs no lock."""
        self.text.resize(self.starts.longs[self.count] + text_bytes)
        self.starts.resize(self.count + labels + 1)
        self.codes.resize(self.count + labels)
        if 2 * self.codes.size <= self.slots.size:
            return
        while cast(Size, 1) << self.slot_bits < min(4 * self.codes.size, cast(Size, 1) << 32):
            self.slot_bits += 1
        self.slots = Buffer.repeat(-1, cast(Size, 1) << self.slot_bits)
        for number in range(self.count):
            slot: Size = cast(uint, self.codes.ints[number]) >> (32 - self.slot_bits)
            while self.slots.ints[slot] >= 0:
                slot = (slot + 1) & (self.slots.size - 1)
            self.slots.ints[slot] = number

    def has_room(self, length: Size) -> bint:
        return self.count < self.codes.size and self.starts.longs[self.count] + length <= self.text.size

    def intern(self, token: p_uchar, length: Size) -> int32:
        """Returns -1 for a token with control characters."""
        mixed: Bits = 0
        for at in range(length):
            mixed = (mixed + token[at]) * SCATTER
        code: uint = mixed >> 32
        slot: Size = code >> (32 - self.slot_bits)
        while self.slots.ints[slot] >= 0:
            number = self.slots.ints[slot]
            start = self.starts.longs + number
            if cast(uint, self.codes.ints[number]) == code and start[1] - start[0] == length:
                differs: uchar = 0
                for at in range(length):
                    differs |= token[at] ^ self.text.chars[start[0] + at]
                if not differs:
                    return number
            slot = (slot + 1) & (self.slots.size - 1)
        for at in range(length):
            if token[at] < 32 or token[at] == 127:
                return -1
        start = self.starts.longs + self.count
        memcpy(self.text.chars + start[0], token, length)
        start[1] = start[0] + length
        self.slots.ints[slot], self.codes.ints[self.count] = self.count, code
        self.count += 1
        return self.count - 1

    def tokens(self) -> Strings:
        edges: Buffer = Buffer(b"l", 2 * self.count)
        for at in range(edges.size):
            edges.longs[at] = self.starts.longs[(at + 1) // 2]
        return Strings(self.text, edges)
