"""The real command on bases in blocks: from every format, in bounded memory, and with queries in parts."""

import gzip
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import KNN, ROOT, failure, knn, needs, npy, output, unsanitized
from vector_files import ITEM_CODES, load_rows, save, save_hdf5

RNG = np.random.default_rng(11)
BASE, QUERIES = np.split(RNG.integers(1, 6, (520, 4)), [500])
# Writes a .npy array of so many rows of 128 bytes to stdout, without holding it.
WRITE_BYTES = """import sys, numpy as np
count, out = int(sys.argv[1]), sys.stdout.buffer
np.lib.format.write_array_header_1_0(out, {"descr": "|u1", "fortran_order": False, "shape": (count, 128)})
for seed in range(count // 100_000):
    out.write(np.random.default_rng(seed).bytes(128 * 100_000))"""
# Runs a command from a small process, as a child inherits its parent's peak, and prints its peak in KB.
PRINT_PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


@pytest.fixture
def folder(tmp_path):
    np.save(tmp_path / "base.npy", BASE)
    np.save(tmp_path / "queries.npy", QUERIES)
    return tmp_path


@pytest.mark.parametrize(
    "name",
    [*(f".{each}" for each in ITEM_CODES), ".hdf5", "-by-column.npy", "-big-endian.npy", ".npy.gz", "-"],
)
def test_every_binary_format_is_searched_in_blocks(name, folder):
    path = folder / f"other{name}"
    if name == ".hdf5":
        save_hdf5(path, train=BASE.astype("f4"))
    elif name.endswith(".npy"):
        np.save(path, np.asfortranarray(BASE) if "column" in name else BASE.astype(">f4"))
    elif name == ".npy.gz":
        path.write_bytes(gzip.compress(npy(BASE.astype("f2"))))
    elif name != "-":
        save(path, BASE)
    options = "queries.npy", "-k", 3, "--ties", "all", "--json", "--time"
    done = knn(
        "closest",
        "--points",
        name if name == "-" else path,
        *options,
        "--block-rows",
        64,
        stdin=npy(BASE),
        cwd=folder,
    )
    assert done.stderr.endswith(" in blocks\n")
    assert done.stdout == output("closest", "--points", "base.npy", *options, cwd=folder)


def test_queries_keep_their_names_and_a_run_of_nines_raises_no_doubt(folder):
    (folder / "named.csv").write_text("id,a,b,c,d\nfirst,1,2,3,99\nsecond,4,4,4,99\nthird,1,1,1,1\n")
    arguments = "closest", "--points", "base.npy", "named.csv", "-k", 2, "--query-features", "a,b,c,d"
    printed = output(*arguments, "--block-rows", 100, cwd=folder)
    assert printed == output(*arguments, "--keep", "1-4", cwd=folder)
    assert "\nthird,2," in printed


def test_doubts_about_the_queries_and_the_hint_to_scale_are_as_in_memory(folder):
    np.save(folder / "wide.npy", BASE * [1, 1, 1, 1000])
    arguments = "closest", "--points", "wide.npy", "-k", 1, "--block-rows", 100
    assert "float64 would round" in failure(*arguments, stdin="1,2,3,9007199254740993\n", cwd=folder)
    assert "column 4 swamps" in knn(*arguments, "queries.npy", cwd=folder).stderr
    assert "swamps" not in knn(*arguments, "queries.npy", "--metric", "dot", cwd=folder).stderr


def test_no_queries_give_a_bare_header(folder):
    np.save(folder / "none.npy", QUERIES[:0])
    for metric in ("euclidean", "cosine", "dot"):
        arguments = "--points", "base.npy", "none.npy", "-k", 2, "--metric", metric, "--block-rows", 100
        assert output("closest", *arguments, cwd=folder) == "query,rank,neighbour,distance\n"


@pytest.mark.parametrize(
    ("value", "options", "cause"),
    [
        (np.nan, [], "row 451, column 1: nan is a missing value"),
        (np.inf, [], "row 451, column 1: inf must be"),
        (0, ["--metric", "cosine"], "row 451: all its numbers are zero"),
    ],
)
def test_a_fault_in_a_late_block_leaves_no_output(value, options, cause, folder):
    base = BASE.astype("f4")
    base[450] = value
    arguments = "closest", "--points", "-", "queries.npy", "-k", 1, "--block-rows", 64, *options
    for destination in ([], ["-o", "truth.npy"]):
        done = knn(*arguments, *destination, stdin=npy(base), cwd=folder)
        assert (done.returncode, done.stdout) == (1, "")
        assert cause in done.stderr.splitlines()[-1]
    assert not (folder / "truth.npy").exists()


