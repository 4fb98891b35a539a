"""A naive contestant, who knows nothing of knn's options and learns every rule from the statement's words."""

import math
import re
from collections import defaultdict
from fractions import Fraction
from statistics import mean, median, pstdev

NUMBER = r"([0-9.]+)"


def unit(point):
    length = math.sqrt(sum(x * x for x in point))
    return [x / length for x in point]


def position(place):
    latitude, longitude = map(math.radians, place)
    ring = math.cos(latitude)
    return [ring * math.cos(longitude), ring * math.sin(longitude), math.sin(latitude)]


def column_means(points):
    return [mean(column) for column in zip(*points, strict=True)]


class Contestant:
    """Reads a statement in Markdown, and solves inputs by it."""

    def __init__(self, statement):
        self.statement = statement

    def says(self, words):
        return words in self.statement

    def finds(self, pattern):
        found = re.search(pattern, self.statement)
        return found and found[1]

    def distance(self, a, b):
        gaps = [abs(x - y) for x, y in zip(a, b, strict=True)]
        if self.says("((a_1 - b_1)^2 + "):
            return math.sqrt(sum(gap**2 for gap in gaps))
        if self.says("$|a_1 - b_1| + "):
            return sum(gaps)
        if self.says(r"\max(|a_1 - b_1|"):
            return max(gaps)
        if power := self.finds(r"\(\|a_1 - b_1\|\^\{(\d+)\} \+"):
            return sum(gap ** int(power) for gap in gaps) ** (1 / int(power))
        if self.says("$-(a_1 b_1 + "):
            return -sum(x * y for x, y in zip(a, b, strict=True))
        if self.says("$1 - (a_1 b_1 + "):
            return max(1 - sum(x * y for x, y in zip(unit(a), unit(b), strict=True)), 0)
        radius = float(self.finds(rf"2 \\cdot {NUMBER} \\cdot \\arcsin"))
        (a1, a2), (b1, b2) = map(math.radians, a), map(math.radians, b)
        h = math.sin((a1 - b1) / 2) ** 2 + math.cos(a1) * math.cos(b1) * math.sin((a2 - b2) / 2) ** 2
        return 2 * radius * math.asin(math.sqrt(h))

    def scaled(self, points, queries):
        columns = list(zip(*points, strict=True))
        if self.says("$(x - u) / (v - u)$, where $u$ is the least and $v$ the greatest"):
            axes = [(min(column), max(column) - min(column)) for column in columns]
        elif self.says("$(x - u) / s$, where $u$ is the mean and $s$ the standard deviation"):
            axes = [(mean(column), pstdev(column)) for column in columns]
        else:
            return points, queries
        return (
            [[(x - u) / s if s else 0 for x, (u, s) in zip(point, axes, strict=True)] for point in group]
            for group in (points, queries)
        )

    def centre(self, points):
        if self.says("the sum of their position vectors"):
            x, y, z = column_means(map(position, points))
            return [math.degrees(math.atan2(z, math.hypot(x, y))), math.degrees(math.atan2(y, x))]
        if self.says("their mean, taken after each is divided by its length"):
            return column_means(map(unit, points))
        if self.says("their median on each axis"):
            return [median(column) for column in zip(*points, strict=True)]
        assert self.says("their mean on each axis")
        return column_means(points)

    def neighbours(self, points, query, k):
        """Return each neighbour's distance, row and share of a place."""
        radius = float(self.finds(rf"distance of at most \${NUMBER}\$ count") or "inf")
        ranked = sorted((self.distance(point, query), row) for row, point in enumerate(points))
        ranked = [(r, row) for r, row in ranked if r <= radius]
        if len(ranked) <= k or not self.says("multiplied by $p / g$"):
            return [(r, row, 1) for r, row in ranked[:k]]
        nearer = [(r, row, 1) for r, row in ranked if r < ranked[k - 1][0]]
        tied = [(r, row) for r, row in ranked if r == ranked[k - 1][0]]
        return nearer + [(r, row, (k - len(nearer)) / len(tied)) for r, row in tied]

    def weights(self, distances):
        if offset := self.finds(rf"weight \$1 / \(r \+ {NUMBER}\)"):
            return [1 / (r + float(offset)) for r in distances]
        if self.says("weight $1 / r$. But if some neighbours are at distance $0$"):
            return [r == 0 if 0 in distances else 1 / r for r in distances]
        if self.says(r"weight $\exp(-r^2 / (2 \sigma^2))$"):
            farthest = self.says("distance from the query to its farthest neighbour")
            sigma = max(distances) if farthest else float(self.finds(rf"where \$\\sigma = {NUMBER}\$"))
            least = min(distances)  # only their ratios matter
            return [math.exp((least**2 - r**2) / (2 * sigma**2)) if sigma else 1 for r in distances]
        assert self.says("Every neighbour has the weight $1$")
        return [1] * len(distances)

    def predict(self, points, outcomes, query, k):
        if not (found := self.neighbours(points, query, k)):
            return self.finds("has no neighbours, print `(.*?)`")
        weights = self.weights([r for r, _, _ in found])
        votes = [(outcomes[row], w * share) for w, (_, row, share) in zip(weights, found, strict=True)]
        if self.says("the mean of their targets"):
            return repr(sum(float(target) * w for target, w in votes) / sum(w for _, w in votes))
        totals = defaultdict(Fraction)
        for label, w in votes:
            totals[label] += Fraction(w)
        return max(totals, key=totals.get)

    def solve(self, text):
        """Return the lines of the answer to an input."""
        lines = (line.split() for line in text.splitlines())
        return list(self.closest(lines) if self.says("the closest M points are:") else self.training(lines))

    def closest(self, lines):
        for n, _ in lines:
            points = [list(map(int, next(lines))) for _ in range(int(n))]
            for _ in range(int(next(lines)[0])):
                found = self.neighbours(points, list(map(int, next(lines))), int(next(lines)[0]))
                yield f"the closest {len(found)} points are:"
                yield from (" ".join(map(str, points[row])) for _, row, _ in found)

    def training(self, lines):
        n, _, k, _ = map(int, next(lines))
        k = int(self.finds(r"are the \$(\d+)\$ given points") or k)
        rows = [next(lines) for _ in range(n)]
        outcomes = [row.pop() for row in rows]
        points, queries = self.scaled(*([list(map(float, row)) for row in group] for group in (rows, lines)))
        if not self.says("whose centre is nearest"):
            return [self.predict(points, outcomes, query, k) for query in queries]
        classes = defaultdict(list)
        for point, label in zip(points, outcomes, strict=True):
            classes[label].append(point)
        centres = {label: self.centre(members) for label, members in classes.items()}
        return [min(centres, key=lambda label: self.distance(centres[label], query)) for query in queries]
