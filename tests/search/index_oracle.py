"""What an index must find, computed in NumPy in the kernels' order of operations, so to the last bit."""

import numpy as np
from helpers import POOLS

from knn_cli.core.arrays import to_points
from knn_cli.search.index import Workload
from knn_cli.search.options import SearchOptions

# The options for each norm. The kernels have one loop for the power 3, and one for all higher powers.
NORMS = {
    "euclidean": {"metric": "euclidean"},
    "manhattan": {"metric": "manhattan"},
    "chebyshev": {"metric": "chebyshev"},
    "power 3": {"metric": "minkowski", "power": 3},
    "power 10": {"metric": "minkowski", "power": 10},
    "power 63": {"metric": "minkowski", "power": 63},
}


def workload(points, queries, k, metric="euclidean"):
    options = SearchOptions(**NORMS.get(metric, {"metric": metric}))
    is_integer = all((part == part.round()).all() and abs(part).max() < 1000 for part in (points, queries))
    return Workload(
        to_points(points),
        to_points(queries),
        k,
        options.build_metric(),
        options,
        POOLS[1],
        is_integer=is_integer,
    )


def power_of(metric):
    return NORMS[metric].get("power", 2 if metric == "euclidean" else 1)


def raised(magnitudes, power):
    """By repeated squaring, from the lowest bit of the power up."""
    result = magnitudes if power & 1 else np.ones_like(magnitudes)
    for bit in range(1, power.bit_length()):
        magnitudes = magnitudes * magnitudes
        if power >> bit & 1:
            result = result * magnitudes
    return result


def reduced_distances(points, queries, metric="euclidean"):
    """For each query, an array of its reduced distances to all the points."""
    if metric == "chebyshev":
        return [abs(points - query).max(axis=1) for query in queries]
    # Unlike sum, accumulate adds the axes strictly in order.
    if metric == "dot":
        return [0.0 - np.add.accumulate(points * query, axis=1)[:, -1] for query in queries]
    power = power_of(metric)
    return [np.add.accumulate(raised(abs(points - query), power), axis=1)[:, -1] for query in queries]


def ranked_within(distances, limit):
    """The (distance, row) pairs up to the limit, in ascending order."""
    return sorted((distance, row) for row, distance in enumerate(distances.tolist()) if distance <= limit)
