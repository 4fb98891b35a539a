"""Output and messages refer to rows as the file has them, whatever was dropped or skipped before them."""

import json

import pytest
from helpers import knn, lines, output


@pytest.fixture
def train(tmp_path):
    def arguments(text):
        (tmp_path / "train.csv").write_text(text)
        return "--train", tmp_path / "train.csv"

    return arguments


def records(*arguments, stdin):
    return [json.loads(line) for line in output(*arguments, "--json", stdin=stdin).splitlines()]


def test_classify_prints_source_rows_after_dropping_incomplete_ones(train):
    arguments = "classify", *train(lines("a,b,class/,1,p/2,,p/5,5,q/9,9,p")), "--missing", "drop"
    (nearest,) = records(*arguments, "-k", 1, stdin=lines("a,b/5,5"))
    assert (nearest["answer"], nearest["rows"]) == ("q", [3])
    found = records(*arguments, "-k", 2, stdin=lines("a,b/5,5/9,8"))
    assert [(record["query"], record["rows"]) for record in found] == [(1, [3, 4]), (2, [4, 3])]


@pytest.mark.parametrize("missing", ["drop", "impute"])
def test_regress_prints_source_rows_after_dropping_those_without_a_target(train, missing):
    table = lines("a,b,target/5,5,/1,2,0.5/5,6,NA/6,6,2.5/9,9,7.25")
    arguments = "regress", *train(table), "--missing", missing, "-k", 2
    found = records(*arguments, stdin=lines("a,b/5,5/9,8"))
    assert [(record["answer"], record["rows"]) for record in found] == [(1.5, [4, 2]), (4.875, [5, 4])]


# What may stand above an invalid row and set its line apart from its index. {} is a valid point.
ROWS_ABOVE = {
    "nothing": "",
    "blank lines": "\n\n{},x,p\n,,,\n \n",
    "cells of several lines": '{},"one\n\ntwo",p\n{},"three\nfour",q\n',
    "dropped rows": ",5,x,p\n{},x,\n",
    "all of them": '\n,5,"one\ntwo",p\n\n{},x,\n{},"three\nfour",q\n\n',
}
# The options, two valid points, an invalid one, and what follows its line in the message.
INVALID_POINTS = {
    "latitude": ("--metric haversine --features a,b", "10,20", "30,40", "95,20", ": "),
    "zero": ("--metric cosine", "1,5", "3,1", "0,0", ": "),
    "zero once scaled": ("--metric cosine --scale minmax", "4,9", "8,5", "2,3", ", once scaled: "),
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("above", ROWS_ABOVE)
@pytest.mark.parametrize("point", INVALID_POINTS)
def test_an_invalid_row_is_reported_at_its_true_line(train, point, above, line_end):
    options, first, second, invalid, ending = INVALID_POINTS[point]
    top = f"a,b,note,class\n{first},x,p\n" + ROWS_ABOVE[above].replace("{}", second)
    table = f"{top}{invalid},x,q\n\n{second},x,p\n".replace("\n", line_end)
    arguments = "classify", *train(table), "-k", 1, "--ignore", "note", "--missing", "drop", *options.split()
    done = knn(*arguments, stdin=f"a,b\n{first}\n")
    line = top.count("\n") + 1
    assert (done.returncode, done.stdout) == (1, "")
    assert f"train.csv: line {line}{ending}" in done.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("options", "invalid", "ending"), [("", "0,0", ": "), ("--scale minmax", "2,3", ", once scaled: ")]
)
def test_an_invalid_query_is_reported_at_its_true_line(train, options, invalid, ending):
    arguments = "classify", *train(lines("a,b,class/2,9,p/8,3,q")), "-k", 1, "--metric", "cosine"
    done = knn(*arguments, *options.split(), stdin=f'a,b,note\n\n4,5,"one\ntwo"\n\n{invalid},x\n')
    assert (done.returncode, done.stdout) == (1, "")
    assert f"stdin: line 6{ending}" in done.stderr.splitlines()[-1]
