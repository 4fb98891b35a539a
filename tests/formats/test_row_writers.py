"""An output named .npy, .ivecs or .ibin holds k row numbers from 0 for each query."""

import numpy as np
import pytest
from helpers import SAMPLES, failure, lines, output
from vector_files import load_rows, nearest, save

ENDINGS = ["npy", "ivecs", "ibin"]


def written(path, *arguments, **options):
    assert output("closest", "--points", *arguments, "-o", path, **options) == ""
    return load_rows(path)


@pytest.mark.parametrize("ending", ENDINGS)
def test_many_batches_on_many_threads_equal_the_oracle(ending, tmp_path):
    rng = np.random.default_rng(4)
    base, queries = rng.integers(0, 256, (90, 3)), rng.integers(0, 256, (30_000, 3))
    files = save(tmp_path / "b.bvecs", base), save(tmp_path / "q.npy", queries)
    rows, distances = written(tmp_path / f"t.{ending}", *files, "-k", 70, "--threads", 3)
    true_rows, squares = nearest(base, queries, 70)
    assert rows == true_rows.tolist()
    assert distances == (squares.tolist() if ending == "ibin" else None)


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_place_without_a_neighbour_is_minus_one(ending, tmp_path):
    base, path = tmp_path / "b.csv", tmp_path / f"t.{ending}"
    base.write_text(lines("name,x,y/a,0,0/b,,1/c,3,4/d,1,0"))
    dropping = base, "--missing", "drop"
    rows, distances = written(path, *dropping, "-k", 4, stdin=lines("x,y/3,3/,1/0,0/1,"))
    assert rows == [[2, 3, 0, -1], [-1] * 4, [0, 3, 2, -1], [-1] * 4]
    assert distances is None or distances[:2] == [[1, 13, 18, np.inf], [np.inf] * 4]
    rows, _ = written(path, *dropping, "-k", 2, "--radius", 1, stdin=lines("x,y/3,3/9,9/0,0"))
    assert rows == [[2, -1], [-1, -1], [0, 3]]


def test_self_search_and_no_queries(tmp_path):
    base = save(tmp_path / "b.fvecs", [[0], [1], [5]])
    assert written(tmp_path / "t.npy", base, "--self", "-k", 3)[0] == [[1, 2, -1], [0, 2, -1], [1, 0, -1]]
    written(tmp_path / "t.npy", base, save(tmp_path / "q.npy", np.zeros((0, 1))), "-k", 2)
    assert np.load(tmp_path / "t.npy").shape == (0, 2)


@pytest.mark.parametrize(("metric", "stored"), [("cosine", [1, 0.6]), ("manhattan", [1, 6])])
def test_ibin_stores_what_big_ann_benchmarks_does(metric, stored, tmp_path):
    base = save(tmp_path / "b.fbin", [[3, 4], [2, 0]])
    rows, distances = written(tmp_path / "t.ibin", base, "-k", 2, "--metric", metric, stdin="1,0\n")
    assert (rows, distances) == ([[1, 0]], [pytest.approx(stored)])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([SAMPLES / "hdu4347.in"], "only `closest --points` writes"),
        (["classify", "--train", "a.csv", "b.csv", "-k", 1], "only `closest --points` writes"),
        (["closest", "--points", "a.csv", "--self", "--radius", 1], "needs a -k"),
        (["closest", "--points", "a.csv", "--self", "-k", 1, "--json"], "--json"),
        (["closest", "--points", "a.csv", "--self", "-k", 1, "--join"], "--join"),
        (["closest", "--points", "a.csv", "--self", "-k", 1, "--ties", "all"], "--ties all"),
        (["closest", "--points", "a.csv", "--self", "-k", 1, "--missing", "drop"], "--missing drop"),
    ],
)
def test_an_answer_that_is_no_matrix_is_refused(arguments, cause, tmp_path):
    assert cause in failure(*arguments, "-o", "t.NPY", status=2, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["o.npy.gz", "o.fvecs", "o.hdf5"])
def test_csv_is_never_written_under_an_arrays_name(name, tmp_path):
    arguments = "closest", "--points", "-", "--self", "-k", 1, "-o", tmp_path / name
    assert "row numbers go in plain .npy" in failure(*arguments, stdin="1\n2\n", status=2)
    assert not list(tmp_path.iterdir())
