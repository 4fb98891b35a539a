"""The binary files of vector search are read as their makers lay them out, or refused before any work."""

import gzip
import lzma
import pickle
import struct
import sys
import tarfile

import h5py
import numpy as np
import pytest
from helpers import failure, npy, output
from vector_files import ITEM_CODES, nearest, packed, save, save_hdf5

from knn_cli.cli.table_files import source_at
from knn_cli.core.errors import KnnError

BASE, QUERIES = [[1, 0], [9, 1], [0, 3]], [[8, 2]]


def neighbours(*arguments, **options):
    """Return the rows that `closest` prints, counted from 0."""
    printed = output("closest", "--points", *arguments, **options)
    return [int(line.split(",")[2]) - 1 for line in printed.splitlines()[1:]]


def random_rows(rng, ending, count, dims):
    code = ITEM_CODES[ending]
    if code == "f":
        return rng.normal(size=(count, dims)).astype(code)
    return rng.integers(np.iinfo(code).min, np.iinfo(code).max, (count, dims), code, endpoint=True)


def assert_blocks(array, rows, block_rows):
    blocks = list(array.blocks(block_rows))
    assert (array.count, array.dims, array.dtype) == (*rows.shape, rows.dtype.newbyteorder("="))
    assert [len(block) for block in blocks] == [
        min(block_rows, len(rows) - first) for first in range(0, len(rows), block_rows)
    ]
    assert all(block.flags.c_contiguous and block.dtype == array.dtype for block in blocks)
    assert np.concatenate(blocks).tolist() == rows.tolist()


@pytest.mark.parametrize("ending", ITEM_CODES)
@pytest.mark.parametrize("outer", ["", ".gz", ".crop_nb_7"])
def test_blocks_of_any_size_hold_the_rows_in_their_own_type(ending, outer, tmp_path):
    rng, path = np.random.default_rng(1), tmp_path / f"base.{ending}{outer}"
    for _ in range(20):
        rows = random_rows(rng, ending, rng.integers(1, 30), rng.integers(1, 9))
        path.write_bytes((gzip.compress if outer == ".gz" else bytes)(packed(ending, rows)))
        assert_blocks(source_at(str(path)).array, rows, int(rng.integers(1, 35)))


@pytest.mark.parametrize("dtype", ["<f4", ">f8", "u1", ">i2", "<f2", "?"])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("pack", [bytes, lzma.compress])
def test_npy_blocks_in_every_layout(dtype, order, pack, tmp_path):
    rows = np.array(np.random.default_rng(2).integers(0, 99, (11, 3)), dtype, order=order)
    (tmp_path / "a").write_bytes(pack(npy(rows)))
    array = source_at(str(tmp_path / "a")).array
    assert_blocks(array, rows, 4)
    assert array.is_rereadable == (pack is bytes)
    if array.is_rereadable:
        assert_blocks(array, rows, 5)
    else:
        with pytest.raises(RuntimeError, match="only once"):
            next(array.blocks(1))
    twice = source_at(str(tmp_path / "a"), rereads=True).array
    for size in (1, 20):
        assert_blocks(twice, rows, size)


@pytest.mark.parametrize("options", [None, {"chunks": (7, 2), "compression": "gzip"}])
@pytest.mark.parametrize("block_rows", [1, 3, 7, 10, 99])
def test_hdf5_blocks_do_not_depend_on_its_chunks(options, block_rows, tmp_path):
    rows = np.arange(92, dtype=">f4").reshape(23, 4)
    path = save_hdf5(tmp_path / "a.h5", options=options, train=rows)
    assert_blocks(source_at(str(path)).array, rows, block_rows)


@pytest.mark.parametrize(("value", "cause"), [(np.nan, "nan is a missing value"), (np.inf, "inf must be")])
def test_a_bad_value_is_refused_at_its_place(value, cause, tmp_path):
    rows = np.zeros((9, 3))
    rows[7, 1] = value
    array = source_at(str(save(tmp_path / "a.fvecs", rows))).array
    with pytest.raises(KnnError, match=f"a.fvecs: row 8, column 2: {cause}"):
        list(array.blocks(3))


@pytest.mark.parametrize("ending", ITEM_CODES)
def test_the_command_searches_each_format(ending, tmp_path):
    rows = random_rows(np.random.default_rng(3), ending, 45, 6)
    base, queries = save(tmp_path / f"b.{ending}", rows[:40]), save(tmp_path / f"q.{ending}", rows[40:])
    assert neighbours(base, queries, "-k", 3) == nearest(rows[:40], rows[40:], 3)[0].ravel().tolist()


def test_a_vector_or_a_line_of_text_is_one_query(tmp_path):
    base = save(tmp_path / "b.u8bin", BASE)
    assert neighbours(base, "-k", 1, stdin=npy(np.array(QUERIES[0]))) == [1]
    assert neighbours(base, "-k", 1, stdin="8,2\n") == [1]


