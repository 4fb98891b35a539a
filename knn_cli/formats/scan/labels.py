"""Label tokens to class numbers, which ascend as the labels do."""

from __future__ import annotations

from cython import Py_ssize_t as Size, cast, gil, int as int32, p_char, p_uchar, uchar, ulonglong as Bits
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import SCATTER

from knn_cli.core.limits import MAX_TOKEN_BYTES
from knn_cli.formats.scan.chunk import read_number
from knn_cli.formats.write.number_printer import canonical


class Spellings:
    """A hash table that numbers each distinct token in order of appearance."""

    def __init__(self) -> None:
        self.count = 0
        self.text = Buffer(b"B")
        self.starts = Buffer.zeros(b"l", 1)
        self.slot_bits = 8
        self.slots = Buffer.repeat(-1, 1 << self.slot_bits)

    def slot_of(self, token: p_uchar, length: Size) -> Size:
        code: Bits = 0
        for at in range(length):
            code = (code + token[at]) * SCATTER
        slot: Size = code >> (64 - self.slot_bits)
        while self.slots.ints[slot] >= 0:
            start = self.starts.longs + self.slots.ints[slot]
            if start[1] - start[0] == length:
                differs: uchar = 0
                for at in range(length):
                    differs |= token[at] ^ self.text.chars[start[0] + at]
                if not differs:
                    break
            slot = (slot + 1) & (self.slots.size - 1)
        return slot

    def intern(self, token: p_uchar, length: Size) -> int32:
        """Returns -1 for a token with control characters."""
        number = self.slots.ints[self.slot_of(token, length)]
        if number >= 0:
            return number
        for at in range(length):
            if token[at] < 32 or token[at] == 127:
                return -1
        with gil:
            return self.add(token, length)

    def add(self, token: p_uchar, length: Size) -> int32:
        start = self.text.size
        self.text.resize(start + length)
        for at in range(length):
            self.text.chars[start + at] = token[at]
        self.count += 1
        self.starts.resize(self.count + 1)
        self.starts.longs[self.count] = self.text.size
        first_unplaced = self.count - 1
        if 4 * self.count > self.slots.size:
            self.slot_bits += 1
            self.slots = Buffer.repeat(-1, 2 * self.slots.size)
            first_unplaced = 0
        for number in range(first_unplaced, self.count):
            start = self.starts.longs[number]
            self.slots.ints[self.slot_of(self.text.chars + start, self.starts.longs[number + 1] - start)] = (
                number
            )
        return self.count - 1

    def tokens(self) -> list[bytes]:
        text = cast(p_char, self.text.chars)
        return [text[self.starts.longs[at] : self.starts.longs[at + 1]] for at in range(self.count)]


def number_classes(tokens: list[bytes], spelled: Buffer) -> tuple[list[bytes], Buffer]:
    """Orders the labels: by exact value if all are numbers, otherwise by text.

    `spelled` holds each row's index into `tokens`. Returns the classes' names and each row's class.
    """
    keys = label_keys(tokens)
    spellings: dict[object, list[bytes]] = {}
    for key, token in zip(keys, tokens, strict=True):
        spellings.setdefault(key, []).append(token)
    ordered = sorted(spellings)  # type: ignore[type-var]
    names = [_name(key, spellings[key]) for key in ordered]
    class_of = {key: number for number, key in enumerate(ordered)}
    return names, Buffer.of(b"i", [class_of[key] for key in keys]).take(spelled)


def label_keys(tokens: list[bytes]) -> list[object]:
    """Equal keys mean the same label."""
    if all(map(bytes.isdigit, tokens)) and max(map(len, tokens), default=0) <= MAX_TOKEN_BYTES:
        return [int(token) for token in tokens]
    if None not in map(read_number, tokens):
        from decimal import Decimal

        return [Decimal(token.decode()) for token in tokens]
    return list(tokens)


class ClassFinder:
    """Finds the class that a label from elsewhere means, however a number is spelled."""

    def __init__(self, names: list[bytes]) -> None:
        self.by_name = {name: number for number, name in enumerate(names)}
        self.by_key = {key: number for number, key in enumerate(label_keys(names))}

    def class_of(self, token: bytes) -> int | None:
        return self.by_name[token] if token in self.by_name else self.by_key.get(label_keys([token])[0])


def _name(key: object, spellings: list[bytes]) -> bytes:
    as_written = isinstance(key, bytes) or (len(spellings) == 1 and spellings[0].isdigit())
    return spellings[0] if as_written else canonical(spellings[0])