@pytest.mark.parametrize(
    ("data", "cause"),
    [(npy(BASE)[:-9], "ends before"), (npy(BASE) + b"x", "more follows")],
    ids=["short", "long"],
)
def test_a_pipe_of_the_wrong_length_is_refused_at_its_end(data, cause, folder):
    done = knn(
        "closest", "--points", "-", "queries.npy", "-k", 1, "--block-rows", 100, stdin=data, cwd=folder
    )
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr


@pytest.mark.parametrize("options", ["--self", "queries.npy --scale zscore", "queries.npy --index lsh"])
def test_options_that_need_the_whole_array_take_no_size_of_block(options, folder):
    arguments = "closest", "--points", "base.npy", "-k", 1, "--block-rows", 9, *options.split()
    assert "--block-rows" in failure(*arguments, status=2, cwd=folder)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "dot"])
def test_a_large_base_has_the_float64_truth_which_recall_finds_too(metric, tmp_path):
    base, queries = np.split(np.random.default_rng(3).standard_normal((50_250, 96), "f4"), [50_000])
    save(tmp_path / "base.fbin", base)
    save(tmp_path / "queries.fbin", queries)
    files = "--points", "base.fbin", "queries.fbin", "--metric", metric
    done = knn("closest", *files, "-k", 20, "-o", "truth.npy", "--time", cwd=tmp_path)
    assert done.stderr.endswith("index brute in blocks\n")
    base, queries = base.astype(float), queries.astype(float)
    squares = (base * base).sum(axis=1)
    scores = queries @ base.T
    scores = {"euclidean": 2 * scores - squares, "cosine": scores / np.sqrt(squares), "dot": scores}[metric]
    truth = np.argsort(-scores, axis=1)[:, :21]
    assert (np.load(tmp_path / "truth.npy") == truth[:, :20]).all()
    np.save(tmp_path / "found.npy", truth[:, 1:])
    report = json.loads(output("recall", *files, "found.npy", "--json", cwd=tmp_path))
    assert report["recall"] == {"20": 0.95}


@unsanitized
@pytest.mark.parametrize("query_count", [3, 200])
def test_a_piped_base_takes_less_memory_than_its_own_bytes(query_count, tmp_path):
    last_rows = np.frombuffer(np.random.default_rng(29).bytes(128 * query_count), "u1").reshape(-1, 128)
    np.save(tmp_path / "queries.npy", last_rows)
    command = [
        *KNN,
        "closest",
        "--points",
        "-",
        "queries.npy",
        "-k",
        "1",
        "-o",
        "truth.npy",
        "--threads",
        "2",
    ]
    with subprocess.Popen([sys.executable, "-c", WRITE_BYTES, "3000000"], stdout=subprocess.PIPE) as writer:
        peak = subprocess.check_output(
            [sys.executable, "-c", PRINT_PEAK, *command], stdin=writer.stdout, cwd=tmp_path
        )
    assert int(peak) < 300_000 < 3_000_000 * 128 // 1024
    assert np.load(tmp_path / "truth.npy").ravel().tolist() == list(range(2_900_000, 2_900_000 + query_count))


@needs("parallel")
def test_the_manuals_command_for_several_machines_on_this_one(tmp_path):
    base, queries = np.split(np.random.default_rng(4).standard_normal((11_300, 128), "f4"), [300])
    save(tmp_path / "base.fbin", base)
    save(tmp_path / "queries.fvecs", queries)
    (script,) = re.findall(
        r"```sh\n(split .*?)```", (ROOT / "docs" / "vectors.md").read_text("utf-8"), re.DOTALL
    )
    script, host_lists = re.subn(r"-S \S+", "-S :", script.replace("/data/", ""))
    assert host_lists == 1
    env = {**os.environ, "HOME": str(tmp_path), "PATH": f"{Path(KNN[0]).parent}:{os.environ['PATH']}"}
    subprocess.run(["sh", "-c", script], cwd=tmp_path, env=env, check=True, capture_output=True)
    assert len(list(tmp_path.glob("part*.ivecs"))) == 3
    output("closest", "--points", "base.fbin", "queries.fvecs", "-k", 100, "-o", "whole.ivecs", cwd=tmp_path)
    assert (tmp_path / "truth.ivecs").read_bytes() == (tmp_path / "whole.ivecs").read_bytes()
    assert np.shape(load_rows(tmp_path / "truth.ivecs")[0]) == (11_000, 100)