@pytest.mark.parametrize("ending", [*ITEM_CODES, "npy"])
def test_every_truncation_is_refused_on_opening_unless_it_leaves_whole_vectors(ending, tmp_path):
    whole, path = save(tmp_path / f"whole.{ending}", BASE).read_bytes(), tmp_path / f"cut.{ending}"
    for size in range(6 if ending == "npy" else 0, len(whole)):
        path.write_bytes(whole[:size])
        if ending.endswith("vecs") and size and size % (len(whole) // 3) == 0:
            assert source_at(str(path)).array.count == 3 * size // len(whole)
        else:
            with pytest.raises(KnnError, match=rf"^{path}: the (file ends|header)"):
                source_at(str(path))


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        (
            "a.fbin",
            packed("fbin", BASE)[:-1],
            "ends before the 3 rows of its array do: it has 31 bytes of 32",
        ),
        ("a.fbin.gz", gzip.compress(packed("fbin", BASE)[:-1]), "ends before the 3 rows"),
        ("a.u8bin", packed("fbin", BASE), "more follows the array, of 3 by 2 uint8"),
        ("a.fbin", struct.pack("<II", 2**32 - 1, 2**32 - 1), "the limits are"),
        ("a.bvecs", packed("fvecs", BASE), "row 6: it claims"),
        ("a.ivecs", struct.pack("<9i", 2, 1, 1, 5, 1, 1, 2, 1, 1), "row 2: it claims 5 numbers"),
        ("a.ivecs", b"query,rank,neighbour,distance\n", "is the file what its name says?"),
        ("a.bin", packed("fbin", BASE), "known by its ending: .fvecs, .bvecs"),
        ("a", b"ply\nformat ascii 1.0\nelement vertex 1\nend_header\n0 0 0\n", "a PLY file"),
        ("a", b"ply\r\nformat binary_little_endian 1.0\r\nend_header\r\n\0\0\0\0", "a PLY file"),
        ("a", b"NAME : x\r\nTYPE: TSP\r\nNODE_COORD_SECTION\r\n1 0 0\r\n2 1 1\r\nEOF\r\n", "a TSPLIB file"),
        ("a", b"# .PCD v0.7\nVERSION 0.7\nFIELDS x y z\n", "a PCD point cloud"),
        (
            "a",
            b"2 2\nthe " + struct.pack("<2f", 1, 2) + b"\nof " + struct.pack("<2f", 3, 4),
            "binary word2vec",
        ),
        ("a", struct.pack("<ii", 793712314, 12), "a fastText model"),
        ("a", struct.pack(">4i", 0x803, 1, 1, 1) + b"\7", "an IDX file"),
        ("a", struct.pack("<Q", 9) + b'{"a": {}}', "a safetensors file"),
        ("a", pickle.dumps(BASE), "a Python pickle"),
        ("a", gzip.compress(tarfile.TarInfo("sift").tobuf()), "a tar archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_and_damaged_files_are_refused_by_name(name, data, cause, tmp_path):
    (tmp_path / name).write_bytes(data)
    message = failure("closest", "--points", name, "-k", 1, "-o", "t.npy", stdin="1,2\n", cwd=tmp_path)
    assert message.startswith(f"knn: {name}: ") and message.count(f"{name}: ") == 1
    assert cause in message
    assert not (tmp_path / "t.npy").exists()


def test_hdf5_is_the_whole_problem(tmp_path):
    datasets = {"train": BASE, "test": [[3, 0]]}
    for distance, nearest_rows in (
        ("euclidean", [0, 2]),
        ("angular", [0, 1]),
        (np.bytes_("angular"), [0, 1]),
    ):
        path = save_hdf5(tmp_path / "a.hdf5", distance, **datasets)
        assert neighbours(path, "-k", 2, stdin="0,9\n") == nearest_rows
    assert neighbours(path, "-k", 2, "--metric", "euclidean") == [0, 2]
    assert neighbours(path, "-k", 1, "-", stdin="0,9\n") == [2]
    assert neighbours(path, "-k", 1, "--self") == [1, 0, 1]
    assert neighbours(save(tmp_path / "b.fbin", BASE), path, "-k", 2) == [0, 1]  # angular


def test_hdf5_that_knn_cannot_answer(tmp_path):
    def refusal(path, *options, **keywords):
        return failure("closest", "--points", path, "-k", 1, *options, **keywords)

    path = save_hdf5(tmp_path / "a.hdf5", "hamming", train=np.eye(3, dtype=bool), test=[[False, True, False]])
    assert "its distance is 'hamming', which knn lacks; --metric manhattan" in refusal(path)
    assert neighbours(path, "-k", 1, "--metric", "manhattan") == [1]
    assert "cannot be read from a pipe" in refusal("-", "--self", stdin=path.read_bytes())
    path.write_bytes(path.read_bytes()[:-1])
    assert "a.hdf5: cannot read this HDF5 file" in refusal(path)
    assert "no dataset 'test', as ann-benchmarks' files do, but 'train'" in refusal(
        save_hdf5(path, train=BASE)
    )
    assert "real numbers" in refusal(save_hdf5(path, train=[[b"a"]], test=QUERIES))
    with h5py.File(save_hdf5(path, "jaccard", train=[1, 2], test=[1]), "a") as file:
        file.attrs["type"] = "sparse"
    assert "'jaccard', which knn lacks" in refusal(path)
    assert "sparse sets" in refusal(path, "--metric", "cosine")


def test_without_h5py_the_extra_is_named(tmp_path, monkeypatch):
    path = save_hdf5(tmp_path / "a.hdf5", train=BASE)
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(KnnError, match=r"a\.hdf5: HDF5 files need h5py: `pip install \"\.\[hdf5\]\"`"):
        source_at(str(path))
