"""`closest --join`, `--within` and `--ties all` through the real command, and the escaping of cells."""

import csv
import io
import json
import random

import numpy as np
import pytest
from helpers import POOLS, failure, knn, lines, npy, output
from hypothesis import given, strategies as st

from knn_cli.core.dataset import Problem
from knn_cli.core.observer import Observer
from knn_cli.core.strings import Strings
from knn_cli.formats.table.loader import TableLoader
from knn_cli.formats.table.options import TableOptions
from knn_cli.formats.table.roles import OutcomeKind, TableUse
from knn_cli.formats.table.source import Source
from knn_cli.formats.write.escaping import csv_line, json_strings
from knn_cli.solve.output_options import OutputOptions
from knn_cli.solve.settings import NearestRowsSettings
from knn_cli.solve.streaming import AnswerStream

SHOPS = "shop,chain,x,y/north,Aldi,0,4.0/south,Lidl,0,-3/east,Aldi,3,0"
HOMES = "home,chain,x,y/h1,Aldi,0,0/h2,Lidl,0,0/h3,Spar,0,0"


@pytest.fixture
def run(tmp_path):
    def with_tables(reference, queries, arguments, command="closest --points", call=knn, **options):
        paths = []
        for name, content in (("reference", reference), ("queries", queries)):
            if content is not None:
                paths.append(tmp_path / name)
                paths[-1].write_bytes(lines(content).encode() if isinstance(content, str) else npy(content))
        return call(*command.split(), *paths, *arguments.split(), **options)

    return with_tables


def test_a_join_adds_every_other_column_as_written(run):
    assert run(SHOPS, "home,x,y/h1,0,5.00", "-k 1 --join").stdout == lines(
        "query,rank,neighbour,distance,query_x,query_y,neighbour_chain,neighbour_x,neighbour_y"
        "/h1,1,north,1,0,5.00,Aldi,0,4.0"
    )
    near, far = map(json.loads, run(SHOPS, "x,y/0,0/9,9", "--radius 3 --join --json").stdout.splitlines())
    assert (near["query_x"], near["neighbour_chain"], near["neighbour_y"]) == (
        "0",
        ["Lidl", "Aldi"],
        ["-3", "0"],
    )
    assert (far["query_y"], far["neighbour_chain"]) == ("9", [])


def test_joined_columns_without_a_name_of_their_own_go_by_number(run):
    assert run(np.array([[0.5, 1], [0.5, 3]]), None, "--self -k 1 --join").stdout == lines(
        "query,rank,neighbour,distance,query_1,query_2,neighbour_1,neighbour_2"
        "/1,1,2,2,0.5,1,0.5,3/2,1,1,2,0.5,3,0.5,1"
    )
    header = run("id,x,a,a/p,1,u,v/q,2,w,z", None, "--self -k 1 --join").stdout.splitlines()[0]
    assert header.endswith(",query_x,query_a,query_a_4,neighbour_x,neighbour_a,neighbour_a_4")


def test_a_join_skips_dropped_rows_and_survives_having_no_queries(run):
    shops = "shop,x,note/a,,first/b,5,second"
    assert run(shops, "x,tag/,u/4,v", "-k 1 --join --missing drop --no-id").stdout.endswith(
        "\nv,1,2,1,4,b,5,second\n"
    )
    assert run(shops, "x", "-k 1 --join --missing drop").stdout == lines(
        "query,rank,neighbour,distance,query_x,neighbour_x,neighbour_note"
    )


