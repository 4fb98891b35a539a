"""The order of rows and of columns, and the way of saving, change no result."""

import csv
import io
import random

import oracle
import pytest
from helpers import POOLS
from hypothesis import given, strategies as st

from knn_cli.core.observer import Observer
from knn_cli.evaluate.evaluation import Evaluation
from knn_cli.evaluate.settings import EvaluationSettings
from knn_cli.formats.table.cells import Splitter
from knn_cli.formats.table.loader import TableLoader
from knn_cli.formats.table.options import TableOptions
from knn_cli.formats.table.roles import OutcomeKind, TableUse
from knn_cli.formats.table.source import Source
from knn_cli.solve.settings import Settings

HEADER = ["size", "rooms", "colour", "outcome"]
COLOURS = ["red", "dark, green", 'sky "blue"']


def random_rows(rng, *, has_missing):
    count = rng.choice([9, 30, 200])
    rows = [
        [rng.choice([0.1, 0.2, 0.3, 1.5]), rng.randint(0, 2), rng.choice(COLOURS), rng.randint(1, 3)]
        for _ in range(count)
    ]
    for row, colour in zip(rows, COLOURS, strict=False):
        row[2:] = colour, COLOURS.index(colour) + 1
    if has_missing:
        for row in rows[3:]:
            if rng.random() < 0.2:
                row[rng.randrange(3)] = ""
    return rows


def saved(rows, order=range(4), comma=False, **dialect):
    text = io.StringIO()
    cells = [[str(row[at]).replace(".", "," if comma else ".") for at in order] for row in [HEADER, *rows]]
    csv.writer(text, **dialect).writerows(cells)
    return text.getvalue().encode()


def scores(data, missing=None, **options):
    settings = Settings(**options)
    table_options = TableOptions(label="outcome", keep=["size", "rooms"], missing=missing)
    tables = TableLoader(
        table_options, TableUse(OutcomeKind.TARGET if settings.regress else OutcomeKind.LABEL), POOLS[2]
    ).load(Source("table", data))
    evaluation = Evaluation(EvaluationSettings(ks=[range(1, 7)]), POOLS[2], Observer())
    return evaluation.report(tables.reference, None, [settings])[0]["scores"]


@given(
    st.integers(0, 10**9),
    st.sampled_from(["none", "minmax", "zscore"]),
    st.sampled_from(["uniform", "inverse", "gaussian"]),
    st.booleans(),
)
def test_order_and_saving_change_nothing(seed, scale, weights, regress):
    rng = random.Random(seed)
    options = {
        "scale": scale,
        "weights": weights,
        "regress": regress,
        "missing": rng.choice([None, "impute"]),
    }
    rows = random_rows(rng, has_missing=bool(options["missing"]))
    expected = scores(saved(rows), **options)
    assert scores(saved(rng.sample(rows, len(rows))), **options) == expected
    dialect = {
        "delimiter": rng.choice(",;\t"),
        "lineterminator": rng.choice(["\n", "\r\n", "\r"]),
        "quoting": rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    }
    assert scores(saved(rows, comma=rng.random() < 0.5, **dialect), **options) == expected
    reordered = scores(saved(rows, rng.sample(range(4), 4)), **options)
    assert reordered == [pytest.approx(score, rel=1e-12) for score in expected]


@given(st.integers(0, 10**9), st.sampled_from(["first", "share"]))
def test_leave_one_out_equals_the_oracle(seed, ties):
    rows = random_rows(random.Random(seed), has_missing=False)[:24]
    points = [
        [round(size * 10), 10 * rooms, *(10 * (colour == own) for own in COLOURS)]
        for size, rooms, colour, _ in rows
    ]
    labels = [row[3] for row in rows]

    def is_right(row, k):
        others = points[:row] + points[row + 1 :], labels[:row] + labels[row + 1 :]
        return oracle.classify(*others, [points[row]], k, ties, exact=True) == f"{labels[row]}\n"

    expected = [sum(is_right(row, k) for row in range(len(rows))) for k in range(1, 7)]
    assert [score["correct"] for score in scores(saved(rows), ties=ties)] == expected


@given(st.lists(st.text('a ,;"\n猫', max_size=6), min_size=2, max_size=5), st.sampled_from(",;\t"))
def test_cells_split_as_the_csv_module_wrote_them(cells, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerow(cells)
    data = text.getvalue().encode()
    assert Splitter(data, separator).row(0) == (
        [cell.strip().replace("\n", " ") for cell in cells],
        len(data),
    )
