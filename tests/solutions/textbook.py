"""Solves either judge format by the textbook's formulas in float64, under knn's options."""

import argparse
import sys
from collections import Counter

import numpy as np

PARSER = argparse.ArgumentParser()
PARSER.add_argument("command")
PARSER.add_argument("--centroid", action="store_true")
for flag, default in {"--metric": "euclidean", "--weights": "uniform", "--scale": "", "--none": "?"}.items():
    PARSER.add_argument(flag, default=default)
for flag, default in {"-p": 2, "--radius": np.inf, "--offset": 0, "--sigma": 0}.items():
    PARSER.add_argument(flag, type=float, default=default)


def distances(points, query, rules):
    if rules.metric == "cosine":
        return 1 - points @ query / (np.linalg.norm(points, axis=1) * np.linalg.norm(query))
    if rules.metric == "dot":
        return -(points @ query)
    if rules.metric == "haversine":
        (lats, lons), (lat, lon) = np.radians(points).T, np.radians(query)
        half = np.sin((lats - lat) / 2) ** 2 + np.cos(lats) * np.cos(lat) * np.sin((lons - lon) / 2) ** 2
        return 2 * 6371.0088 * np.arcsin(np.sqrt(np.minimum(half, 1)))
    power = {"manhattan": 1, "chebyshev": np.inf}.get(rules.metric, rules.p)
    return np.linalg.norm(points - query, power, axis=1)


def neighbours(points, query, k, rules):
    """Return the rows of the k nearest points within the radius, and their distances."""
    lengths = distances(points, query, rules)
    rows = np.argsort(lengths, kind="stable")[:k]
    rows = rows[lengths[rows] <= rules.radius]
    return rows, lengths[rows]


def weights(lengths, rules):
    if rules.weights == "inverse":
        lengths = lengths + rules.offset
        return 1 / lengths if lengths.all() else 1.0 * (lengths == 0)
    if rules.weights == "gaussian":
        return np.exp(-(lengths**2) / (2 * (rules.sigma or lengths[-1]) ** 2))
    return np.ones(len(lengths))


def centre(points, rules):
    if rules.metric == "haversine":
        lats, lons = np.radians(points).T
        x, y, z = (np.cos(lats) * np.cos(lons)).sum(), (np.cos(lats) * np.sin(lons)).sum(), np.sin(lats).sum()
        return np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)])
    if rules.metric == "cosine":
        points = points / np.linalg.norm(points, axis=1, keepdims=True)
    return np.median(points, axis=0) if rules.metric == "manhattan" else points.mean(axis=0)


def closest(lines, rules):
    for header in lines:
        points = np.array([next(lines) for _ in range(int(header[0]))], float)
        for _ in range(int(next(lines)[0])):
            rows, _ = neighbours(points, np.array(next(lines), float), int(next(lines)[0]), rules)
            yield f"the closest {len(rows)} points are:"
            yield from (" ".join(f"{x:.0f}" for x in points[row]) for row in rows)


def predict(lines, rules):
    count, _, k, _ = map(int, next(lines))
    table = [next(lines) for _ in range(count)]
    points, outcomes = np.array([row[:-1] for row in table], float), np.array([row[-1] for row in table])
    queries = np.array(list(lines), float)
    if rules.scale:
        is_minmax = rules.scale == "minmax"
        origin, unit = (points.min(0), np.ptp(points, 0)) if is_minmax else (points.mean(0), points.std(0))
        points, queries = (points - origin) / unit, (queries - origin) / unit
    if rules.centroid:
        labels = np.unique(outcomes)
        points, outcomes, k = np.array([centre(points[outcomes == x], rules) for x in labels]), labels, 1
    for query in queries:
        rows, lengths = neighbours(points, query, k, rules)
        if not len(rows):
            yield rules.none
        elif rules.command == "regress":
            yield f"{np.average(outcomes[rows].astype(float), weights=weights(lengths, rules)):.6f}"
        else:
            votes = Counter()
            for label, weight in zip(outcomes[rows], weights(lengths, rules), strict=True):
                votes[label] += weight
            yield max(sorted(votes), key=votes.get)


def solve(text, words):
    """Return the output for an input, given a command and its options."""
    rules, lines = PARSER.parse_args(words), map(str.split, text.splitlines())
    return "".join(f"{line}\n" for line in (closest if rules.command == "closest" else predict)(lines, rules))


if __name__ == "__main__":
    print(solve(sys.stdin.read(), sys.argv[1:]), end="")
