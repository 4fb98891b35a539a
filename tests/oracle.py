"""The naive twin: sort everything, in Python's own numbers, as docs/formats.md states the rules."""

from collections import Counter
from decimal import Decimal
from fractions import Fraction

from helpers import row_text

# For each metric: how a gap joins the total, and the power that the total is of the distance.
FOLDS = {
    "euclidean": (lambda total, gap: total + gap * gap, 2),
    "manhattan": (lambda total, gap: total + gap, 1),
    "chebyshev": (max, 1),
}


def reduced(first, second, metric="euclidean"):
    total = 0
    for a, b in zip(first, second, strict=True):
        total = FOLDS[metric][0](total, abs(a - b))
    return total


def as_written(rows):
    return [[Fraction(repr(x)) for x in row] for row in rows]


def is_ranked_exactly(points, queries, metric="euclidean"):
    places = 0
    for x in {x for row in points + queries for x in row}:
        own = max(-Decimal(repr(x)).normalize().as_tuple().exponent, 0)
        if own > 22 or abs(Fraction(repr(x))) * 10**own >= (2**51 if own else 2**53 + 1):
            return False
        places = max(places, own)
    axes = zip(zip(*as_written(points), strict=True), zip(*as_written(queries), strict=True), strict=True)
    gaps = [max(max(ours) - min(theirs), max(theirs) - min(ours)) * 10**places for ours, theirs in axes]
    return places == 0 or reduced(gaps, [0] * len(gaps), metric) < 2**53


def rankings(points, queries, metric="euclidean", radius=None, exact=None):
    """For each query, the (reduced distance, row) of every point within the radius, ascending."""
    power = FOLDS[metric][1]
    if is_ranked_exactly(points, queries, metric) if exact is None else exact:
        if not all(isinstance(x, int) for row in points + queries for x in row):
            points, queries = as_written(points), as_written(queries)

        def within(distance):
            return distance <= Fraction(repr(radius)) ** power
    else:
        points, queries = ([[float(x) for x in row] for row in rows] for rows in (points, queries))

        def within(distance):
            return distance ** (1 / power) <= radius

    for query in queries:
        ranked = sorted((reduced(point, query, metric), row) for row, point in enumerate(points))
        yield [pair for pair in ranked if radius is None or within(pair[0])]


def closest(points, queries, counts, **rules):
    text = ""
    for ranked, count in zip(rankings(points, queries, **rules), counts, strict=True):
        listed = [row_text(*points[row]) for _, row in ranked[:count]]
        text += f"the closest {len(listed)} points are:\n" + "".join(listed)
    return text


def seats(ranked, k, ties="first"):
    """Each voting row's part of a place, and its reduced distance."""
    if ties == "first" or len(ranked) <= k:
        return [(row, 1, distance) for distance, row in ranked[:k]]
    last = ranked[k - 1][0]
    sure = [(row, 1, distance) for distance, row in ranked if distance < last]
    tied = [row for distance, row in ranked if distance == last]
    return sure + [(row, Fraction(k - len(sure), len(tied)), last) for row in tied]


def winners(labels):
    votes = Counter(labels)
    return sorted(label for label, count in votes.items() if count == max(votes.values()))


def classify(points, labels, queries, k, ties="first", **rules):
    text = ""
    for ranked in rankings(points, queries, **rules):
        votes = Counter()
        for row, part, _ in seats(ranked, k, ties):
            votes[labels[row]] += part
        text += f"{winners(votes)[0] if votes else '?'}\n"
    return text
