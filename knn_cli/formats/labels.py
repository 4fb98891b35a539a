"""Label tokens to classes, which are numbered as the labels ascend."""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    address,
    bint,
    cast,
    cclass,
    cfunc,
    declare,
    double,
    exceptval,
    final,
    ulonglong as Bits,
    void,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.intrinsics import prefetch
from cython.cimports.knn_cli.core.sorting import sort_pairs, sorting_space
from cython.cimports.knn_cli.core.strings import Strings
from cython.cimports.knn_cli.formats.scan.number_parser import TOO_LONG, WORD, read_token
from cython.cimports.knn_cli.formats.write.number_printer import NUMBER_BYTES, write_canonical
from cython.cimports.libc.math import fabs
from cython.cimports.libc.string import memcpy

from knn_cli.core.dataset import Labels
from knn_cli.core.limits import MAX_TOKEN_BYTES
from knn_cli.formats.scan.number_parser import read_number
from knn_cli.formats.write.number_printer import canonical

KEY_BYTES = declare(Size, 6)  # of a word, as many as a float64 holds exactly
LARGEST_KEY = declare(double, 1e300)


@final
@cclass
class _Order:
    """Sorts tokens by float64 keys; `places` lists their numbers. `firsts` has a token a class."""

    tokens: Strings
    keys: Buffer
    places: Buffer
    space: Buffer
    classes: Buffer
    firsts: Buffer
    class_count: Size

    def __init__(self, tokens: Strings) -> None:
        self.tokens = tokens
        self.keys, self.places = Buffer(b"d", tokens.count), Buffer(b"i", tokens.count)
        self.space = Buffer(b"d", sorting_space(tokens.count))
        self.classes, self.firsts = Buffer(b"i", tokens.count), Buffer(b"i", tokens.count)

    def labels(self, names: Strings, spelled: Buffer) -> Labels:
        return Labels(self.classes.take(spelled), names.take(self.firsts.part(0, self.class_count)))

    @cfunc
    @exceptval(check=False)
    def run_end(self, start: Size, end: Size) -> Size:
        after = start + 1
        while after < end and self.keys.doubles[after] == self.keys.doubles[start]:
            after += 1
        return after

    @cfunc
    @exceptval(check=False)
    def add_class(self, start: Size, end: Size) -> void:
        for at in range(start, end):
            self.classes.ints[self.places.ints[at]] = self.class_count
        self.firsts.ints[self.class_count] = self.places.ints[start]
        self.class_count += 1

    def sort_numbers(self) -> bool:
        """By float64 value, which leaves some equal. False, at once, if a token is a word."""
        count, keys, places = self.keys.size, self.keys.doubles, self.places.ints
        value = declare(double)
        negatives: Size = 0
        for number in range(count):
            if read_token(self.tokens.at(number), self.tokens.length(number), address(value)) & (
                WORD | TOO_LONG
            ):
                return False
            at = negatives if value < 0 else count - 1 - (number - negatives)
            keys[at], places[at] = min(fabs(value), LARGEST_KEY), number
            negatives += value < 0
        sort_pairs(keys, places, negatives, self.space.doubles)
        sort_pairs(keys + negatives, places + negatives, count - negatives, self.space.doubles)
        for at in range((negatives + 1) // 2):
            other = negatives - 1 - at
            keys[at], keys[other], places[at], places[other] = (
                -keys[other],
                -keys[at],
                places[other],
                places[at],
            )
        return True

    def class_numbers(self) -> Buffer:
        """Once sorted. Returns, by token, whether its value has other spellings."""
        respelled: Buffer = Buffer.zeros(b"B", self.tokens.count)
        start: Size = 0
        while start < self.tokens.count:
            after = self.run_end(start, self.tokens.count)
            if after == start + 1:
                self.add_class(start, after)
                start = after
                continue
            from decimal import Decimal

            by_value: dict[Decimal, list[int]] = {}
            for number in self.places.part(start, after).view():
                by_value.setdefault(Decimal(self.tokens[number].decode()), []).append(number)
            for _, same in sorted(by_value.items()):
                for offset, number in enumerate(same):
                    self.places.ints[start + offset], respelled.chars[number] = number, len(same) > 1
                self.add_class(start, start + len(same))
                start += len(same)
        return respelled

    def class_words(self) -> None:
        self.places = Buffer.arange(self.tokens.count)
        self.sort_words(0, self.tokens.count, 0)

    @cfunc
    @exceptval(check=False)
    def sort_words(self, start: Size, end: Size, skipped: Size) -> void:
        """Those that agree on the first `skipped` bytes. No token holds a NUL."""
        for at in range(start, end):
            prefetch(self.tokens.edges.longs + 2 * self.places.ints[min(at + 16, end - 1)])
            prefetch(self.tokens.at(self.places.ints[min(at + 8, end - 1)]))
            text, length = self.tokens.at(self.places.ints[at]), self.tokens.length(self.places.ints[at])
            key: Bits = 0
            for place in range(skipped, skipped + KEY_BYTES):
                key = key << 8 | (text[place] if place < length else 0)
            self.keys.doubles[at] = cast(Size, key)
        sort_pairs(self.keys.doubles + start, self.places.ints + start, end - start, self.space.doubles)
        while start < end:
            after = self.run_end(start, end)
            if after - start > 1 and self.keys.doubles[start]:
                self.sort_words(start, after, skipped + KEY_BYTES)
            else:
                self.add_class(start, after)
            start = after


def _spelled_once(tokens: Strings, respelled: Buffer) -> Strings:
    """Each number in its one spelling; but plain digits stay as written, unless `respelled`."""
    text: Buffer = Buffer(b"B", tokens.text.size + tokens.count * NUMBER_BYTES)
    edges: Buffer = Buffer(b"l", 2 * tokens.count)
    closed: Buffer = Buffer(b"B", MAX_TOKEN_BYTES + 1)
    out = text.chars
    for number in range(tokens.count):
        token, length = tokens.at(number), tokens.length(number)
        as_written: bint = not respelled.chars[number]
        for at in range(length):
            as_written &= ord("0") <= token[at] <= ord("9")
        memcpy(closed.chars, token, length)
        closed.chars[length] = 0
        edges.longs[2 * number] = out - text.chars
        out = tokens.write(out, number) if as_written else write_canonical(out, closed.chars)
        edges.longs[2 * number + 1] = out - text.chars
    return Strings(text, edges)


def number_classes(tokens: Strings, spelled: Buffer) -> Labels:
    """Orders the labels: by exact value if all are numbers, otherwise by their bytes.

    `spelled` holds each row's index into `tokens`.
    """
    order = _Order(tokens)
    if not order.sort_numbers():
        order.class_words()
        return order.labels(tokens, spelled)
    return order.labels(_spelled_once(tokens, order.class_numbers()), spelled)


class ClassFinder:
    """Finds the class that a label from elsewhere means, however a number is spelled."""

    def __init__(self, names: Strings) -> None:
        self.by_name = {name: number for number, name in enumerate(names)}
        self.by_value: dict[bytes, int] | None = None

    def class_of(self, token: bytes) -> int | None:
        if token in self.by_name or read_number(token) is None:
            return self.by_name.get(token)
        if self.by_value is None:
            numeric = None not in map(read_number, self.by_name)
            self.by_value = {canonical(name): at for name, at in self.by_name.items()} if numeric else {}
            if len(self.by_value) < len(self.by_name):  # spellings that were kept apart
                self.by_value = {}
        return self.by_value.get(canonical(token))
