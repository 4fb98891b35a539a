"""A hash table that gives each distinct token an index, in order of first appearance."""

from __future__ import annotations

from cython import Py_ssize_t as Size, bint, cast, int as int32, p_uchar, uchar, uint, ulonglong as Bits
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import SCATTER, prefetch
from cython.cimports.libc.string import memcpy

from knn_cli.core.strings import Strings


class LabelTable:
    """The distinct tokens so far, under open addressing. Adding one never allocates, so it needs no GIL."""

    def __init__(self) -> None:
        self.count = 0
        self.text = Buffer(b"B")
        self.starts = Buffer.zeros(b"l", 1)
        self.bucket_bits = 1
        self.buckets = Buffer.zeros(b"l", 1 << self.bucket_bits)

    def reserve(self, label_count: Size, text_bytes: Size) -> None:
        """Reserve memory for so many more labels, with `text_bytes` of text between them."""
        self.text.resize(self.starts.longs[self.count] + text_bytes)
        self.starts.resize(self.count + label_count + 1)
        if 2 * (self.count + label_count) <= self.buckets.size:
            return
        while cast(Size, 1) << self.bucket_bits < min(2 * (self.count + label_count), cast(Size, 1) << 32):
            self.bucket_bits += 1
        old: Buffer = self.buckets
        self.buckets = Buffer.zeros(b"l", cast(Size, 1) << self.bucket_bits)
        for at in range(
            old.size
        ):  # a bucket follows the hash's high bits, so this moves through both in order
            bucket: Size = cast(Bits, old.longs[at]) >> (64 - self.bucket_bits)
            if old.longs[at]:
                while self.buckets.longs[bucket]:
                    bucket = (bucket + 1) & (self.buckets.size - 1)
                self.buckets.longs[bucket] = old.longs[at]

    def has_capacity(self, label_count: Size, text_bytes: Size) -> bint:
        """Return whether the reserved memory can take so many more labels, with that much text."""
        has_text_space: bint = self.starts.longs[self.count] + text_bytes <= self.text.size
        return self.count + label_count < self.starts.size and has_text_space

    def prefetch_token(self, token: p_uchar, length: Size) -> uint:
        """Return the token's hash, and start to fetch its bucket from memory."""
        mixed: Bits = 0
        for at in range(length):
            mixed = (mixed + token[at]) * SCATTER
        prefetch(self.buckets.longs + (mixed >> (64 - self.bucket_bits)))
        return cast(uint, mixed >> 32)

    def intern(self, token: p_uchar, length: Size) -> int32:
        """Return the token's index, adding it if it is new, or -1 if it holds a control character.

        Requires that memory has been reserved for it.
        """
        return self.intern_hashed(token, length, self.prefetch_token(token, length))

    def intern_hashed(self, token: p_uchar, length: Size, token_hash: uint) -> int32:
        """Do `intern` for a token whose hash `prefetch_token` has returned."""
        bucket: Size = token_hash >> (32 - self.bucket_bits)
        while self.buckets.longs[bucket]:
            label: int32 = cast(uint, self.buckets.longs[bucket]) - 1
            start = self.starts.longs + label
            if cast(Bits, self.buckets.longs[bucket]) >> 32 == token_hash and start[1] - start[0] == length:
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
        self.count += 1
        self.buckets.longs[bucket] = cast(Bits, token_hash) << 32 | self.count
        return self.count - 1

    def tokens(self) -> Strings:
        """Return the distinct tokens, by index. They share this table's memory."""
        edges: Buffer = Buffer(b"l", 2 * self.count)
        for at in range(edges.size):
            edges.longs[at] = self.starts.longs[(at + 1) // 2]
        return Strings(self.text, edges)
