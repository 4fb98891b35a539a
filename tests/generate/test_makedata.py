"""`knn makedata`."""

import hashlib
import re

import numpy as np
import pytest
from helpers import failure, knn, output

from knn_cli.generate.shapes import SHAPES


def test_the_default_test_and_its_reported_seed():
    done = knn("makedata")
    header, *rows = done.stdout.splitlines()
    training, queries = np.loadtxt(rows[:1000]), np.loadtxt(rows[1000:])
    assert (header, training.shape, queries.shape) == ("1000 2 10 10000", (1000, 3), (10000, 2))
    assert set(training[:, 2]) == set(range(1, 10))
    assert queries.min() >= 0
    assert 1.99 < queries[:, 0].max() < 2
    assert 14.9 < queries[:, 1].max() < 15
    assert all(token == f"{float(token):.6g}" for token in done.stdout.split())
    assert output("makedata", "--seed", done.stderr.split()[-1]) == done.stdout


def test_a_seed_gives_the_same_bytes_everywhere():
    texts = [
        output("makedata", command, "--shape", "sphere", "-n", 50, "-m", 50, "--seed", 1)
        for command in ("classify", "closest", "regress")
    ]
    assert hashlib.md5("".join(texts).encode()).hexdigest() == "ad7e70d446f424b24726191bfe8cbc79"


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_is_legal_and_solvable(shape):
    text = output(
        "makedata", "closest", "--shape", shape, "-n", 300, "-d", 3, "-m", 200, "--cases", 2, "--seed", 1
    )
    assert output("validate", stdin=text) == "ok: HDU 4347 format, 2 cases, 400 queries\n"
    text = output("makedata", "regress", "--shape", shape, "-n", 300, "-d", 3, "-m", 200, "--seed", 1)
    assert len(output("regress", stdin=text).split()) == 200


def test_labels_follow_the_clusters():
    text = output("makedata", "--shape", "clusters", "-d", 5, "-m", 0, "--seed", 2)
    assert "100.00%" in output("evaluate", "-k", 1, stdin=text).splitlines()[2]


def test_an_impossible_guarantee_is_reported_and_the_ties_option_lifts_it():
    crowded = "makedata", "closest", "-n", 400000, "-d", 1, "-m", 100, "--seed", 1
    assert "--ties" in failure(*crowded)
    assert output(*crowded, "--ties").startswith("400000 1\n")


@pytest.mark.parametrize(("kind", "pattern"), [("integers", r"-?[0-9]+"), ("words", r"[A-Za-z_-]+")])
def test_a_single_test_takes_a_kind_of_labels(kind, pattern):
    rows = output("makedata", "--labels", kind, "-n", 200, "-m", 0, "--seed", 1).splitlines()[1:]
    labels = {row.split()[-1] for row in rows}
    assert len(labels) == 9
    assert all(re.fullmatch(pattern, label) for label in labels)


def test_the_ties_switch_may_come_before_the_command():
    assert output("makedata", "--ties", "closest", "-n", 5, "-m", 5, "--seed", 1).startswith("5 2\n")


def test_a_suite_overwrites_nothing(tmp_path):
    (tmp_path / "17.out").write_text("mine")
    assert "17.out exists" in failure(
        "makedata", "closest", "--suite", tmp_path, "-n", 30, "-m", 2, "--seed", 1
    )
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
