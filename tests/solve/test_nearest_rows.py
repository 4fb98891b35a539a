"""`knn closest --points`, and arrays wherever a table goes."""

import gzip
import json

import numpy as np
import pytest
from helpers import EXACT_INDEXES, knn, lines, npy

HEADER = "query,rank,neighbour,distance/"
STORES = "store,kind,x,y/north,big,0,4/south,small,0,-3/east,big,3,0"


@pytest.fixture
def save(tmp_path):
    def saved(content, name="points"):
        if isinstance(content, np.ndarray):
            content = npy(content)
        (tmp_path / name).write_bytes(lines(content).encode() if isinstance(content, str) else content)
        return tmp_path / name

    return saved


@pytest.mark.parametrize(
    ("points", "queries", "arguments", "answer"),
    [
        (STORES, "y,x/0,0", "-k 2", "1,1,south,3/1,2,east,3"),
        (STORES, "town,x,y/Ur,0,0/Uruk,0,9", "--radius 3", "Ur,1,south,3/Ur,2,east,3"),
        (STORES, "0,5", "-k 1", "1,1,north,1"),
        (STORES, "x,y/0,5", "-k 1 --id kind", "1,1,big,1"),
        (STORES, "kind,x/small,0", "-k 1 --features kind,x", "1,1,south,0"),
        ("id,v/17,1/4,5", "id,v/9,4", "-k 9", "9,1,4,1/9,2,17,3"),
        ("code,v/0E0,1/0E8,2/A,3/B,4/C,5", "v/2", "-k 1", "1,1,0E8,0"),
        ("1.5/7", "2", "-k 1", "1,1,1,0.5"),
        ("a,b/1,/3,3/8,8", "a,b/1,3", "-k 1 --missing drop", "1,1,2,2"),
        ("a,b/1,/3,3/8,9", "a,b/1,6", "-k 1 --missing impute", "1,1,1,0"),
        ("a,b/0,0/1,1000", "a,b/1,250", "-k 1 --scale minmax", "1,1,2,0.75"),
        ('name,v/"=a,b",1/c,5', "v/0", "-k 1", '1,1,"\'=a,b",1'),
        ("n,LONG,pop,Lat/a,100,5,0/b,0,7,80", "latitude,lng/0,100", "-k 1 --metric haversine", "1,1,a,0"),
        ("0,100/80,0", "lon,lat/100,0", "-k 1 --metric haversine", "1,1,1,0"),
        ("x,y/100,0/0,80", "x,y/100,0", "-k 1 --metric haversine --features y,x", "1,1,1,0"),
        ("lon,lat/100,0/0,80", "100,0", "-k 1 --metric haversine", "1,1,1,0"),
    ],
)
def test_nearest_rows_of_small_tables(save, points, queries, arguments, answer):
    done = knn("closest", "--points", save(points), *arguments.split(), stdin=lines(queries))
    assert done.stdout == lines(HEADER + answer), done.stderr


def test_a_self_search_leaves_out_the_row_itself_but_not_its_duplicates(save):
    path = save("v,w/1,1/1,1/1,1/5,1")
    assert knn("closest", "--points", path, "--self", "-k", 1).stdout == lines(
        HEADER + "1,1,2,0/2,1,1,0/3,1,1,0/4,1,1,4"
    )
    duplicates = knn("closest", "--points", path, "--self", "--radius", 0).stdout
    assert duplicates == lines(HEADER + "1,1,2,0/1,2,3,0/2,1,1,0/2,2,3,0/3,1,1,0/3,2,2,0")
    assert knn("closest", "--points", save("v,w/1,2"), "--self", "-k", 1).stdout == lines(HEADER[:-1])


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "haversine"])
def test_a_self_search_is_the_same_with_every_index_and_as_json(save, metric):
    rows = np.random.default_rng(1).integers(1, 12, (400, 2))
    arguments = ["closest", "--points", save(rows), "--self", "-k", 4, "--metric", metric]
    tables = {knn(*arguments, "--index", index).stdout for index in EXACT_INDEXES}
    assert len(tables) == 1
    objects = map(json.loads, knn(*arguments, "--json").stdout.splitlines())
    as_rows = [
        [own["query"], rank, row, distance]
        for own in objects
        for rank, (row, distance) in enumerate(zip(own["answer"], own["distances"], strict=True), 1)
    ]
    assert as_rows == [json.loads(f"[{line}]") for line in tables.pop().splitlines()[1:]]
    if metric == "euclidean":
        squares = ((rows[:, None] - rows) ** 2).sum(2) + 999 * np.eye(len(rows))
        assert [row[2] - 1 for row in as_rows] == np.argsort(squares, kind="stable")[:, :4].ravel().tolist()


