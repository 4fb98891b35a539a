"""A naive solver to compare knn with. It sorts everything in Python's own numbers, by docs/formats.md."""

from collections import Counter
from decimal import Decimal
from fractions import Fraction

from helpers import row_text

# For each metric: how an axis's two coordinates are added to a reduced distance, and the metric's power.
NORMS = {
    "euclidean": (lambda total, a, b: total + (a - b) * (a - b), 2),
    "manhattan": (lambda total, a, b: total + abs(a - b), 1),
    "chebyshev": (lambda total, a, b: max(total, abs(a - b)), 1),
    "dot": (lambda total, a, b: total - a * b, 1),
}


def reduced(first, second, metric="euclidean"):
    """Return the reduced distance between two points, such as the sum of squares."""
    total = 0
    for a, b in zip(first, second, strict=True):
        total = NORMS[metric][0](total, a, b)
    return total


def as_written(rows):
    """Return the rows as exact fractions of the decimals that print them."""
    return [[Fraction(repr(x)) for x in row] for row in rows]


def is_ranked_exactly(points, queries, metric="euclidean"):
    """Return whether the coordinates are integers or short decimals that knn ranks without rounding."""
    decimal_places = 0
    for x in {x for row in points + queries for x in row}:
        own_places = max(-Decimal(repr(x)).normalize().as_tuple().exponent, 0)
        if own_places > 22 or abs(Fraction(repr(x))) * 10**own_places >= (2**51 if own_places else 2**53 + 1):
            return False
        decimal_places = max(decimal_places, own_places)
    axes = zip(zip(*as_written(points), strict=True), zip(*as_written(queries), strict=True), strict=True)
    if metric == "dot":
        products = sum(max(map(abs, ours)) * max(map(abs, theirs)) for ours, theirs in axes)
        largest = max(abs(x) for row in as_written(points + queries) for x in row)
        return products * 100**decimal_places < 2**53 and largest * 10**decimal_places < 2**51
    differences = [
        max(max(ours) - min(theirs), max(theirs) - min(ours)) * 10**decimal_places for ours, theirs in axes
    ]
    return decimal_places == 0 or reduced(differences, [0] * len(differences), metric) < 2**53


def rankings(points, queries, metric="euclidean", radius=None, exact=None):
    """Yield for each query the (reduced distance, row) of every point within the radius, ascending."""
    power = NORMS[metric][1]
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
    """Return the output for an HDU 4347 case, in which query i asks for counts[i] points."""
    text = ""
    for ranked, count in zip(rankings(points, queries, **rules), counts, strict=True):
        listed = [row_text(*points[row]) for _, row in ranked[:count]]
        text += f"the closest {len(listed)} points are:\n" + "".join(listed)
    return text


def voters(ranked, k, ties="first"):
    """Return (row, share of a vote, reduced distance) for each row that votes among the k nearest."""
    if ties == "first" or len(ranked) <= k:
        return [(row, 1, distance) for distance, row in ranked[:k]]
    last = ranked[k - 1][0]
    certain = [(row, 1, distance) for distance, row in ranked if distance < last]
    tied = [row for distance, row in ranked if distance == last]
    return certain + [(row, Fraction(k - len(certain), len(tied)), last) for row in tied]


def winners(labels):
    """Return the labels with the most votes, ascending, given a list of labels or a Counter."""
    votes = Counter(labels)
    return sorted(label for label, count in votes.items() if count == max(votes.values()))


def vote(ranked, labels, k, ties="first"):
    """Return the label that one query's ranking votes for with uniform weights, or `?` if it is empty."""
    votes = Counter()
    for row, share, _ in voters(ranked, k, ties):
        votes[labels[row]] += share
    return winners(votes)[0] if votes else "?"


def classify(points, labels, queries, k, ties="first", **rules):
    """Return the output of `knn classify` with uniform weights."""
    return "".join(f"{vote(ranked, labels, k, ties)}\n" for ranked in rankings(points, queries, **rules))
