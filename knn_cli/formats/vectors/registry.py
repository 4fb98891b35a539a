"""Recognises the binary formats of vectors. It does without NumPy, which a table of text never needs."""

from __future__ import annotations

import os
import re
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

if TYPE_CHECKING:
    from knn_cli.core.stored_vectors import StoredVectors

MAGIC_BYTES = 8  # at the start of a file, by which its format is recognised
# What follows a format's own ending: a compressor's, or that of a part that big-ann-benchmarks cut off.
OUTER_ENDINGS = re.compile(r"(\.crop_nb_[0-9]+)?(\.gz|\.bz2|\.xz)?\Z")
BASE, QUERIES, NEIGHBOUR_LISTS = (
    "train",
    "test",
    "neighbors",
)  # the parts of a problem, as ann-benchmarks has them


class ArrayFormat(NamedTuple):
    """A binary format. Its `module`, in this package, is imported only for a file in that format.

    The module's `open_array` takes a ByteSource and a Request, and returns StoredVectors.
    """

    module: str
    item_type: str = ""  # as NumPy writes it, if the file does not say


class Request(NamedTuple):
    """What is to be read from a file. Each format heeds only what it does not settle itself."""

    item_type: str
    part: str  # BASE, QUERIES or NEIGHBOUR_LISTS


HDF5, IBIN = ArrayFormat("hdf5"), ArrayFormat("xbin", "<i4")
BY_MAGIC = {b"\x93NUMPY": ArrayFormat("npy"), b"\x89HDF\r\n\x1a\n": HDF5}
# These have no magic bytes, and nothing but the name tells integers from floats.
BY_ENDING = {
    ".fvecs": ArrayFormat("xvecs", "<f4"),
    ".bvecs": ArrayFormat("xvecs", "u1"),
    ".ivecs": ArrayFormat("xvecs", "<i4"),
    ".fbin": ArrayFormat("xbin", "<f4"),
    ".u8bin": ArrayFormat("xbin", "u1"),
    ".i8bin": ArrayFormat("xbin", "i1"),
    ".ibin": IBIN,
}


def ending_of(name: str) -> str:
    """Return the ending that tells a file's format, in lower case, as `.bvecs` for `base.bvecs.gz`."""
    return os.path.splitext(OUTER_ENDINGS.sub("", name.lower()))[1]


def array_format(name: str, start: bytes) -> ArrayFormat | None:
    """Return the format of a file with that name and those first MAGIC_BYTES, or None if it is no array."""
    by_magic = (found for magic, found in BY_MAGIC.items() if start.startswith(magic))
    return next(by_magic, BY_ENDING.get(ending_of(name)))


def import_reader(found: ArrayFormat) -> ModuleType:
    """Return the format's module, which imports NumPy."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's idle threads would spin beside ours
    return import_module(f"knn_cli.formats.vectors.{found.module}")


def open_array(
    found: ArrayFormat, name: str, start: bytes, file: BinaryIO, part: str, *, rereads: bool = False
) -> StoredVectors:
    """Open the array in a file whose `start` has been read. The result owns the file.

    If the caller `rereads` the array, a stream is copied to a temporary file.
    """
    module = import_reader(found)
    from knn_cli.formats.vectors.byte_source import ByteSource

    source = ByteSource(name, start, file)
    array: StoredVectors = module.open_array(
        source.with_size() if rereads else source, Request(found.item_type, part)
    )
    return array
