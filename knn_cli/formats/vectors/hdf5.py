"""Opens the HDF5 files of ann-benchmarks, each of which holds a base, its queries and their metric."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from knn_cli.core.arrays import Array
from knn_cli.core.errors import FileError, KnnError, quoted
from knn_cli.core.metrics import METRICS
from knn_cli.core.stored_vectors import StoredVectors
from knn_cli.formats.vectors.byte_source import ByteSource
from knn_cli.formats.vectors.registry import Request

OTHER_METRIC_NAMES = {"angular": "cosine", "ip": "dot"}
MAX_LISTED = 6  # of the names in a file that lacks the wanted one


@contextmanager
def _damage_in(path: str) -> Iterator[None]:
    """Turn the library's errors, which are of many kinds, into one that names the file."""
    try:
        yield
    except (OSError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise FileError(path, f"cannot read this HDF5 file: {str(error).splitlines()[0]}") from None


def _open(path: str) -> Any:
    """Return the h5py file, which is closed once nothing in it is in use. A truncated one is refused."""
    try:
        import h5py
    except ModuleNotFoundError:
        ways = '`pip install ".[hdf5]"` in the checkout, or `pip install h5py`'
        raise FileError(path, f"HDF5 files need h5py: {ways}") from None
    return h5py.File(path, "r")


def _text_attribute(file: Any, name: str) -> str:
    value = file.attrs.get(name, "")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


class Hdf5Array(StoredVectors):
    """The dataset named `part`, at the top of the file."""

    def __init__(self, path: str, part: str) -> None:
        with _damage_in(path):
            file = _open(path)
            if _text_attribute(file, "type") == "sparse":
                raise KnnError("it holds sparse sets, and knn measures only dense vectors")
            self._dataset = file.get(part)
            if getattr(self._dataset, "shape", None) is None:
                found = ", ".join(map(quoted, list(file)[:MAX_LISTED])) or "nothing"
                raise KnnError(f"it has no dataset {quoted(part)}, as ann-benchmarks' files do, but {found}")
            super().__init__(path, self._dataset.shape, self._dataset.dtype, is_rereadable=True)

    def raw_blocks(self, rows: int) -> Iterator[Array]:
        """Yield the rows. They are read in whole chunks, as a compressed chunk is unpacked at each read."""
        with _damage_in(self.name):
            if self.is_vector:
                yield self._dataset[:][None]
                return
            chunk_rows = self._dataset.chunks[0] if self._dataset.chunks else 1
            step = -(-rows // chunk_rows) * chunk_rows
            held = self._dataset[:0]
            for first in range(0, self.count, step):
                more = self._dataset[first : first + step]
                held = np.concatenate([held, more]) if len(held) else more
                while len(held) >= rows:
                    yield held[:rows]
                    held = held[rows:]
            if len(held):
                yield held


def open_array(source: ByteSource, request: Request) -> StoredVectors:
    """Open the requested part. The library reads by the file's name."""
    if not (os.path.isfile(source.name) and os.path.getsize(source.name) == source.size):
        raise KnnError("HDF5 cannot be read from a pipe or from compressed data; name the unpacked file")
    return Hdf5Array(source.name, request.part)


def stated_metric(path: str) -> str | None:
    """Return knn's name for the file's `distance`, or None if it has none. Raise KnnError if knn lacks it."""
    with _damage_in(path):
        stated = _text_attribute(_open(path), "distance")
    metric = OTHER_METRIC_NAMES.get(stated, stated)
    if stated and metric not in METRICS:
        way = "--metric manhattan counts differing bits" if stated == "hamming" else "--metric names another"
        raise FileError(path, f"its distance is {quoted(stated)}, which knn lacks; {way}")
    return metric or None
