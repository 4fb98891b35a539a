"""Roles come from options, names and positions, and the values can only turn a reading into a question."""

import json
import random
from io import BytesIO

import numpy as np
import pytest
from helpers import POOLS, failure, knn, lines, output
from hypothesis import given, strategies as st

from knn_cli.core.errors import KnnError
from knn_cli.formats.table.loader import TableLoader
from knn_cli.formats.table.options import TableOptions
from knn_cli.formats.table.roles import OutcomeKind, TableUse
from knn_cli.formats.table.source import Source

DEPOTS = (
    "depot_no,town,lat,lon/3,Aldmoor,51.2,-1.4/1,Brenwick,53.1,-2.2/2,Corfield,55,-3.1/4,Aldmoor,51.25,-1.3"
)
HOMES = "home,lat,lon/h1,51.21,-1.39/h2,55.1,-3"
GEO = "--metric haversine --id depot_no"

# Each gives a cell from the generator, the row and the number of rows.
KINDS = {
    "counter": lambda rng, row, count: row + 1,
    "counter that starts again": lambda rng, row, count: row % 12,
    "years": lambda rng, row, count: 1990 + row,
    "long keys": lambda rng, row, count: 50_000 + row * 7919 % 1000,
    "groups": lambda rng, row, count: 100 + row // 4,
    "classes": lambda rng, row, count: rng.randrange(3),
    "sorted classes": lambda rng, row, count: 3 * row // count,
    "integers": lambda rng, row, count: rng.randrange(40),
    "integers and then decimals": lambda rng, row, count: rng.randrange(3) + 0.5 * (row > 20),
    "numbers and then text": lambda rng, row, count: rng.randrange(3) if row < 8 else rng.choice("uv"),
    "decimals": lambda rng, row, count: round(rng.uniform(1, 9), 2),
    "decimals with gaps": lambda rng, row, count: "" if rng.random() < 0.1 else round(rng.uniform(1, 9), 2),
    "constant": lambda rng, row, count: 7,
    "text": lambda rng, row, count: rng.choice("abc"),
    "sorted text": lambda rng, row, count: "abc"[3 * row // count],
    "names": lambda rng, row, count: f"name{row}",
}
NAMES = ["a", "b", "c", "d", "e", "x", "y", "id", "no", "class", "target", "store_id"]


def reading(header, rows, kind):
    """The outcome's name and each feature's column and kind, or None for a question."""
    text = "".join(",".join(map(str, row)) + "\n" for row in ([header] if header else []) + rows)
    try:
        loader = TableLoader(
            TableOptions(header=bool(header) or None, missing="drop"), TableUse(kind), POOLS[1]
        )
        tables = loader.load(Source("table", text.encode()))
    except KnnError:
        return None
    outcome_name = (tables.outcome.name or str(tables.outcome)) if tables.outcome else ""
    return outcome_name, tuple((column.index, column.is_text) for column in tables.encoding.features)


def test_the_property_below_meets_readings_as_well_as_questions():
    assert reading(["a", "b"], [[1.5, "u"], [2.5, "v"]], OutcomeKind.LABEL) == ("b", ((0, False),))


@given(st.integers(0, 10**9))
def test_more_rows_or_another_order_never_give_another_reading(seed):
    rng = random.Random(seed)
    kinds = rng.choices([*KINDS, "decimals", "decimals"], k=rng.randint(2, 4))
    header = rng.sample(NAMES, len(kinds)) if rng.random() < 0.5 else None
    rows = [[KINDS[kind](rng, row, 90) for kind in kinds] for row in range(90)]
    outcome = rng.choice(list(OutcomeKind))
    for count in (3, 4, 5, 8, 19, 20, 40, 90):
        shuffled = rng.sample(rows[:count], count)
        assert len({reading(header, part, outcome) for part in (rows[:count], shuffled)} - {None}) <= 1, kinds
    assert len({reading(header, rows[:count], outcome) for count in range(3, 91, 3)} - {None}) <= 1, kinds


@pytest.fixture
def near(tmp_path):
    """Return a function that gives the arguments of `closest` on one table or two."""

    def arguments(points, queries=None, options=""):
        (tmp_path / "points").write_text(lines(points))
        (tmp_path / "queries").write_text(lines(queries or ""))
        second = tmp_path / "queries" if queries else "--self"
        return "closest", "-k", 1, "--points", tmp_path / "points", second, *options.split()

    return arguments


@pytest.mark.parametrize(
    ("points", "queries", "options", "pairs"),
    [
        (DEPOTS, HOMES, GEO, "h1>3 h2>2"),
        (DEPOTS, HOMES, "--metric haversine --no-id", "h1>1 h2>3"),
        (DEPOTS, f"{HOMES}/h3,,", f"{GEO} --missing drop", "h1>3 h2>2"),
        (DEPOTS, f"{HOMES}/h3,0,0/h4,0,0", f"{GEO} --missing drop", "h1>3 h2>2"),
        (DEPOTS, f"{HOMES}/h3,0,0/h4,0,0", f"{GEO} --keep lat", "h1>3 h2>2 h3>3 h4>3"),
        (DEPOTS, f"{HOMES}/h3,-999,-999.0", f"{GEO} --na -999 --missing drop", "h1>3 h2>2"),
        (DEPOTS, "home,region_id,lat,lon/h1,7,51.21,-1.39/h2,7,55.1,-3", GEO, "h1>3 h2>2"),
        (DEPOTS, "home,depot_no,lng,lat/h1,2,-1.39,51.21/h2,2,-3,55.1", GEO, "h1>3 h2>2"),
        (DEPOTS, "trip,a,b,c,d/t1,55.1,-3,-1.39,51.21", f"{GEO} --query-features d,c", "t1>3"),
        (DEPOTS, "home,no,lat,lon/h1,12,51.21,-1.39", f"{GEO} --query-id no", "12>3"),
        ("u,v/0,9/9,0", "p,q/9,0", "--features v,u --query-features p,q", "1>1"),
        ("# lon lat/10 70/14 70/10 72", None, "--metric haversine", "1>2 2>1 3>1"),
        (
            "name,long_name,lat,lon/a,Aa,70,10/b,Bb,70,14/c,Cc,72,10",
            None,
            "--metric haversine",
            "a>b b>a c>a",
        ),
        ("name,lat,lon/a,70,10/b,70,14/c,72,10", None, "--metric euclidean", "a>c b>a c>a"),
        ("code,v/NA,1/nan,2/DE,9", None, "", "NA>nan nan>NA DE>nan"),
        ("id,v/999,1/5,2/7,9", None, "--na 999", "999>5 5>999 7>5"),
        ("id,v/1700000000000000001,1/1700000000000000002,2", "v/2", "", "1>1700000000000000002"),
        ("x,y/0,0/1,9/2,0/3,9/4,0", "x,y/4,0", "", "1>5"),
        ("# No missing values/10 2 7/35 4 8/50 9 1/11 9 1", None, "", "1>4 2>3 3>2 4>1"),
        ("# u v/0 9/9 0", "v u/0 9", "--features u,v", "1>2"),
        (DEPOTS, "n,lat,lon/2,51,-1/1,55,-3", f"{GEO} --no-id", "1>4 2>2"),
        ("id,x,y/a,1,2/b,3,4", "id,x,y", "--na -9999", ""),
        ("name\tx\tnote/a\t1\t1,2,3,u4/b\t2\t5,6,7,v8/c\t9\t1,3,5,w7", None, "", "a>b b>a c>b"),
        ("a:b/1:5/7:2", "a:b/7:3", "--delimiter :", "1>2"),
        ('name,x,y/"a, b/c, d",0,0/e,9,0', "x,y/8,0", "", "1>e"),
    ],
)
def test_rows_are_named_and_placed_by_the_rule(near, points, queries, options, pairs):
    rows = [row.split(",") for row in output(*near(points, queries, options)).splitlines()[1:]]
    assert " ".join(f"{row[0]}>{row[2]}" for row in rows) == pairs


@pytest.mark.parametrize(
    ("points", "queries", "options", "phrases"),
    [
        (DEPOTS, HOMES, "--metric haversine", ["--id depot_no", "--no-id"]),
        (DEPOTS, "n,lat,lon/2,51,-1/1,55,-3", GEO, ["--query-id n", "--no-id"]),
        (DEPOTS, f"{HOMES}/h3,0,0/h4,0,0", GEO, ["line 4", "2 rows lie at exactly 0,0", "--missing drop"]),
        (DEPOTS, f"{HOMES}/h3,,", f"{GEO} --missing impute", ["line 4", "never filled in"]),
        (DEPOTS, "start_lat,start_lon,end_lat,end_lon/51,-1,55,-3", GEO, ["--query-features"]),
        (DEPOTS, "a,b/51,-1", GEO, ["--query-features"]),
        ("name,POINT_X,POINT_Y/a,10,70/b,14,70", None, "--metric haversine", ["--features LAT,LON"]),
        (
            "lat,lon,u,v/51°12'N,1°24'W,2,30/55°00'N,3°06'W,9,80",
            None,
            "--metric haversine",
            ["'lat'", "'lon'"],
        ),
        ("# lon lat (WGS 84)/10 70/14 70", None, "--metric haversine", ["longitude first", "--features"]),
        ("name,lat,lon/a,51,-1/e,,/f,60,2", None, "--metric euclidean --missing impute", ["never filled in"]),
        ("name,lat,lon,elev/a,51N,1W,5/b,55N,3E,9", None, "", ["--metric haversine"]),
        (DEPOTS, "# lon lat (deg)/-1 51", f"{GEO} --features lat,lon", ["longitude first"]),
        ("store_id,x,y/3,0,0/1,1,1/2,9,9/2,3,3/5,3,4", None, "", ["--id store_id"]),
        (DEPOTS.replace("/1,", "/,"), HOMES, "--metric haversine", ["--id depot_no"]),
        ("x,y/1,2/3,4", "x,y/1,2", "--features x --ignore x", ["--features names only"]),
        ("u,v/1,5/7,2", "u,v/1,/7,", "--missing impute", ["no value in any row", "--ignore v"]),
        ("lat_rad,lon_rad/1.22,0.17/1.25,0.24", None, "--metric haversine", ["radians"]),
        ("name,lat,lon/a,70,10/b,70,14", None, "", ["--metric haversine", "--metric euclidean"]),
        ("event,ns/a,1700000000000000001/b,1700000000000000090", None, "", ["line 2", "1700000000000000001"]),
        ('name,x,y/a,0,0/"b,1,0/c,2,0/d",5,0/e,9,0', None, "", ["line 3", "quote"]),
        ("1,0.5/2,0.7/3,0.1/4,0.9/5,0.2", None, "", ["counts the rows", "--id 1", "--keep 1"]),
        ("u,v/1,unknown/2,unknown/2,5/9,unknown/3,8", None, "", ["both numbers and text", "--na"]),
    ],
)
def test_closest_asks_instead_of_guessing(near, points, queries, options, phrases):
    message = failure(*near(points, queries, options))
    assert all(phrase in message for phrase in phrases), message
    assert "Try: --ignore" not in message


def test_every_column_of_an_array_is_an_axis_and_a_vector_is_one_query(tmp_path):
    np.save(tmp_path / "scan.npy", np.column_stack([np.arange(30), np.arange(30) % 2]))
    vector = BytesIO()
    np.save(vector, np.array([20.0, 0.0]))
    search = "closest", "-k", 1, "--points"
    assert output(*search, tmp_path / "scan.npy", stdin=vector.getvalue()).endswith("\n1,1,21,0\n")
    assert "one dimension" in failure(*search, "-", "--self", stdin=vector.getvalue())


def table(header, spelling, count=24):
    rng = random.Random(1)
    order = rng.sample(range(1, count + 1), count)
    rows = (
        spelling.format(n=order[row], c="ab"[row % 2], x=round(rng.uniform(1, 9), 2), few=row % 5 * 5)
        for row in range(count)
    )
    return lines("/".join([header, *rows]))


@pytest.mark.parametrize("count", [3, 5, 19, 20, 200])
def test_a_counter_is_asked_about_at_every_length(count):
    weeks = table("week,temp,kind", "{n},{x},{c}", count)
    assert "('week') counts the rows" in failure("evaluate", "-k", 1, stdin=weeks)
    assert output("evaluate", "-k", 1, "--features", "1,2", stdin=weeks).startswith("kind from 2 features: ")


@pytest.mark.parametrize(
    ("text", "phrase", "offer"),
    [
        (table("id_mm,od_mm,class", "{few},{x},{c}"), "repeats in most rows", ""),
        (table("a,b,class", "{x},{few},{c}") + "-9999,5,a\n-9999,0,b\n", "--na -9999", ""),
        (table("a,b,class", "{x},{few},{c}") + "1.5,5,NA\n", "--keep class", ""),
        (table("a,b,class/cm,cm,", "{x},{few},{c}"), "line 2: 'cm', 'cm' in place of numbers", ""),
        (table("a,class/cm,", "{x},{c}"), "line 2, column 1", ""),
        (
            table("region,a,plan,score", "{few},{x},{c},{few}"),
            "column 1 ('region') or column 3 ('plan') or",
            "",
        ),
        (table("a,mg,class", "{x},{x},{c}") + "1.5,<5,a\n2.5,<5,b\n", "'<5'", ""),
        (table("a,class", "{x},{c}") + "1.5,A\n", "may be one value", ""),
        (table("a,rooms,sold", "{x},{few},"), "column 2 ('rooms') or column 3 ('sold')", ""),
        (table("name,a,b", "p{n},{x},{x}", 8), "the label is not certain", ""),
        (table("site,a,sold", "US,{x},{few}"), "the label is not certain", ""),
        (table("a,kids,class", "{x},{few},{c}") + "1.5,3+,a\n2.5,3+,b\n", "'3+'", "--keep kids"),
        (table("a,fat,class", "{x},Low Fat,{c}") + "1.5,low fat,a\n", "may be one value", "--keep fat"),
    ],
    ids=lambda value: value[:20],
)
def test_a_question_offers_only_what_cannot_be_wrong(text, phrase, offer):
    message = failure("evaluate", "-k", 1, stdin=text)
    assert phrase in message
    assert message.partition(". Try: ")[2].strip() == offer
    if offer:
        assert knn("evaluate", "-k", 1, *offer.split(), stdin=text).returncode == 0


def test_a_target_is_never_text():
    text = lines("a,price/1.5,10/2.5,20/3.5,30/5.5,50+/6,50+")
    assert "--keep" not in failure("evaluate", "--regress", stdin=text)
    assert "found '50+'" in failure("evaluate", "--regress", "--keep", 2, "--label", 2, stdin=text)


def test_a_header_may_lack_its_last_name():
    assert "column 3 from 2 features: leave-one-out, 24 rows" in output(
        "evaluate", stdin=table("x,y,", "{x},{few},{c}")
    )


def test_a_misspelt_query_column_does_not_become_the_label_and_an_empty_query_is_reported(tmp_path):
    (tmp_path / "train").write_text(table("a,b,class", "{x},{few},{c}"))
    run = "classify", "--train", tmp_path / "train", "-k", 1
    assert "column 2 ('b') or column 3 ('class')" in failure(*run, stdin="a,B2,class\n1,5,a\n")
    assert "stdin: skipped line 3" in knn(*run, stdin="a,b\n1,1\n,\n9,9\n,\n").stderr


def test_y_is_no_labels_name_and_the_report_says_what_it_predicts():
    text = table("y,z,price", "{x},{few},1{n}0")
    assert output("evaluate", "--regress", stdin=text).startswith(
        "price from 2 features: leave-one-out, 24 rows\n"
    )
    report = json.loads(output("evaluate", "--regress", "--json", stdin=text))
    assert (report["predicts"], report["features"]) == ("price", 2)


def test_a_marker_of_the_files_own_is_missing_among_numbers_words_and_labels():
    text = table("a,b,class", "{x},{few},{c}") + "-9999.0,5,a\n1.5,lost,b\n1.5,5,lost\n"
    assert ", 24 rows" in output("evaluate", "--na", -9999, "--na", "lost", "--missing", "drop", stdin=text)


def test_queries_without_text_make_the_only_text_the_label(tmp_path):
    (tmp_path / "letters").write_text(lines("A,3,0/A,1,1/A,2,1/B,9,0/B,8,1/B,12,0"))
    assert output("classify", "--train", tmp_path / "letters", "-k", 1, stdin="1,1\n9,1\n") == "A\nB\n"
    assert "the label is not certain" in failure("evaluate", tmp_path / "letters")


def test_a_dropped_query_keeps_its_line_and_gets_no_answer(tmp_path):
    (tmp_path / "train").write_text(lines("a,b,class/,1,4/5,5,7/9,9,8"))
    run = "--train", tmp_path / "train", "-k", 1, "--missing", "drop"
    queries = lines("a,b/" + "5,/9,9/" * 9999 + "?,5")
    done = knn("classify", *run, stdin=queries)
    assert done.stdout == "?\n8\n" * 9999 + "?\n"
    assert "no answer for 10000 rows" in done.stderr
    assert output("regress", *run, "--none", "-", "--csv", stdin="5,\n9,9\n") == lines("query,class/1,-/2,8")
    first = json.loads(output("classify", *run, "--json", stdin=queries).partition("\n")[0])
    assert first == {"query": 1, "answer": None, "rows": [], "distances": [], "votes": {}, "tie": False}