CELLS = st.text(st.sampled_from([*'ab19.,;"=+-@|\t\n\\é𝄞 ']), max_size=6).map(str.strip)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=2, max_size=40), st.sampled_from(",;\t|"), st.booleans())
def test_joined_cells_read_back_as_they_were_written(notes, delimiter, quotes_all):
    rows = [[before, f"-{at}.5", after] for at, (before, after) in enumerate([("a", "b")] * 3 + notes)]
    text, quoting = io.StringIO(), csv.QUOTE_ALL if quotes_all else csv.QUOTE_MINIMAL
    ending = random.Random(len(notes)).choice(["\n", "\r\n"])
    csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=ending).writerows(
        [["a", "x", "b"], *rows]
    )
    options = TableOptions(features=["x"], header=True, delimiter=delimiter, decimal=".")
    source = Source("table", text.getvalue().removesuffix(ending).encode())

    def printed(**printing):
        table = TableLoader(options, TableUse(OutcomeKind.NONE, joins=True), POOLS[1]).load(source).reference
        answers = io.BytesIO()
        stream = AnswerStream(
            NearestRowsSettings(k=2), OutputOptions(**printing), POOLS[1], answers, Observer()
        )
        stream.solve([Problem(table, table)])
        return answers.getvalue().decode()

    expected = "query,rank,neighbour,distance,query_a,query_x,query_b,neighbour_a,neighbour_x,neighbour_b\n"
    for own, record in zip(rows, map(json.loads, printed(as_json=True).splitlines()), strict=True):
        theirs = [rows[row - 1] for row in record["rows"]]
        assert [record[f"query_{name}"] for name in "axb"] == own
        assert [record[f"neighbour_{name}"] for name in "axb"] == [*map(list, zip(*theirs, strict=True))]
        for rank, (row, distance) in enumerate(zip(record["rows"], record["distances"], strict=True), 1):
            expected += csv_line([record["query"], rank, row, distance, *own, *rows[row - 1]]) + "\n"
    assert printed() == expected


@given(st.text())
def test_escaped_text_reads_back_in_the_standard_librarys_readers(text):
    assert json_strings(Strings.of([text.encode()]))[0].decode() == json.dumps(text)
    text = text.replace("\0", "")  # which older versions of the csv module refuse
    (cell, _), *rest = csv.reader(io.StringIO(csv_line([text, "x"]), newline=""))
    assert (cell in (text, f"'{text}"), rest) == (True, [])


@pytest.mark.parametrize(
    ("cell", "written"),
    [
        ("=1+1", "'=1+1"),
        ("@a", "'@a"),
        ("-2+3", "'-2+3"),
        (" =a", "' =a"),
        ("-", "-"),
        ("-1e5", "-1e5"),
        ("-1,5", '"-1,5"'),
    ],
)
def test_a_formula_gets_an_apostrophe_and_a_number_does_not(cell, written):
    assert csv_line([cell]) == written


def test_within_keeps_each_query_to_its_own_group(run):
    done = run(SHOPS, HOMES, "-k 5 --within chain")
    assert done.stdout == lines("query,rank,neighbour,distance/h1,1,east,3/h1,2,north,4/h2,1,south,3")
    assert "no neighbour for 1 row of a group that the other table lacks" in done.stderr
    done = run(SHOPS, None, "--self -k 1 --within chain")
    assert (done.stdout.count("\n"), "no neighbour for 1 row alone in a group" in done.stderr) == (3, True)
    done = run(SHOPS.replace("-3", ""), HOMES, "-k 1 --within chain --missing drop")
    assert "no neighbour for 2 rows of a group" in done.stderr


def test_within_serves_predictions_and_scores(run):
    rows, queries = "site,x,label/a,0,p/a,9,q/b,1,q/b,8,q", "x,site/2,a/2,b/2,c"
    assert run(rows, queries, "-k 1 --within site --none=-", "classify --train").stdout == lines("p/q/-")
    rows = rows.replace(",p", ",10").replace(",q", ",30")
    assert run(rows, queries, "-k 2 --within site", "regress --train").stdout == lines("20/30/?")
    report = json.loads(run(rows, None, "-k 1 --within site --json", "evaluate").stdout)
    assert (report["scores"][0]["correct"], report["features"]) == (2, 1)


