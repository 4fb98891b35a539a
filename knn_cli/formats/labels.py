"""Label tokens to classes, which are numbered as the labels ascend."""

from __future__ import annotations

from cython import (
    Py_ssize_t as Size,
    address,
    cast,
    cclass,
    cfunc,
    declare,
    double,
    final,
    p_uchar,
    ulonglong as Bits,
)
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.sorting.pairs import sort_pairs, sorting_space
from cython.cimports.knn_cli.formats.scan.number_parser import TOO_LONG, WORD, read_token
from cython.cimports.libc.math import fabs

from knn_cli.core.problem import Labels
from knn_cli.formats.scan.number_parser import read_number
from knn_cli.formats.write.number_printer import canonical

KEY_BYTES = declare(Size, 6)  # of a word, as many as a float64 holds exactly
LARGEST_KEY = declare(double, 1e300)


@final
@cclass
class _Order:
    """Sorts tokens by float64 keys. `places` lists their numbers."""

    tokens: list[bytes]
    keys: Buffer
    places: Buffer
    space: Buffer

    def __init__(self, tokens: list[bytes]) -> None:
        self.tokens = tokens
        self.keys, self.places = Buffer(b"d", len(tokens)), Buffer.counting(len(tokens))
        self.space = Buffer(b"d", sorting_space(len(tokens)))

    @cfunc
    def run_end(self, start: Size, end: Size) -> Size:
        after = start + 1
        while after < end and self.keys.doubles[after] == self.keys.doubles[start]:
            after += 1
        return after

    def sort_numbers(self) -> bool:
        """By float64 value, which leaves some equal. False, at once, if a token is a word."""
        count, keys, places = self.keys.size, self.keys.doubles, self.places.ints
        value = declare(double)
        negatives: Size = 0
        for number in range(count):
            token = self.tokens[number]
            if read_token(cast(p_uchar, token), len(token), address(value)) & (WORD | TOO_LONG):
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

    @cfunc
    def sort_words(self, start: Size, end: Size, skipped: Size) -> None:
        """Those that agree on the first `skipped` bytes. No token holds a NUL."""
        for at in range(start, end):
            token = self.tokens[self.places.ints[at]]
            text, length = cast(p_uchar, token), len(token)
            key: Bits = 0
            for place in range(skipped, skipped + KEY_BYTES):
                key = key << 8 | (text[place] if place < length else 0)
            self.keys.doubles[at] = cast(Size, key)
        sort_pairs(self.keys.doubles + start, self.places.ints + start, end - start, self.space.doubles)
        while start < end:
            after = self.run_end(start, end)
            if after - start > 1 and self.keys.doubles[start]:
                self.sort_words(start, after, skipped + KEY_BYTES)
            start = after


def number_classes(tokens: list[bytes], spelled: Buffer, as_text: bool = False) -> Labels:
    """Orders the labels: by exact value if all are numbers, otherwise or `as_text` by their bytes.

    `spelled` holds each row's index into `tokens`.
    """
    order = _Order(tokens)
    classes: Buffer = Buffer(b"i", len(tokens))
    names: list[bytes] = []
    if as_text or not order.sort_numbers():
        order = _Order(tokens)
        order.sort_words(0, classes.size, 0)
        for at in range(classes.size):
            token = tokens[order.places.ints[at]]
            if at == 0 or token != names[-1]:
                names.append(token)
            classes.ints[order.places.ints[at]] = len(names) - 1
        return Labels(classes.take(spelled), names)
    start: Size = 0
    while start < classes.size:
        after = order.run_end(start, classes.size)
        if after == start + 1:
            token = tokens[order.places.ints[start]]
            classes.ints[order.places.ints[start]] = len(names)
            names.append(token if token.isdigit() else canonical(token))
        else:
            _part_equal_floats(tokens, [order.places.ints[at] for at in range(start, after)], classes, names)
        start = after
    return Labels(classes.take(spelled), names)


def _part_equal_floats(tokens: list[bytes], numbers: list[int], classes: Buffer, names: list[bytes]) -> None:
    from decimal import Decimal

    spellings: dict[Decimal, list[int]] = {}
    for number in numbers:
        spellings.setdefault(Decimal(tokens[number].decode()), []).append(number)
    for _, same in sorted(spellings.items()):
        for number in same:
            classes.ints[number] = len(names)
        token = tokens[same[0]]
        names.append(token if len(same) == 1 and token.isdigit() else canonical(token))


class ClassFinder:
    """Finds the class that a label from elsewhere means, however a number is spelled."""

    def __init__(self, names: list[bytes]) -> None:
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
