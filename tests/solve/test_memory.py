"""A solver overwrites only the points that were released to it, and is freed as soon as it is dropped."""

import gc
import weakref

import numpy as np
import pytest
from helpers import POOLS

from knn_cli.core.arrays import to_buffer, to_points
from knn_cli.core.dataset import Dataset, Labels, Problem, Targets
from knn_cli.core.strings import Strings
from knn_cli.solve.problems import solver_for
from knn_cli.solve.settings import Settings

RNG = np.random.default_rng(7)
# Short decimals on a small grid, so that there are duplicates and tie sets.
POINTS, QUERIES = np.split(RNG.integers(1, 5, (340, 2)) / 10, [300])
OUTCOMES = {
    "rows": None,
    "labels": Labels(to_buffer(b"i", RNG.integers(3, size=300)), Strings.of([b"a", b"b", b"c"])),
    "targets": Targets(to_buffer(b"d", RNG.standard_normal(300))),
}
CONVERSIONS = {
    "minmax": {"scale": "minmax"},
    "zscore": {"scale": "zscore"},
    "cosine": {"metric": "cosine"},
    "zscore and cosine": {"scale": "zscore", "metric": "cosine"},
    "short decimals": {},
}


def new_problem(outcomes, *, is_self_search=False):
    reference = Dataset(to_points(POINTS), OUTCOMES[outcomes])
    return Problem(reference, reference if is_self_search else Dataset(to_points(QUERIES)), 5)


def coordinates(problem):
    return [bytes(rows.points.values.view()) for rows in (problem.reference, problem.queries)]


def answers(problem, **options):
    queries = range(problem.queries.points.count)
    result = solver_for(problem, Settings(**options), POOLS[2]).solve(queries)
    return [result.neighbours.of(query) for query in queries], result.predictions.view().tolist()


@pytest.mark.parametrize("is_self_search", [False, True])
@pytest.mark.parametrize("ties", ["first", "share"])
@pytest.mark.parametrize("outcomes", ["labels", "targets"])
@pytest.mark.parametrize("conversion", CONVERSIONS)
def test_only_released_points_are_overwritten_and_the_answers_agree(
    conversion, outcomes, ties, is_self_search
):
    kept, released = (new_problem(outcomes, is_self_search=is_self_search) for _ in range(2))
    original = coordinates(kept)
    expected = answers(kept, ties=ties, **CONVERSIONS[conversion])
    assert coordinates(kept) == original

    released.release_points()
    assert answers(released, ties=ties, **CONVERSIONS[conversion]) == expected
    assert coordinates(released) != original


@pytest.fixture
def no_cycle_collector():
    gc.disable()
    yield
    gc.enable()


@pytest.mark.usefixtures("no_cycle_collector")
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(
    ("outcomes", "options"),
    [("rows", {}), ("labels", {}), ("labels", {"ties": "share"}), ("targets", {"ties": "share"})],
)
def test_a_solver_is_freed_without_the_cycle_collector(outcomes, options, metric):
    solver = solver_for(new_problem(outcomes), Settings(metric=metric, **options), POOLS[1])
    assert any(solver.solve_with_ties(range(len(QUERIES)), with_votes=True).ties.view())
    searcher = solver.tie_finder().searcher
    parts = [solver, solver.problem, solver.prepared, searcher, searcher.work, searcher.tie_sets()]
    references = [weakref.ref(part) for part in parts]
    del solver, searcher, parts
    assert [reference() for reference in references] == [None] * len(references)
