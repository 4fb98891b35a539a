"""Scopes, subjects and columns of many categories, against a naive oracle and against one-hot axes."""

import io
import json
import random
from contextlib import contextmanager
from itertools import product

import oracle
import pytest
from helpers import EXACT_INDEXES, METRICS, POOLS
from hypothesis import given, strategies as st

from knn_cli.core.dataset import Problem
from knn_cli.core.observer import Observer
from knn_cli.evaluate import subject_splits
from knn_cli.evaluate.evaluation import Evaluation
from knn_cli.evaluate.settings import EvaluationSettings
from knn_cli.formats.table import feature_encoding
from knn_cli.formats.table.loader import TableLoader
from knn_cli.formats.table.options import TableOptions
from knn_cli.formats.table.roles import OutcomeKind, TableUse
from knn_cli.formats.table.source import Source
from knn_cli.search.tagged import index as tagged_index
from knn_cli.solve.output_options import OutputOptions
from knn_cli.solve.settings import NearestRowsSettings, Settings
from knn_cli.solve.streaming import AnswerStream

SEEDS = st.integers(0, 10**9)
SEARCHES = st.sampled_from([*product(METRICS, EXACT_INDEXES), *product(["dot"], ["auto", "brute"] * 2)])


@contextmanager
def small_thresholds(rng):
    """Make tiny tables take the paths of large ones: tags, indexed cohorts, and a spent budget."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(feature_encoding, "MIN_TAGGED_WIDTH", rng.choice([1, 1, 4]))
        patch.setattr(feature_encoding, "MIN_SAVING", 0)
        patch.setattr(tagged_index, "MAX_SCANNED_ROWS", rng.choice([0, 4, 20, 1000]))
        patch.setattr(tagged_index, "MAX_SCANNED_WORK", rng.choice([0, 0, 3000]))
        patch.setattr(tagged_index, "MAX_COPIES", rng.choice([3, 32]))
        patch.setattr(tagged_index, "SLOTS_PER_CALL", rng.choice([50, 1 << 21]))
        patch.setattr(subject_splits, "MIN_LARGE_SUBJECT", rng.choice([0, 1000]))
        yield


class Sample:
    """Random rows of numbers, words, a scope, a subject and a label. Queries have some unseen values."""

    def __init__(self, rng, draw_number):
        numbers, sizes = rng.randint(0, 2), [rng.choice([2, 4, 9]) for _ in range(rng.randint(0, 3))]
        numbers = numbers if sizes else max(numbers, 1)
        scopes, subjects = rng.choice([1, 2, 12]), rng.choice([2, 3, 30])
        self.features = [f"x{at}" for at in range(numbers)] + [f"w{at}" for at in range(len(sizes))]

        def row(unseen):
            words = [f"w{min(rng.randrange(size + unseen), rng.randrange(size + unseen))}" for size in sizes]
            features = [draw_number() for _ in range(numbers)] + words
            tags = [f"s{rng.randrange(scopes + unseen)}", f"p{rng.randrange(subjects + unseen)}"]
            return [*features, *tags, rng.choice("abc")]

        self.rows = [row(0) for _ in range(rng.choice([6, 40, 150]))]
        self.queries = [row(1) for _ in range(rng.choice([3, 80]))]

    def load(self, use, **options):
        header = [*self.features, "scope", "subject", "label"]
        sources = [
            Source("table", "".join(",".join(map(str, row)) + "\n" for row in [header, *rows]).encode())
            for rows in (self.rows, self.queries)
        ]
        columns = [",".join(self.features)]
        options = TableOptions(features=columns, keep=columns, header=True, **options)
        return TableLoader(options, use, POOLS[2]).load(*sources)

    def rankings(self, queries, allows, **rules):
        """Yield each query's ranking of the one-hot rows, among those that `allows(query, row)`."""
        seen = [sorted({row[at] for row in self.rows}) for at in range(len(self.features))]

        def one_hot(row):
            cells = zip(row, seen, strict=False)
            axes = [[int(x == word) for word in words] if isinstance(x, str) else [x] for x, words in cells]
            return [x for own in axes for x in own]

        rankings = oracle.rankings([*map(one_hot, self.rows)], [*map(one_hot, queries)], exact=True, **rules)
        for query, ranked in enumerate(rankings):
            yield [pair for pair in ranked if allows(query, pair[1])]


class Notes(Observer):
    def __init__(self):
        self.notes = []

    def note(self, text):
        self.notes.append(text)


def printed(problem, settings, **printing):
    answers, observer = io.BytesIO(), Notes()
    AnswerStream(settings, OutputOptions(**printing), POOLS[2], answers, observer).solve([problem])
    return answers.getvalue().decode(), observer.notes