@pytest.mark.parametrize(
    ("reference", "queries", "arguments", "rows"),
    [
        ("g,x/Aldi,1/Lidl,2", "g,x/LIDL,0/aldi,9", "", [[2], [1]]),
        ("g,x/02134,1/7,2", "g,x/7.0,0/2134,9", "", [[2], [1]]),
        ("g,x/9007199254740993,1/9007199254740992,2", "g,x/9007199254740992,0", "", [[2]]),
        ("g;x/1.020;1/1,02;2", "g;x/1020;0", "--decimal comma", [[1]]),
        ("g,x/aB,1/Ab,2", "g,x/Ab,0/ab,0", "--keep g", [[2], []]),
        ("g,x/NA,1/EU,2", "g,x/NA,9", "--keep g", [[1]]),
        ("g,x/,1/EU,2", "g,x/,0/EU,0", "--missing impute", [[2]]),
        ("g,x/a,1/b,2", "x,brand/0,b", "--query-within brand", [[2]]),
        ("g,note,x/a,u,1/b,v,2", "b,0/a,0", "", [[2], [1]]),
    ],
)
def test_groups_match_as_people_write_them(run, reference, queries, arguments, rows):
    printed = run(reference, queries, f"-k 2 --within g --json --no-id {arguments}", call=output)
    assert [json.loads(line)["rows"] for line in printed.splitlines()] == rows


@pytest.mark.parametrize(
    ("reference", "queries", "cause"),
    [
        ("g,x/Aldi,1/ALDI,2", "g,x/Aldi,0", "'ALDI' and 'Aldi' may be one value"),
        ("g,x/07,1/7,2", "g,x/7,0", "'7' and '07' may be one value"),
        ("g,x/NA,1/EU,2", "g,x/EU,0", "but if such a word is a value, --keep g"),
        ("g,x/a,1/b,2", "g,x/,0", "line 2, column 1 ('g'): the cell is empty"),
        ("g,x/a,1/b,2", "h,x/a,0", "column 1 ('g') is missing; --query-within names it here"),
    ],
)
def test_doubtful_groups_are_asked_about(run, reference, queries, cause):
    assert cause in run(reference, queries, "-k 1 --within g", call=failure)


def test_a_cut_tie_is_counted_unless_all_are_printed(run):
    first, every = (run(SHOPS, "x,y/0,0/0,4", f"-k 1 {ties}") for ties in ("", "--ties all"))
    assert first.stdout == lines("query,rank,neighbour,distance/1,1,south,3/2,1,north,0")
    assert first.stderr.endswith(
        "a tie for the last neighbour was cut in 1 query; --ties all prints every row\n"
    )
    assert every.stdout == lines("query,rank,neighbour,distance/1,1,south,3/1,1,east,3/2,1,north,0")
    assert "tie" not in every.stderr.replace(str(every.args[3].rpartition("/")[0]), "")


@pytest.mark.parametrize(
    ("points", "query", "arguments"),
    [
        ("lat,lon/10,21/10,19/12,20", "lat,lon/10,20", "--metric haversine"),
        ("x,y/0.1,7/0.3,7/0.9,1", "x,y/0.2,7", "--scale zscore"),
    ],
)
def test_distances_that_differ_only_by_rounding_tie(run, points, query, arguments):
    record = json.loads(run(points, query, f"-k 1 --ties all --json {arguments}").stdout)
    assert (sorted(record["rows"]), record["ranks"]) == ([1, 2], [1, 1])
    assert "was cut in 1 query" in run(points, query, f"-k 1 {arguments}").stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("closest --join", "--join describes a table, and needs --points"),
        ("closest --ties all", "--ties needs --points"),
        ("closest --points a b -k 1 --ties all --index lsh", "only an exact index finds"),
        ("classify --train a b --centroid --within g", "--within has no meaning with --centroid"),
    ],
)
def test_options_without_a_meaning_are_refused(arguments, cause):
    assert cause in failure(*arguments.split(), status=2)
