"""A hash table that gives each distinct token an index, in order of first appearance."""

from __future__ import annotations

from cython import Py_ssize_t as Size, bint, cast, int as int32, p_uchar, uchar, uint, ulonglong as Bits
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import SCATTER
from cython.cimports.libc.string import memcpy

from knn_cli.core.strings import Strings


class LabelTable:
    """The distinct tokens so far, under open addressing. Adding one never allocates, so it needs no GIL."""

    def __init__(self) -> None:
        self.count = 0
        self.text = Buffer(b"B")
        self.starts = Buffer.zeros(b"l", 1)
        self.hashes = Buffer(b"i")
        self.bucket_bits = 1
        self.buckets = Buffer.repeat(-1, 1 << self.bucket_bits)

    def reserve(self, label_count: Size, text_bytes: Size) -> None:
        """Reserve memory for so many more labels, with `text_bytes` of text between them."""
        self.text.resize(self.starts.longs[self.count] + text_bytes)
        self.starts.resize(self.count + label_count + 1)
        self.hashes.resize(self.count + label_count)
        if 2 * self.hashes.size <= self.buckets.size:
            return
        while cast(Size, 1) << self.bucket_bits < min(4 * self.hashes.size, cast(Size, 1) << 32):
            self.bucket_bits += 1
        self.buckets = Buffer.repeat(-1, cast(Size, 1) << self.bucket_bits)
        for label in range(self.count):
            bucket: Size = cast(uint, self.hashes.ints[label]) >> (32 - self.bucket_bits)
            while self.buckets.ints[bucket] >= 0:
                bucket = (bucket + 1) & (self.buckets.size - 1)
            self.buckets.ints[bucket] = label

    def has_capacity(self, length: Size) -> bint:
        """Return whether the reserved memory can take one more label of that length."""
        return self.count < self.hashes.size and self.starts.longs[self.count] + length <= self.text.size

    def intern(self, token: p_uchar, length: Size) -> int32:
        """Return the token's index, adding it if it is new, or -1 if it holds a control character.

        Requires that memory has been reserved for it.
        """
        mixed: Bits = 0
        for at in range(length):
            mixed = (mixed + token[at]) * SCATTER
        token_hash: uint = mixed >> 32
        bucket: Size = token_hash >> (32 - self.bucket_bits)
        while self.buckets.ints[bucket] >= 0:
            label = self.buckets.ints[bucket]
            start = self.starts.longs + label
            if cast(uint, self.hashes.ints[label]) == token_hash and start[1] - start[0] == length:
                differs: uchar = 0
                for at in range(length):
                    differs |= token[at] ^ self.text.chars[start[0] + at]
                if not differs:
                    return label
            bucket = (bucket + 1) & (self.buckets.size - 1)
        for at in range(length):
            if token[at] < 32 or token[at] == 127:
                return -1
        start = self.starts.longs + self.count
        memcpy(self.text.chars + start[0], token, length)
        start[1] = start[0] + length
        self.buckets.ints[bucket] = self.count
        self.hashes.ints[self.count] = token_hash
        self.count += 1
        return self.count - 1

    def tokens(self) -> Strings:
        """Return the distinct tokens, by index. They share this table's memory."""
        edges: Buffer = Buffer(b"l", 2 * self.count)
        for at in range(edges.size):
            edges.longs[at] = self.starts.longs[(at + 1) // 2]
        return Strings(self.text, edges)
