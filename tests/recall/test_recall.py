"""`knn recall` counts as a naive judge in exact arithmetic does, and notices files that do not fit."""

import gzip
import json
import struct
from fractions import Fraction

import numpy as np
import pytest
from click.testing import CliRunner
from helpers import SAMPLES, failure, knn, lines, npy, output, unsanitized, within_memory
from vector_files import nearest, packed, save, save_hdf5

from knn_cli.cli.commands.recall import recall
from knn_cli.recall import measuring
from knn_cli.solve import block_plan


def dot(first, second):
    return sum(a * b for a, b in zip(first, second, strict=True))


def differences(first, second):
    return [abs(a - b) for a, b in zip(first, second, strict=True)]


# Each rises with the metric's distance, and is exact on fractions.
KEYS = {
    "euclidean": lambda query, point: sum(each**2 for each in differences(query, point)),
    "manhattan": lambda query, point: sum(differences(query, point)),
    "chebyshev": lambda query, point: max(differences(query, point)),
    "cosine": lambda query, point: -dot(query, point) * abs(dot(query, point)) / dot(point, point),
    "dot": lambda query, point: -dot(query, point),
}


def naive_recall(base, queries, result, k, metric, *, is_self_search=False):
    def exact(rows):
        return [[Fraction(str(value)) for value in row] for row in rows.tolist()]

    found, points = 0, exact(base)
    for at, (query, listed) in enumerate(zip(exact(queries), result.tolist(), strict=True)):
        keys = {row: KEYS[metric](query, point) for row, point in enumerate(points)}
        if is_self_search:
            del keys[at]
        wanted = min(k, len(keys))
        kth = sorted(keys.values())[wanted - 1]
        found += sum(row in keys and keys[row] <= kth for row in set(listed[:k]))
    return found / (wanted * len(queries))


def judged(*arguments, **options):
    return json.loads(output("recall", "--points", *arguments, "--json", **options))


def judged_here(folder, *arguments):
    """Run the command in this process, which is far quicker."""
    words = ["--points", *arguments, "--json", "-o", folder / "report"]
    CliRunner().invoke(recall, list(map(str, words)), catch_exceptions=False)
    return json.loads((folder / "report").read_text())


