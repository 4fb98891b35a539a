"""Turns the text of labels into classes, which are numbered from 0 in the ascending order of their labels."""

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
from knn_cli.core.pool import once
from knn_cli.formats.scan.number_parser import read_number
from knn_cli.formats.write.number_printer import canonical

KEY_BYTES = declare(Size, 6)  # a word is sorted by so many bytes at a time, which a float64 holds exactly
MAX_KEY = declare(double, 1e300)  # a label may be a number too large for a float64


@final
@cclass
class _ClassSorter:
    """The working state of `labels_from_tokens`, which sorts the tokens and gives equal ones a class."""

    tokens: Strings
    order: Buffer  # the tokens' indexes, which are sorted in place
    keys: Buffer  # the float64 sorting key of each entry of `order`
    space: Buffer  # scratch for sort_pairs
    classes: Buffer  # each token's class
    first_tokens: Buffer  # each class's first token, which names it
    class_count: Size  # so far

    def __init__(self, tokens: Strings) -> None:
        self.tokens = tokens
        self.order = Buffer(b"i", tokens.count)
        self.keys = Buffer(b"d", tokens.count)
        self.space = Buffer(b"d", sorting_space(tokens.count))
        self.classes = Buffer(b"i", tokens.count)
        self.first_tokens = Buffer(b"i", tokens.count)
        self.class_count = 0

    def labels(self, names: Strings, row_tokens: Buffer) -> Labels:
        """Return the rows' labels, once every token has its class. `names` has an entry for each token."""
        return Labels(self.classes.take(row_tokens), names.take(self.first_tokens.part(0, self.class_count)))

    @cfunc
    @exceptval(check=False)
    def run_end(self, start: Size, end: Size) -> Size:
        """Return the end of the run of equal keys that begins at `start`, looking no further than `end`."""
        after = start + 1
        while after < end and self.keys.doubles[after] == self.keys.doubles[start]:
            after += 1
        return after

    @cfunc
    @exceptval(check=False)
    def add_class(self, start: Size, end: Size) -> void:
        """Make the tokens in order[start:end] the next class."""
        for at in range(start, end):
            self.classes.ints[self.order.ints[at]] = self.class_count
        self.first_tokens.ints[self.class_count] = self.order.ints[start]
        self.class_count += 1

    def sort_numbers(self) -> bool:
        """Sort the tokens by their float64 values and return True, or return False if one is not a number.

        Numbers that differ only beyond float64's precision get equal keys, and are left in any order.
        """
        count, keys, order = self.keys.size, self.keys.doubles, self.order.ints
        value = declare(double)
        negative_count: Size = 0
        for token in range(count):
            kind = read_token(self.tokens.at(token), self.tokens.length(token), address(value))
            if kind & (WORD | TOO_LONG):
                return False
            # sort_pairs takes no negative keys, so negative numbers go to the front and sort by magnitude.
            at = negative_count if value < 0 else count - 1 - (token - negative_count)
            keys[at], order[at] = min(fabs(value), MAX_KEY), token
            negative_count += value < 0
        sort_pairs(keys, order, negative_count, self.space.doubles)
        sort_pairs(keys + negative_count, order + negative_count, count - negative_count, self.space.doubles)
        for at in range((negative_count + 1) // 2):
            mirrored = negative_count - 1 - at
            keys[at], keys[mirrored] = -keys[mirrored], -keys[at]
            order[at], order[mirrored] = order[mirrored], order[at]
        return True

    def assign_number_classes(self) -> Buffer:
        """Give each exact value a class. Requires that `sort_numbers` has succeeded.

        Return a byte for each token, which is 1 if another token spells the same value differently.
        """
        has_variants: Buffer = Buffer.zeros(b"B", self.tokens.count)
        start: Size = 0
        while start < self.tokens.count:
            after = self.run_end(start, self.tokens.count)
            if after == start + 1:
                self.add_class(start, after)
                start = after
                continue
            from decimal import Decimal

            by_value: dict[Decimal, list[int]] = {}
            for token in self.order.part(start, after).view():
                by_value.setdefault(Decimal(self.tokens[token].decode()), []).append(token)
            for _, equal_tokens in sorted(by_value.items()):
                for offset, token in enumerate(equal_tokens):
                    self.order.ints[start + offset] = token
                    has_variants.chars[token] = len(equal_tokens) > 1
                self.add_class(start, start + len(equal_tokens))
                start += len(equal_tokens)
        return has_variants

    def assign_word_classes(self) -> None:
        """Give each distinct token a class, in the order of their bytes."""
        self.order = Buffer.arange(self.tokens.count)
        self.sort_words(0, self.tokens.count, 0)

    @cfunc
    @exceptval(check=False)
    def sort_words(self, start: Size, end: Size, skipped: Size) -> void:
        """Sort order[start:end], whose tokens agree on their first `skipped` bytes, and give them classes.

        Tokens that also agree on the next KEY_BYTES are sorted by recursion. No token holds a NUL, so a key
        of 0 means that the tokens have ended, and are equal.
        """
        for at in range(start, end):
            prefetch(self.tokens.edges.longs + 2 * self.order.ints[min(at + 16, end - 1)])
            prefetch(self.tokens.at(self.order.ints[min(at + 8, end - 1)]))
            text, length = self.tokens.at(self.order.ints[at]), self.tokens.length(self.order.ints[at])
            key: Bits = 0
            for offset in range(skipped, skipped + KEY_BYTES):
                key = key << 8 | (text[offset] if offset < length else 0)
            self.keys.doubles[at] = cast(Size, key)
        sort_pairs(self.keys.doubles + start, self.order.ints + start, end - start, self.space.doubles)
        while start < end:
            after = self.run_end(start, end)
            if after - start > 1 and self.keys.doubles[start]:
                self.sort_words(start, after, skipped + KEY_BYTES)
            else:
                self.add_class(start, after)
            start = after


def _canonical_names(tokens: Strings, has_variants: Buffer) -> Strings:
    """Return each numeric token in its canonical spelling, such as `2` for `2.0e+00`.

    A token of digits alone, such as the postcode 02134, stays as written unless `has_variants` marks it.
    """
    text: Buffer = Buffer(b"B", tokens.text.size + tokens.count * NUMBER_BYTES)
    edges: Buffer = Buffer(b"l", 2 * tokens.count)
    terminated: Buffer = Buffer(b"B", MAX_TOKEN_BYTES + 1)
    out = text.chars
    for index in range(tokens.count):
        token, length = tokens.at(index), tokens.length(index)
        as_written: bint = not has_variants.chars[index]
        for at in range(length):
            as_written &= ord("0") <= token[at] <= ord("9")
        memcpy(terminated.chars, token, length)
        terminated.chars[length] = 0
        edges.longs[2 * index] = out - text.chars
        out = tokens.write(out, index) if as_written else write_canonical(out, terminated.chars)
        edges.longs[2 * index + 1] = out - text.chars
    return Strings(text, edges)


def labels_from_tokens(tokens: Strings, row_tokens: Buffer) -> Labels:
    """Return the rows' labels. `row_tokens` holds each row's index into `tokens`.

    If all tokens are numbers, the classes ascend by exact value, and equal values are one class. Otherwise
    they ascend by their bytes.
    """
    sorter = _ClassSorter(tokens)
    if not sorter.sort_numbers():
        sorter.assign_word_classes()
        return sorter.labels(tokens, row_tokens)
    return sorter.labels(_canonical_names(tokens, sorter.assign_number_classes()), row_tokens)


def _classes_by_value(by_name: dict[bytes, int]) -> dict[bytes, int]:
    """Map each class's canonical spelling to the class.

    The map is empty if values cannot identify the classes: if some name is a word, or if two classes are
    different spellings of one number.
    """
    if None in map(read_number, by_name):
        return {}
    by_value = {canonical(name): index for name, index in by_name.items()}
    return by_value if len(by_value) == len(by_name) else {}


class ClassFinder:
    """Finds which known class a label from another source means, so that `2.0` finds the class `2`."""

    def __init__(self, names: Strings) -> None:
        self._by_name = by_name = {name: index for index, name in enumerate(names)}
        self._by_value = once(lambda: _classes_by_value(by_name))  # seldom needed

    def class_of(self, token: bytes) -> int | None:
        """Return the class that has that name or else that numeric value, or None if there is none."""
        if token in self._by_name or read_number(token) is None:
            return self._by_name.get(token)
        return self._by_value().get(canonical(token))