@pytest.mark.parametrize("kind", ["<f8", ">f8", "<f4", "<f2", "i1", ">u2", "<i8", "?", np.longdouble])
@pytest.mark.parametrize("order", "CF")
def test_arrays_read_as_their_text_does(save, kind, order):
    rows = np.array(np.random.default_rng(2).integers(0, 9, (30, 3)).astype(kind), order=order)
    text = "/".join(",".join(str(int(value)) for value in row) for row in rows)
    array, table = save(rows, "array"), save(text, "table")
    expected = knn("closest", "--points", table, table, "-k", 2).stdout
    assert expected.count("\n") == 61
    assert knn("closest", "--points", array, array, "-k", 2).stdout == expected


def test_arrays_train_and_are_scored(save):
    rng = np.random.default_rng(3)
    rows = np.column_stack([rng.normal(size=(60, 2)).round(3), rng.integers(3, size=60)])
    rows[5, 1] = np.nan
    array, table = (
        save(rows, "array"),
        save("/".join(",".join(f"{value:g}" for value in row) for row in rows), "table"),
    )
    packed, queries = save(gzip.compress(array.read_bytes()), "packed"), save(rows[:, :2].copy(), "queries")
    for arguments in (
        ["evaluate"],
        ["classify", "-k", 3, queries, "--train"],
        ["regress", "--label", 1, "-k", 3, array, "--train"],
    ):
        answers = {knn(*arguments, path, "--missing", "impute").stdout for path in (table, array, packed)}
        assert len(answers) == 1
        assert answers != {""}


@pytest.mark.parametrize(
    ("points", "arguments", "cause"),
    [
        (np.array([[None]]), "", "real numbers, not object"),
        (np.ones((2, 2), complex), "", "real numbers"),
        (np.ones((2, 2, 2)), "", "two dimensions"),
        (np.ones((0, 2)), "", "no data rows"),
        (np.array([[1, 2], [3, np.inf]], "f4"), "", "row 2, column 2: inf"),
        (np.array([[1, 2], [1e-200, 3]], order="F"), "", "row 2, column 1: 1e-200"),
        (np.array([[1, 2], [np.nan, 3]]), "", "row 2, column 1: 'nan' marks a missing value"),
        (np.array([[1.5, 2], [0, 0]]), "--metric cosine", "row 2: all its numbers are zero"),
        (b"\x93NUMPY\x01\x00\x05\x00{'a':", "", "damaged"),
        ("a,b/1,2//0,0", "--metric cosine", "line 4: all its numbers are zero"),
        ("lat,lon/1,2/120,30", "--metric haversine", "line 3: the latitude 120"),
        ("a,b,c/1,2,3/1,1,1", "--metric haversine", "--features LAT,LON"),
        ("x,y/1,2/3,4", "--metric haversine", "--features LAT,LON"),
        ("price/1,5/2,7", "", "line 1: this may head one column with decimal commas"),
        ("a,b/1,2 km/3,4 km", "", "with a sign or a unit"),
    ],
)
def test_unusable_points_are_refused_in_one_line(save, points, arguments, cause):
    done = knn("closest", "--points", save(points), "--self", "-k", 1, *arguments.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert cause in done.stderr


def test_a_truncated_array_is_refused(save):
    whole = save(np.ones((50, 2))).read_bytes()
    assert "ends before the 50 rows" in knn("closest", "--points", save(whole[:-3]), "--self", "-k", 1).stderr


@pytest.mark.parametrize(
    "arguments", ["--self", "--features a", "--points p --self", "--points p q --self -k 1", "-k 3"]
)
def test_options_that_do_not_go_together_are_usage_errors(arguments):
    assert knn("closest", *arguments.split(), stdin=lines("1 1/1/1/1/1")).returncode == 2