# Small integers, which tie often, as they are, in tenths, and so large that float64 rounds their squares.
KINDS = {
    "bytes": lambda values: values.astype(np.uint8),
    "floats": lambda values: values.astype(np.float32),
    "tenths": lambda values: values / 10,
    "large": lambda values: np.where(values > 2, 3 * 10**9 + values, values),
}


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("kind", KINDS)
def test_recall_equals_a_naive_judge(kind, seed, tmp_path, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(measuring, "BLOCK_VALUES", int(rng.choice([1, 20, 1000])))
    monkeypatch.setattr(measuring, "PAIRS_PER_JOB", int(rng.choice([1, 20, 1000])))
    monkeypatch.setattr(block_plan, "SMALL_BYTES", int(rng.choice([0, 10**6])))
    metrics = ["euclidean", "manhattan", "chebyshev"] + ["cosine"] * (kind != "large")
    metric = rng.choice(metrics + ["dot"] * (kind != "large"))
    count, dims, width, is_self_search = (
        rng.integers(2, 50),
        rng.integers(1, 5),
        rng.integers(1, 14),
        seed % 5 == 0,
    )
    base, queries = (KINDS[kind](rng.integers(1, 6, (size, dims))) for size in (count, 9))
    queries = base if is_self_search else queries
    result = rng.integers(-1, count, (len(queries), width))
    files = [
        save(tmp_path / "b.npy", base),
        "--self" if is_self_search else save(tmp_path / "q.npy", queries),
    ]
    options = ["--metric", metric]
    arguments = [*files, save(tmp_path / "r.ivecs", result), *options, "-k", f"1-{width}", "--rows-from", 0]
    expected = {
        str(k): naive_recall(base, queries, result, k, metric, is_self_search=is_self_search)
        for k in range(1, width + 1)
    }
    assert judged_here(tmp_path, *arguments)["recall"] == expected
    some = {k: expected[k] for k in map(str, sorted({1 + seed % width, width}))}
    assert judged_here(tmp_path, *arguments, "-k", ",".join(some))["recall"] == some
    if seed % 2:
        output("closest", "--points", *files, *options, "-k", width + seed % 3, "-o", tmp_path / "t.ibin")
        assert judged_here(tmp_path, *arguments, "--truth", tmp_path / "t.ibin")["recall"] == expected


def test_one_long_decimal_anywhere_in_the_base_decides_the_arithmetic(tmp_path):
    """In float64 0.3 is nearer to 0.2 than 0.1 is, and as short decimals they tie."""
    files = save(tmp_path / "q.npy", [[0.2]]), save(tmp_path / "r.npy", [[0]])
    for last, share in ((7.0, 1), (7 / 3, 0)):
        base = save(tmp_path / "b.npy", [[0.1], [0.3], *[[9.0]] * 2_500_000, [last]])
        assert judged(base, *files)["recall"] == {"1": share}


@pytest.fixture
def problem(tmp_path):
    """Files of points whose lengths vary, with no ties, and the true 20 neighbours."""
    rng = np.random.default_rng(5)
    points = (rng.normal(size=(440, 8)) * rng.uniform(1, 3, (440, 1))).astype(np.float32)
    files = save(tmp_path / "b.fvecs", points[:400]), save(tmp_path / "q.fbin", points[400:])
    return files, nearest(points[:400], points[400:], 20)[0]


def test_every_format_of_result_gets_the_usual_formula(problem, tmp_path):
    files, truth = problem
    result = truth[:, :10].copy()
    result[3, 2:], result[7, 9], result[8, 0] = truth[3, 12:], -1, result[8, 1]
    (tmp_path / "bigann-10M").write_bytes(packed("ibin", result) + packed("fbin", result)[8:])
    (tmp_path / "r.ibin.gz").write_bytes(gzip.compress(packed("ibin", result)))
    table = [
        f"{query + 1},{rank + 1},{row + 1},0\n" for (query, rank), row in np.ndenumerate(result) if row >= 0
    ]
    (tmp_path / "r.csv").write_text("query,rank,neighbour,distance\n" + "".join(reversed(table)))
    paths = [
        *(save(tmp_path / f"r.{ending}", result) for ending in ("npy", "ivecs", "ibin")),
        *(save(tmp_path / f"{code}.npy", result.astype(code)) for code in ("u4", "u8", ">i2")),
        save_hdf5(tmp_path / "r.hdf5", neighbors=result),
        *(tmp_path / name for name in ("bigann-10M", "r.ibin.gz", "r.csv")),
    ]
    for path in paths:
        assert judged_here(tmp_path, *files, path, "-k", "10,1") == {
            "recall": {"1": 39 / 40, "10": 390 / 400},
            "missed": {"1": 1, "10": 10},
            "ties": {"1": 0, "10": 0},
            "queries": 40,
            "metric": "euclidean",
            "worst": [
                {"query": 4, "recall": 0.2, "missed": 8},
                {"query": 8, "recall": 0.9, "missed": 1},
                {"query": 9, "recall": 0.9, "missed": 1},
            ],
        }, path


def test_at_least_decides_the_exit_code_at_every_k(problem, tmp_path):
    files, truth = problem
    truth[:2, 0] = -1
    arguments = "recall", "--points", *files, save(tmp_path / "r.npy", truth), "-k", "1,20", "--at-least"
    report = output(*arguments, "0.95")
    assert "\n 1  0.9500       2     0\n20  0.9975       2     0\n\nworst at k = 20\n" in report
    done = knn(*arguments, "0.9500000000000000001")
    assert (done.returncode, done.stdout) == (1, report)
    assert done.stderr.endswith("the recall at k = 1 is 0.95, below 0.9500000000000000001\n")


def test_a_base_on_a_pipe_a_result_of_one_dimension_and_hdf5(problem, tmp_path):
    files, truth = problem
    base, queries = (
        np.fromfile(files[0], "f4").reshape(-1, 9)[:, 1:],
        np.fromfile(files[1], "f4")[2:].reshape(-1, 8),
    )
    column = save(tmp_path / "r.npy", truth[:, 0])
    assert judged("-", files[1], column, stdin=gzip.compress(npy(base)))["recall"] == {"1": 1}
    whole = save_hdf5(tmp_path / "a.hdf5", "euclidean", train=base, test=queries, neighbors=truth)
    assert judged(whole, column, "--truth", whole)["recall"] == {"1": 1}
    angular = save_hdf5(tmp_path / "a.hdf5", "angular", train=base, test=queries)
    assert judged(angular, column)["recall"]["1"] < 0.9


def test_stored_distances_and_a_misranked_truth_decide_nothing(tmp_path):
    """The rows are 2^24 + 1 and 2^24 away, squared, which float32 cannot tell apart."""
    files = (
        save(tmp_path / "b.ivecs", [[4096, 1], [4096, 0], [0, 4096]]),
        save(tmp_path / "q.ivecs", [[0, 0]]),
    )
    truth = tmp_path / "t.ibin"
    truth.write_bytes(packed("ibin", [[0, 1]]) + packed("fbin", [[2**24, 2**24]])[8:])
    for row, share in enumerate([0, 1, 1]):
        summary = judged(*files, save(tmp_path / "r.npy", [[row]]), "--truth", truth)
        assert summary["recall"] == {"1": share}


@pytest.mark.parametrize("width", [1, 20])
def test_a_truth_under_another_metric_is_refused(width, problem, tmp_path):
    files, _ = problem
    truth = tmp_path / "t.ivecs"
    output("closest", "--points", *files, "-k", width, "--metric", "cosine", "-o", truth)
    done = knn("recall", "--points", *files, truth, "--truth", truth)
    assert (done.returncode, done.stdout) == (1, "")
    assert "t.ivecs: this is not the truth under --metric euclidean" in done.stderr
    assert ("in order under --metric cosine" if width > 1 else "another metric") in done.stderr
    assert judged(*files, truth, "--truth", truth, "--metric", "cosine")["recall"] == {str(width): 1}


def test_an_approximate_truth_is_refused_if_the_result_beats_it(problem, tmp_path):
    files, truth = problem
    result, gappy = save(tmp_path / "r.npy", truth[:, :5]), save(tmp_path / "t.npy", truth[:, ::2])
    assert "it lacks nearer rows" in failure("recall", "--points", *files, result, "--truth", gappy)


def test_a_truth_with_a_few_wrong_lists_gets_a_note(problem, tmp_path):
    files, truth = problem
    result = save(tmp_path / "r.npy", truth[:, :10])
    truth[6] = truth[6, ::-1]
    done = knn("recall", "--points", *files, result, "--truth", save(tmp_path / "t.npy", truth))
    assert done.returncode == 0 and "10  1.0000" in done.stdout
    assert "t.npy: inexact for 1 query, first for query 7" in done.stderr


@pytest.mark.parametrize("has_last_row", [False, True])
def test_rows_from_one_are_noticed(has_last_row, problem, tmp_path):
    files, truth = problem
    from_one = np.where(truth == 399, -1, truth + 1)[:, :5]
    from_one[0, 0] = 400 if has_last_row else from_one[0, 0]
    result = save(tmp_path / "r.npy", from_one)
    done = knn("recall", "--points", *files, result)
    assert (done.returncode, done.stdout) == (1, "")
    assert "the rows seem to count from 1" in done.stderr and "--rows-from 1" in done.stderr
    assert judged(*files, result, "--rows-from", 1)["recall"]["5"] > 0.97
    if not has_last_row:
        assert judged(*files, result, "--rows-from", 0)["recall"]["5"] < 0.1
    wrong_truth = save(
        tmp_path / "t.npy", np.where(truth == 399, 399, truth + 1) if not has_last_row else truth + 1
    )
    done = knn("recall", "--points", *files, save(result, truth[:, :1]), "--truth", wrong_truth)
    assert done.returncode == 1 and "count from 1" in done.stderr


def test_csv_is_read_by_the_names_that_knn_prints(tmp_path):
    words = ['"', "nan", "-", "=1", "#", ",", "7", "07", "a\u00a0b", "-x"]
    (base := tmp_path / "a.vec").write_text("".join(f"{word} {2**at} 0\n" for at, word in enumerate(words)))
    printed = output("closest", "--points", base, "--self", "-k", 2)
    assert judged(base, "--self", "-", stdin=printed)["recall"] == {"2": 1}
    summary = judged(base, "--self", "-", stdin=printed.replace("\n07,1,7,", "\n07,1,nan,"))
    assert summary["worst"] == [{"query": "07", "recall": 0.5, "missed": 1}]
    base.write_text(base.read_text() + "nan 9999 0\n")
    assert "'nan' names several rows" in knn("recall", "--points", base, "--self", "-", stdin=printed).stderr
    cities = SAMPLES / "cities.csv", "--self", "--metric", "haversine"
    assert judged(*cities, "-", stdin=output("closest", "--points", *cities, "-k", 3))["recall"] == {"3": 1}


HEADER = "query,rank,neighbour,distance/"


@pytest.mark.parametrize(
    ("result", "options", "cause"),
    [
        ([[0, 7], [1, 0]], [], "query 1, rank 2: 7 is none of the base's rows, 0 to 2"),
        ([[0], [-2]], [], "query 2, rank 1: -2 is none"),
        ([[0], [1]], ["--rows-from", 1], "0 is none of the base's rows, 1 to 3"),
        ([[0.0], [1.0]], [], "are these distances?"),
        ([[0], [1], [2]], [], "it has 3 lists of neighbours, for 2 queries"),
        ([[0], [1]], ["-k", "1-999999999999"], "it has 1 neighbour a query, too few for k = 999999999999"),
        ([[0, 1], [1, 0]], ["--truth", "narrow.npy"], "narrow.npy: it has 1 neighbour a query"),
        ([[0, 1], [1, 0]], ["--truth", "repeats.npy"], "query 2 has fewer than 2 different neighbours"),
        ("", [], "line 1: expected .npy"),
        ("0,1/1,2", [], "line 1: expected .npy"),
        ("\0\0\0\1\2", [], "no whole .ibin"),
        (HEADER + "1,1,0,0", [], "line 2: the neighbour '0' is no number from 1 to 3"),
        (HEADER + "1,1,1,0/3,1,1,0", [], "line 3: the query '3' is no number from 1 to 2"),
        (HEADER + "1,1.5,1,0", [], "line 2: the rank '1.5' is no number"),
        (HEADER + "1,1,1,0/1,1,2,0", [], "this query has this rank twice"),
        (HEADER + "1,1,1,0/2,1", [], "line 3: expected 4 cells"),
        (HEADER + "1,1,1,0", ["--rows-from", 1], "--rows-from is for arrays"),
    ],
)
def test_a_file_that_does_not_fit_gets_one_line(result, options, cause, tmp_path):
    files = save(tmp_path / "b.fvecs", [[0], [1], [3]]), save(tmp_path / "q.fvecs", [[0], [1]])
    save(tmp_path / "narrow.npy", [[0], [1]])
    save(tmp_path / "repeats.npy", [[0, 1], [1, 1]])
    data = lines(result) if isinstance(result, str) else npy(np.array(result))
    assert cause in failure("recall", "--points", *files, "-", *options, stdin=data, cwd=tmp_path)


@pytest.mark.parametrize(
    "arguments",
    [["q", "r"], ["--points", "b", "r"], ["--points", "b", "--self", "q", "r"], ["--points", "-", "-", "r"]],
)
def test_usage_errors(arguments):
    assert "knn recall --help" in failure("recall", *arguments, status=2)


@unsanitized
def test_memory_does_not_follow_the_base(tmp_path):
    """The base is 320 MB of bytes, mostly a hole in the file, and would be 2.6 GB in float64."""
    count, dims = 2_500_000, 128
    with (tmp_path / "b.u8bin").open("wb") as file:
        file.write(struct.pack("<II", count, dims))
        file.seek(8 + (count - 2) * dims)
        file.write(bytes([9] * dims + [7] * dims))
    files = tmp_path / "b.u8bin", save(tmp_path / "q.u8bin", [[9] * dims])
    result = save(tmp_path / "r.npy", [[count - 2, 5, 77]])
    for truth in ([], ["--truth", save(tmp_path / "t.npy", [[count - 2, count - 1, *range(10)]])]):
        summary = judged(*files, result, *truth, "-k", "2,3", "--threads", 1, preexec_fn=within_memory(600))
        assert (summary["recall"], summary["ties"]) == ({"2": 1 / 2, "3": 1}, {"2": 0, "3": 2})


def test_features_choose_among_the_columns_of_an_array(tmp_path):
    files = save(tmp_path / "b.npy", [[0, 9.5], [5, 0]]), save(tmp_path / "q.npy", [[0, 0]])
    result = save(tmp_path / "r.npy", [[0]])
    assert judged(*files, result)["recall"] == {"1": 0}
    assert judged(*files, result, "--features", 1)["recall"] == {"1": 1}


def test_a_truth_made_from_half_the_base_is_refused(tmp_path):
    rng = np.random.default_rng(5)
    base, queries = rng.random((400, 8)), rng.random((50, 8))
    half = nearest(base[:200], queries, 20)[0]
    paths = [tmp_path / f"{name}.npy" for name in ("base", "queries", "half")]
    for path, array in zip(paths, (base, queries, half), strict=True):
        np.save(path, array)
    assert "made from a part of the base" in failure("recall", "--points", *paths, "--truth", paths[-1])


def test_an_index_that_finds_each_row_itself_first_is_judged_on_the_rest(tmp_path):
    base = np.random.default_rng(6).random((60, 4))
    np.save(tmp_path / "base.npy", base)
    np.save(tmp_path / "found.npy", nearest(base, base, 6)[0])
    for truth in ([], ["--truth", tmp_path / "found.npy"]):
        assert judged(tmp_path / "base.npy", "--self", tmp_path / "found.npy", *truth)["recall"] == {"5": 1}


def test_an_hdf5_file_of_queries_gives_the_metric(tmp_path):
    base, queries = np.array([[1.0, 0], [9, 9]]), np.array([[1.0, 1]])
    np.save(tmp_path / "base.npy", base)
    path = save_hdf5(tmp_path / "problem.hdf5", train=base, test=queries, neighbors=[[1]], distance="angular")
    found = judged(tmp_path / "base.npy", path, path)
    assert (found["metric"], found["recall"]) == ("cosine", {"1": 1})


def test_a_rank_far_beyond_its_list_is_refused(tmp_path):
    np.save(tmp_path / "base.npy", np.arange(2000.0)[:, None])
    text = lines("query,rank,neighbour,distance/1,1999,2,1")
    assert "line 2: this query lacks some rank" in failure(
        "recall", "--points", tmp_path / "base.npy", "--self", "-", stdin=text
    )
