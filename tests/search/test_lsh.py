"""The approximate index reaches the recall that is asked for, and says what it expects."""

import numpy as np
import pytest
from helpers import PUBLIC_DATA, knn, output, solver_of
from index_oracle import ranked_within, reduced_distances, workload

from knn_cli.core.arrays import as_array
from knn_cli.core.buffer import Buffer
from knn_cli.search.brute import screen_choice
from knn_cli.search.index import UNLIMITED
from knn_cli.search.lsh import index as lsh


def neighbour_rows(points, queries, k, **options):
    found = solver_of(points, queries, k, **options).solve(range(len(queries))).neighbours
    assert (as_array(found.counts) == k).all()
    return as_array(found.rows).reshape(-1, k)


def measured_recall(points, queries, k, metric, recall):
    truth = neighbour_rows(points, queries, k, metric=metric)
    found = neighbour_rows(points, queries, k, metric=metric, index="lsh", recall=recall)
    assert all(len(set(rows)) == k for rows in found.tolist())
    return (truth[:, :, None] == found[:, None, :]).any(axis=2).mean()


def drawn(shape, rng):
    noise = rng.standard_normal((9000, 24))
    return {
        "gaussian": noise,
        "clusters": rng.uniform(-9, 9, (30, 24))[rng.integers(30, size=9000)] + noise,
        "heavy tails": noise[:, :4] @ rng.standard_normal((4, 24)) / rng.random((9000, 1)),
    }[shape]


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("shape", ["gaussian", "clusters", "heavy tails"])
@pytest.mark.parametrize(("k", "recall"), [(1, 0.9), (10, 0.9), (40, 0.6), (10, 0.98)])
def test_recall_reaches_the_target(shape, metric, k, recall):
    points, queries = np.split(drawn(shape, np.random.default_rng(k)), [6000])
    assert measured_recall(points, queries, k, metric, recall) >= recall - 0.02


def test_it_really_hashes_repeatably_and_reports_its_estimate():
    text = output("makedata", "-n", 20000, "-d", 12, "-m", 2000, "--seed", 1)
    runs = [
        knn("classify", "--index", "lsh", "--recall", 0.7, "--time", "--threads", threads, stdin=text)
        for threads in (1, 3)
    ]
    assert runs[0].stdout == runs[1].stdout != output(stdin=text)
    assert "estimated recall 0.7" in runs[0].stderr or "estimated recall 0.8" in runs[0].stderr


@pytest.mark.parametrize(("offset", "screen"), [(0, "ByteScreen"), (1e4, "FloatScreen")])
def test_without_a_plan_the_cheapest_screen_compares_every_point(offset, screen, monkeypatch):
    rng = np.random.default_rng(5)
    rows = rng.normal(size=(20_000, 64)) + offset * rng.integers(3, size=(20_000, 1))
    points, queries = np.split(rows[rng.integers(len(rows), size=len(rows))], [19_000])  # with duplicates
    work = workload(points, queries, 2)
    assert screen_choice.bytes_may_pay(work)
    monkeypatch.setattr(lsh, "cheapest_plan", lambda *arguments: None)
    index = lsh.build_lsh(work)
    assert (index.tables, type(index.brute_force.screen).__name__) == (None, screen)
    found = index.search(work.queries.part(0, 9), Buffer.repeat(2, 9), UNLIMITED)
    for query, distances in enumerate(reduced_distances(points, queries[:9])):
        assert found.of(query) == ranked_within(distances, UNLIMITED)[:2]


@pytest.mark.parametrize("count", [1, 3, 500])
def test_degenerate_inputs_still_get_k_neighbours(count):
    rows = neighbour_rows(
        np.ones((count, 3)), np.array([[1.0, 1, 1], [1e90, 0, 0]]), min(count, 2), index="lsh"
    )
    assert rows.tolist() == [[0, 1][:count]] * 2


@pytest.mark.skipif(not PUBLIC_DATA.exists(), reason="the public data sets are not beside the checkout")
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize(("k", "recall"), [(1, 0.9), (10, 0.9), (10, 0.5)])
def test_recall_on_optdigits(metric, k, recall):
    paths = (PUBLIC_DATA / "optdigits" / f"optdigits.{ending}" for ending in ("tra", "tes"))
    points, queries = (np.loadtxt(path, delimiter=",")[:, :-1] for path in paths)
    assert measured_recall(points, queries, k, metric, recall) >= recall - 0.02