@given(SEEDS, SEARCHES, st.sampled_from(["first", "all"]))
def test_nearest_rows_their_ranks_and_the_cut_ties_equal_the_oracles(seed, search, ties):
    rng, (metric, index) = random.Random(seed), search
    step = rng.choice([1, 1, 0.5, -1 if metric == "dot" else 10**9])  # the last outgrows float64
    sample = Sample(rng, lambda: rng.randint(-2 * (metric == "dot"), 4) * step)
    k, radius = rng.choice([1, 2, 5, 40]), None if metric == "dot" else rng.choice([None, None, 1.5, 2])
    within, is_self_search, as_json = rng.choice([None, "scope"]), rng.random() < 0.4, rng.random() < 0.4
    queries = sample.rows if is_self_search else sample.queries

    def allows(query, row):
        is_own_row = is_self_search and query == row
        return not is_own_row and (not within or queries[query][-3] == sample.rows[row][-3])

    expected, cut = [], 0
    for query, ranked in enumerate(sample.rankings(queries, allows, metric=metric, radius=radius), 1):
        distances = [distance for distance, _ in ranked]
        cut += ties == "first" and len(ranked) > k and distances[k] == distances[k - 1]
        for at, (distance, row) in enumerate(ranked):
            rank = distances.index(distance) if ties == "all" else at
            expected += [(query, rank + 1, row + 1)] if rank < k else []

    with small_thresholds(rng):
        tables = sample.load(TableUse(OutcomeKind.NONE), within=within)
        problem = Problem(tables.reference, tables.reference if is_self_search else tables.queries)
        settings = NearestRowsSettings(k=k, radius=radius, metric=metric, index=index, ties=ties)
        text, notes = printed(problem, settings, as_json=as_json)
    if as_json:
        found = [
            (record["query"], rank, row)
            for record in map(json.loads, text.splitlines())
            for rank, row in zip(record.get("ranks", range(1, k + 1)), record["rows"], strict=False)
        ]
    else:
        found = [tuple(map(int, line.split(",")[:3])) for line in text.splitlines()[1:]]
    assert found == expected
    assert [int(note.split()[9]) for note in notes if "was cut" in note] == ([cut] if cut else [])


@given(
    SEEDS,
    st.sampled_from([*METRICS, "minkowski", "cosine", "dot"]),
    st.sampled_from(["none", "minmax", "zscore"]),
)
def test_tags_print_what_one_hot_axes_do(seed, metric, scale):
    rng = random.Random(seed)
    digits = rng.choice([0, 1, 17])
    sample = Sample(rng, lambda: round(rng.uniform(1, 3), digits))
    if metric == "cosine":  # an unseen word alone would leave a query without a direction
        sample.queries = sample.rows[::2]
        scale = "none"
    for row in sample.rows[3:] + sample.queries[2:]:
        if rng.random() < 0.1:
            row[rng.randrange(len(sample.features))] = ""
    options = {"k": rng.choice([1, 4, 30]), "ties": rng.choice(["first", "share"]), "weights": "inverse"}
    if metric == "dot":
        options["weights"], scale = "uniform", "none"
    settings = Settings(metric=metric, power=3 if metric == "minkowski" else None, scale=scale, **options)

    def answers(*, needs_one_hot):
        use = TableUse(OutcomeKind.LABEL, needs_one_hot=needs_one_hot)
        tables = sample.load(use, label="label", missing="impute")
        return printed(Problem(tables.reference, tables.queries), settings, as_json=True)[0]

    with small_thresholds(rng):
        tagged, one_hot = answers(needs_one_hot=False), answers(needs_one_hot=True)
    if metric != "cosine":
        assert tagged == one_hot
    for ours, theirs in zip(*(map(json.loads, text.splitlines()) for text in (tagged, one_hot)), strict=True):
        assert (ours["rows"], ours["answer"]) == (theirs["rows"], theirs["answer"])
        assert ours["distances"] == pytest.approx(theirs["distances"], abs=1e-14)


@given(SEEDS, SEARCHES, st.sampled_from(["first", "share"]))
def test_no_row_votes_for_its_own_subject(seed, search, ties):
    rng, (metric, index) = random.Random(seed), search
    sample = Sample(rng, lambda: rng.randint(0, 4))
    sample.rows[0][-2:], sample.rows[1][-2:], sample.rows[2][-1] = ["p0", "a"], ["p1", "b"], "c"
    within, has_test = rng.choice([None, "scope"]), rng.random() < 0.4
    scored = sample.queries if has_test else sample.rows

    def allows(query, row):
        ours, theirs = scored[query], sample.rows[row]
        return ours[-2] != theirs[-2] and (not within or ours[-3] == theirs[-3])

    with small_thresholds(rng):
        use = TableUse(OutcomeKind.LABEL, is_test=True)
        tables = sample.load(use, label="label", group="subject", within=within)
        evaluation = Evaluation(EvaluationSettings(ks=[range(1, 6)]), POOLS[2], Observer())
        settings = Settings(metric=metric, index=index, ties=ties)
        report, _ = evaluation.report(tables.reference, tables.queries if has_test else None, [settings])
    rankings = list(sample.rankings(scored, allows, metric=metric))
    for score in report["scores"]:
        correct = 0
        for own, ranked in zip(scored, rankings, strict=True):
            correct += oracle.vote(ranked, [row[-1] for row in sample.rows], score["k"], ties) == own[-1]
        assert (score["correct"], score["total"]) == (correct, len(scored))
