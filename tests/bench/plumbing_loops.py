# cython: infer_types=True
"""The loops that plumbing.py times."""

import cython
from cython.cimports.cpython.conversion import PyOS_double_to_string
from cython.cimports.cpython.mem import PyMem_Free
from cython.cimports.knn_cli.core.buffer import Buffer
from cython.cimports.knn_cli.core.sorting import sort_pairs, sort_signed_pairs, sorting_space
from cython.cimports.knn_cli.formats.scan.label_table import LabelTable
from cython.cimports.knn_cli.formats.write.number_printer import write_shortest
from cython.cimports.libc.stdlib import qsort, strtod

from knn_cli.formats.scan.chunk import Chunk

Pair = cython.struct(key=cython.double, row=cython.int)
CHUNK = Chunk()


def scan(text: bytes):
    """Unlike strtod_each, this also finds the tokens and the line ends."""
    CHUNK.scan(b"", text, len(text), last=True)


def strtod_each(text: bytes):
    at: cython.p_char = text
    while at[0] and at[1]:
        strtod(at, cython.address(at))


def print_ours(values: Buffer):
    out = cython.declare("unsigned char[64]")
    for at in range(values.size):
        write_shortest(out, values.doubles[at])


def print_python(values: Buffer):
    for at in range(values.size):
        PyMem_Free(PyOS_double_to_string(values.doubles[at], ord("r"), 0, 0, cython.NULL))


def intern_ours(tokens: list):
    table = LabelTable()
    table.reserve(len(tokens), 16 * len(tokens))
    token: bytes
    for token in tokens:
        table.intern(token, len(token))


def intern_dict(tokens: list):
    """A token in real input is not yet an object, so each is made afresh here too."""
    classes = {}
    token: bytes
    for token in tokens:
        classes.setdefault(cython.cast(cython.p_char, token)[: len(token)], len(classes))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _order(first: cython.p_const_void, second: cython.p_const_void) -> cython.int:
    a, b = cython.cast(cython.pointer[Pair], first), cython.cast(cython.pointer[Pair], second)
    return -1 if a.key < b.key else 1 if a.key > b.key else a.row - b.row


def sort_runs(values: Buffer, size: cython.int, method: cython.int):
    """Sort each run of `size` values. Method 0 is sort_pairs, 1 is our quicksort, and 2 is qsort."""
    keys, rows, space = Buffer(b"d", size), Buffer(b"i", size), Buffer(b"d", sorting_space(size))
    pairs = cython.cast(cython.pointer[Pair], space.doubles)
    for run in range(values.size // size):
        for at in range(size):
            keys.doubles[at], rows.ints[at] = values.doubles[run * size + at], at
        if method == 0:
            sort_pairs(keys.doubles, rows.ints, size, space.doubles)
        elif method == 1:
            sort_signed_pairs(keys.doubles, rows.ints, size)
        else:
            for at in range(size):
                pairs[at].key, pairs[at].row = keys.doubles[at], at
            qsort(pairs, size, cython.sizeof(Pair), _order)
