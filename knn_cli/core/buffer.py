"""A growable typed array that kernels address directly and Python sees as a memoryview.

NumPy would do, but importing it takes longer than solving a maximal judge case.
"""

from __future__ import annotations

from cython import (
    NULL,
    Py_ssize_t as Size,
    address,
    cast,
    cfunc,
    double,
    int as int32,
    p_char,
    p_double,
    p_float,
    p_int,
    p_uchar,
    pointer,
    sizeof,
)
from cython.cimports.knn_cli.core.buffer import AHEAD, LARGE_PAGES_FROM, PADDING
from cython.cimports.knn_cli.core.intrinsics import SANITIZED, prefer_large_pages, prefetch
from cython.cimports.libc.stdlib import abort, free, realloc
from cython.cimports.libc.string import memcpy, memset

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ITEM_BYTES = {b"B": 1, b"b": 1, b"i": 4, b"f": 4, b"l": sizeof(Size), b"d": 8}
assert AHEAD * sizeof(int32) < PADDING


class Buffer:
    """An array of `size` items, which start uninitialised, of the `struct` type `code`.

    The types are b"B" (byte), b"b" (int8), b"i" (int32), b"l" (int64), b"f" (float32) and b"d" (float64).
    PADDING bytes follow the allocated items, so a kernel may read a little past the end, but not write there.
    """

    def __init__(self, code: bytes, size: Size = 0) -> None:
        if size < 0:
            raise ValueError("a buffer cannot have a negative size")
        self.code = code
        self.item_bytes: Size = ITEM_BYTES[code]
        self.capacity = -1
        self.resize(size)

    @staticmethod
    def zeros(code: bytes, size: Size) -> Buffer:
        """Return a buffer of `size` zeros of the type `code`."""
        buffer: Buffer = Buffer(code, size)
        memset(buffer.chars, 0, size * buffer.item_bytes)
        return buffer

    @staticmethod
    def repeat(value: int32, size: Size) -> Buffer:
        """Return an int32 buffer that holds `value`, `size` times."""
        buffer: Buffer = Buffer(b"i", size)
        for at in range(size):
            buffer.ints[at] = value
        return buffer

    @staticmethod
    def repeat_double(value: double, size: Size) -> Buffer:
        """Return a float64 buffer that holds `value`, `size` times."""
        buffer: Buffer = Buffer(b"d", size)
        for at in range(size):
            buffer.doubles[at] = value
        return buffer

    @staticmethod
    def arange(size: Size) -> Buffer:
        """Return an int32 buffer of 0, 1, ..., size - 1."""
        return as_buffer(range(size))

    @staticmethod
    def of(code: bytes, items: list[Any]) -> Buffer:
        """Return a buffer of the type `code` that holds those Python numbers."""
        buffer: Buffer = Buffer(code, len(items))
        view = buffer.view()
        for at, item in enumerate(items):
            view[at] = item
        return buffer

    def checked(self, index: Size) -> Size:
        """Return `index`, or raise IndexError if there is no such item. It guards indices from Python."""
        if not 0 <= index < self.size:
            raise IndexError(f"item {index} of {self.size}")
        return index

    def require_int32(self) -> None:
        """Raise TypeError unless the items are int32."""
        if self.code != b"i":
            raise TypeError(f"expected a buffer of int32, but its type is {self.code!r}")

    def __dealloc__(self) -> None:
        # AddressSanitizer cannot see a write into the padding, since that is ours too.
        if SANITIZED and self.chars != NULL:
            for at in range(PADDING):
                if self.chars[self.capacity * self.item_bytes + at]:
                    abort()
        free(self.chars)

    def __getbuffer__(self, view: pointer[Py_buffer], flags: int32) -> None:  # type: ignore[name-defined]  # noqa: F821
        view.buf = self.chars
        view.obj = self
        view.len = self.size * self.item_bytes
        view.readonly = False
        view.itemsize = self.item_bytes
        view.format = self.code
        view.ndim = 1
        view.shape = address(self.size)
        view.strides = address(self.item_bytes)
        view.suboffsets = NULL
        view.internal = NULL

    def view(self) -> Any:
        """Return a writable memoryview of the items. It is valid until the buffer grows."""
        return memoryview(self)  # type: ignore[arg-type]

    def up_to(self, end: p_uchar) -> bytes:
        """Return a copy of the bytes before `end`, which must point into this buffer or just past it."""
        return cast(p_char, self.chars)[: end - self.chars]

    def reserve(self, capacity: Size) -> None:
        """Allocate at least `capacity` items, keeping the size and the contents. The items may move."""
        if capacity <= self.capacity:
            return
        used: Size = capacity * self.item_bytes
        memory = cast(p_uchar, realloc(self.chars, used + PADDING))
        if memory == NULL:
            raise MemoryError
        if used >= LARGE_PAGES_FROM:
            # The hint must begin at the page's start, or the mapping would split and `realloc` would copy.
            page_offset: Size = cast(Size, memory) & 4095
            prefer_large_pages(memory - page_offset, used + PADDING + page_offset)
        memset(memory + used, 0, PADDING)
        self.capacity = capacity
        self.chars: p_uchar = memory
        self.ints: p_int = cast(p_int, memory)
        self.longs: pointer[Size] = cast(pointer[Size], memory)
        self.floats: p_float = cast(p_float, memory)
        self.doubles: p_double = cast(p_double, memory)

    def resize(self, size: Size) -> None:
        """Set the number of items. New ones are uninitialised, and the old ones may move.

        The capacity grows geometrically, so appending costs constant time on average.
        """
        if size > self.capacity:
            self.reserve(max(size, 2 * self.capacity))
        self.size = size

    def largest(self) -> int:
        """Return the largest item, or 0 if no item is positive. Requires an int32 buffer."""
        self.require_int32()
        largest = 0
        for at in range(self.size):
            largest = max(largest, self.ints[at])
        return largest

    def commonest(self) -> int:
        """Return the commonest item from 0 up, and of equals the smallest. Requires an int32 buffer."""
        counts: Buffer = Buffer.zeros(b"i", self.largest() + 1)
        for at in range(self.size):
            if self.ints[at] >= 0:
                counts.ints[self.ints[at]] += 1
        return int(counts.indices_of(counts.largest()).view()[0])

    def total(self, start: Size, end: Size) -> int:
        """Return the sum of items[start:end]. Requires an int32 buffer."""
        self.require_int32()
        _check_range(start, end, self.size)
        total: Size = 0
        for at in range(start, end):
            total += self.ints[at]
        return total

    def indices_of(self, value: int32) -> Buffer:
        """Return the ascending indices of the items that equal `value`. Requires an int32 buffer."""
        self.require_int32()
        indices: Buffer = Buffer(b"i", self.size + 1)
        indices.size = 0
        for at in range(self.size):  # every index is written, and only a match is kept: there is no branch
            indices.ints[indices.size] = at
            indices.size += self.ints[at] == value
        return indices

    def capped(self, cap: Size, added: Size = 0) -> Buffer:
        """Return a copy with min(item + added, cap) in place of each item. Requires an int32 buffer."""
        self.require_int32()
        copy: Buffer = Buffer(b"i", self.size)
        for at in range(self.size):
            copy.ints[at] = min(self.ints[at] + added, cap)
        return copy

    def raised_to(self, floors: Buffer) -> Buffer:
        """Return a copy with max(item, floors[i]) in place of item i. Requires two int32 buffers."""
        self.require_int32()
        floors.require_int32()
        copy: Buffer = floors.part(0, self.size)
        for at in range(self.size):
            copy.ints[at] = max(self.ints[at], floors.ints[at])
        return copy

    def part(self, start: Size, end: Size) -> Buffer:
        """Return a copy of items[start:end]. Raise IndexError unless they all exist."""
        _check_range(start, end, self.size)
        copy: Buffer = Buffer(self.code, end - start)
        memcpy(copy.chars, self.chars + start * self.item_bytes, copy.size * self.item_bytes)
        return copy

    def take(self, rows: Buffer | range, width: Size = 1) -> Buffer:
        """Return a copy of the given rows, in the order given, where a row is `width` consecutive items.

        `rows` is an int32 buffer, or a range with a step of 1. Raise IndexError if a row does not exist.
        """
        if isinstance(rows, range):
            return self.part(rows.start * width, rows.stop * width)
        indices: Buffer = rows
        indices.require_int32()
        if width < 1:
            raise ValueError("a row is at least one item wide")
        copy: Buffer = Buffer(self.code, indices.size * width)
        row_bytes, row_count = width * self.item_bytes, self.size // width
        for at in range(indices.size):
            if not 0 <= indices.ints[at] < row_count:
                raise IndexError(f"row {indices.ints[at]} of {row_count}")
            prefetch(self.chars + indices.ints[at + AHEAD] * row_bytes)
            if row_bytes == sizeof(int32):  # the commonest case needs no call to memcpy
                copy.ints[at] = self.ints[indices.ints[at]]
            else:
                memcpy(copy.chars + at * row_bytes, self.chars + indices.ints[at] * row_bytes, row_bytes)
        return copy

    def __len__(self) -> int:
        return self.size

    def __bool__(self) -> bool:
        """Return True even if empty, so that `if buffer` only tells a buffer from None."""
        return True


@cfunc
def _check_range(start: Size, end: Size, size: Size) -> None:
    if not 0 <= start <= end <= size:
        raise IndexError(f"items {start} to {end} of {size}")


def as_buffer(rows: Buffer | range) -> Buffer:
    """Return a range, whose step must be 1, as an int32 buffer. A buffer is returned as it is."""
    if not isinstance(rows, range):
        return rows
    indices: Buffer = Buffer(b"i", len(rows))
    first: int32 = rows.start
    for at in range(indices.size):
        indices.ints[at] = first + at
    return indices
