"""Lists what a suite must show so that a program which ignores one of the assignment's options fails.

A *probe* is a test whose queries are chosen for one such rule. A *rival* is the settings without that rule.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from knn_cli.core.arrays import Array, as_array
from knn_cli.core.dataset import Problem
from knn_cli.core.pool import Pool
from knn_cli.core.result import Result
from knn_cli.generate.assignment import spelled, without_options
from knn_cli.generate.rounding import is_plain
from knn_cli.solve.problems import solver_for
from knn_cli.solve.settings import Settings

# Says, for each of a problem's queries, whether it is of the kind that a test is made for.
Selector = Callable[[Problem, Pool], Array]

MEAN_GAP = 1e-3  # between means that no tolerance confuses
# Each option that a program could ignore, and the options that have no meaning without it.
DEPENDENTS = {
    "metric": ["power"],
    "scale": [],
    "weights": ["offset", "sigma"],
    "offset": [],
    "sigma": [],
    "centroid": [],
}


class Probe(NamedTuple):
    """The purpose of a probe, and the ways to choose its queries, best first."""

    purpose: str
    selectors: list[Selector]
    refusal: str = ""  # why there can be no suite without this probe; empty if there can


def probes(settings: Settings) -> Iterator[Probe]:
    """Yield a probe for each way in which the settings differ from the defaults."""
    metric = settings.build_metric()
    is_euclidean = metric.is_p_norm and metric.power == 2
    for name, dependents in DEPENDENTS.items():
        if settings.given.get(name) and not (name == "metric" and is_euclidean):
            option = spelled(name, settings.given[name])
            yield Probe(
                f"answers that {option} changes, against ignoring it",
                _against(settings, without_options(settings, name, *dependents)),
                f"{option} changes an answer",
            )
    if settings.scale != "none":
        other = "zscore" if settings.scale == "minmax" else "minmax"
        rival = Settings(**settings.given | {"scale": other})
        yield Probe(
            f"answers that differ under --scale {other}, against using that", _against(settings, rival)
        )
    if settings.radius is not None:
        option = spelled("radius", settings.radius)
        yield Probe(
            "queries with a neighbour within the radius",
            [partial(has_neighbours, settings)],
            f"{option} leaves a query a neighbour",
        )
        yield Probe(
            "queries without a neighbour, against ignoring the radius",
            [lambda problem, pool: ~has_neighbours(settings, problem, pool)],
            f"{option} leaves a query no neighbour",
        )
        yield Probe(
            "only some of the nearest within the radius, against using them all",
            [partial(_is_cut_short, settings)],
        )
    if settings.radius and settings.radius % 1 == 0 and is_plain(settings):
        rival = Settings(**settings.given | {"radius": settings.radius * (1 - 1e-9)})
        yield Probe(
            "a neighbour at just the radius, against leaving it out", [partial(_differs, settings, rival)]
        )


def has_neighbours(settings: Settings, problem: Problem, pool: Pool) -> Array:
    """Return, for each query, whether it has a neighbour within the radius."""
    found = _solved(problem, settings, pool).neighbours
    return as_array(found.counts) > 0


def _is_cut_short(settings: Settings, problem: Problem, pool: Pool) -> Array:
    rival = without_options(settings, "radius", "none")
    return np.asarray(has_neighbours(settings, problem, pool) & _differs(settings, rival, problem, pool))


def _against(settings: Settings, rival: Settings) -> list[Selector]:
    """Return selectors for queries that the rival gets wrong: however it breaks ties, or else as knn does."""

    def always_differs(problem: Problem, pool: Pool) -> Array:
        differs = _differs(settings, rival, problem, pool)
        differs[list(solver_for(problem, rival, pool).tied_queries(pool))] = False
        return differs

    return [always_differs, partial(_differs, settings, rival)]


def _differs(settings: Settings, rival: Settings, problem: Problem, pool: Pool) -> Array:
    ours, theirs = _solved(problem, settings, pool), _solved(problem, rival, pool)
    if ours.predictions and theirs.predictions:
        predictions = as_array(ours.predictions), as_array(theirs.predictions)
        return ~np.isclose(*predictions, rtol=0, atol=MEAN_GAP, equal_nan=True)
    return np.array([_rows(ours, query) != _rows(theirs, query) for query in range(ours.neighbours.size)])


def _solved(problem: Problem, settings: Settings, pool: Pool) -> Result:
    return solver_for(problem, settings, pool).solve(range(problem.queries.points.count))


def _rows(result: Result, query: int) -> list[int]:
    return [row for _, row in result.neighbours.of(query)]
