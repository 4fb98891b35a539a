"""Records that are far longer than the writer expects, so that its draft must grow while they are written."""

import csv
import io
import json

import pytest
from helpers import closest_input, output, row_text, training_input

from knn_cli.core.limits import MAX_TOKEN_BYTES

# Short and long texts take turns, so that the draft grows at the start, the middle and the end of a record.
LENGTHS = [MAX_TOKEN_BYTES, 1, 700, 17, MAX_TOKEN_BYTES - 1, 16, 2500]
COUNT = len(LENGTHS)
LABELS = [letter * length for letter, length in zip("abcdefg", LENGTHS, strict=True)]
QUERIES = [row % COUNT for row in range(3 * COUNT)]  # each lies on the reference row of that index


def test_one_long_label_among_many_short_ones():
    """A draft allows for the labels' mean length, which here is a hundredth of what is printed."""
    labels = ["x" * MAX_TOKEN_BYTES, *(f"c{number}" for number in range(200))]
    rows = "".join(f"{position} {label}\n" for position, label in enumerate(labels))
    assert output(stdin=f"{len(labels)} 1 1 50\n{rows}" + "0\n" * 50) == f"{labels[0]}\n" * 50


def csv_rows(text):
    return list(csv.reader(io.StringIO(text)))


def json_records(text):
    return [json.loads(line) for line in text.splitlines()]


def csv_text(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def long_names(prefix, count):
    """Names have no limit on their length. These need escaping in both CSV and JSON."""
    return [f'{prefix}{row}, "猫" \\' + "x" * 5 * LENGTHS[row % COUNT] for row in range(count)]


def test_long_labels():
    text = training_input([[row] for row in range(COUNT)], LABELS, [[row] for row in QUERIES], 1)
    answers = [LABELS[row] for row in QUERIES]
    assert output("classify", stdin=text) == "".join(map(row_text, answers))
    assert csv_rows(output("classify", "--csv", stdin=text)) == [
        ["query", "prediction"],
        *([str(number), label] for number, label in enumerate(answers, 1)),
    ]
    assert csv_rows(output("classify", "--probabilities", stdin=text)) == [
        ["query", "prediction", *LABELS],
        *(
            [str(number), label, *("1" if label == other else "0" for other in LABELS)]
            for number, label in enumerate(answers, 1)
        ),
    ]
    records = json_records(output("classify", "--json", stdin=text))
    assert [(record["answer"], record["votes"]) for record in records] == [
        (label, {label: 1}) for label in answers
    ]
    records = json_records(output("classify", "--json", "-k", COUNT, stdin=text))
    assert [record["votes"] for record in records] == [dict.fromkeys(LABELS, 1)] * len(QUERIES)


def test_long_row_names(tmp_path):
    names, query_names = long_names("p", COUNT), long_names("q", len(QUERIES))
    (tmp_path / "points.csv").write_text(
        csv_text([["id", "x"], *([name, row**2] for row, name in enumerate(names))]), "utf-8"
    )
    queries = csv_text(
        [["id", "x"], *([name, row**2] for name, row in zip(query_names, QUERIES, strict=True))]
    )
    arguments = "closest", "--points", tmp_path / "points.csv", "-k", 2
    nearest = [(row, abs(row - 1)) for row in QUERIES]
    assert csv_rows(output(*arguments, stdin=queries))[1:] == [
        [query_name, str(rank), names[row], str(abs(row**2 - rows[0] ** 2))]
        for query_name, rows in zip(query_names, nearest, strict=True)
        for rank, row in enumerate(rows, 1)
    ]
    records = json_records(output(*arguments, "--json", stdin=queries))
    assert [(record["query"], record["answer"]) for record in records] == [
        (query_name, [names[row] for row in rows])
        for query_name, rows in zip(query_names, nearest, strict=True)
    ]


def test_long_query_names_beside_long_labels(tmp_path):
    (tmp_path / "train.csv").write_text(csv_text([["x", "class"], *enumerate(LABELS)]))
    query_names = long_names("q", len(QUERIES))
    queries = csv_text([["id", "x"], *zip(query_names, QUERIES, strict=True)])
    assert csv_rows(
        output("classify", "--train", tmp_path / "train.csv", "-k", 1, "--csv", stdin=queries)
    ) == [
        ["id", "class"],
        *([name, LABELS[row]] for name, row in zip(query_names, QUERIES, strict=True)),
    ]


def with_many_digits(row):
    return [f"{row}." + "7" * max(length - 2, 1) for length in (LENGTHS[row], 1, LENGTHS[-1 - row])]


def with_many_axes(row):
    return [str(-(10**14) - 1000 * row - axis) for axis in range(300)]


@pytest.mark.parametrize("point_at", [with_many_digits, with_many_axes])
def test_long_coordinates(point_at):
    points = [point_at(row) for row in range(COUNT)]
    text = closest_input(points, points[:1] * 3, [COUNT, 1, 3])
    answers = [points, points[:1], points[:3]]
    assert output("closest", stdin=text) == "".join(
        f"the closest {len(answer)} points are:\n" + "".join(row_text(*point) for point in answer)
        for answer in answers
    )
    printed = output("closest", "--json", stdin=text).splitlines()
    assert [json.loads(line, parse_float=str, parse_int=str)["answer"] for line in printed] == answers
