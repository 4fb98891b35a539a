"""Writes and reads the files of vector search with `struct`, apart from the product's own code."""

import struct

import h5py
import numpy as np

ITEM_CODES = {"fvecs": "f", "bvecs": "B", "ivecs": "i", "fbin": "f", "u8bin": "B", "i8bin": "b", "ibin": "i"}


def packed(ending, rows):
    """Return the bytes of a file with that ending, for a matrix whose values fit its type."""
    code, (count, dims) = ITEM_CODES[ending], np.shape(rows)
    lines = [struct.pack(f"<{dims}{code}", *row) for row in np.asarray(rows).astype(code).tolist()]
    if ending.endswith("vecs"):
        return b"".join(struct.pack("<i", dims) + line for line in lines)
    return struct.pack("<II", count, dims) + b"".join(lines)


def save(path, rows):
    """Write the matrix in the format that the path ends in, and return the path."""
    if path.suffix == ".npy":
        np.save(path, np.asarray(rows))
    else:
        path.write_bytes(packed(path.suffix[1:], rows))
    return path


def save_hdf5(path, distance=None, options=None, **datasets):
    with h5py.File(path, "w") as file:
        if distance is not None:
            file.attrs["distance"] = distance
        for name, rows in datasets.items():
            file.create_dataset(name, data=rows, **(options or {}))
    return path


def load_rows(path):
    """Return the row numbers in a result as lists, and the distances of an .ibin."""
    data = path.read_bytes()
    if path.suffix == ".npy":
        return np.load(path).tolist(), None
    if path.suffix == ".ivecs":
        (k,) = struct.unpack_from("<i", data)
        records = list(struct.iter_unpack(f"<{k + 1}i", data))
        assert {record[0] for record in records} == {k}
        return [list(record[1:]) for record in records], None
    count, k = struct.unpack_from("<II", data)
    assert len(data) == 8 + 8 * count * k
    rows, distances = data[8 : 8 + 4 * count * k], data[8 + 4 * count * k :]
    return tuple(
        [list(row) for row in struct.iter_unpack(f"<{k}{code}", part)]
        for code, part in zip("if", (rows, distances), strict=True)
    )


def nearest(base, queries, k):
    """Return each query's k nearest rows by Euclid, with ties in row order, and their squared distances."""
    squares = ((np.asarray(queries, float)[:, None] - np.asarray(base, float)) ** 2).sum(axis=2)
    rows = np.argsort(squares, axis=1, kind="stable")[:, :k]
    return rows, np.take_along_axis(squares, rows, axis=1)
