"""Finds or makes a statement's sample: short enough to follow, and one in which the rules matter."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain
from typing import NamedTuple

from knn_cli.core.errors import KnnError, UsageError
from knn_cli.core.pool import Pool
from knn_cli.core.random_source import RandomSource
from knn_cli.formats.hdu import HEADING_START
from knn_cli.formats.registry import HDU
from knn_cli.generate.assignment import without_options
from knn_cli.generate.sizes import MAX_TRAINING_SIZES
from knn_cli.judge.check.validator import validate_input
from knn_cli.judge.package.markup import number
from knn_cli.judge.package.task import Task, problems_in
from knn_cli.solve.problems import solver_for
from knn_cli.solve.settings import Settings
from knn_cli.solve.streaming import answer_text

POINTS, DIMENSIONS, NEIGHBOURS, QUERIES = 6, 2, 3, 3  # of a made sample, where the limits allow them
MAX_POINTS = MAX_TRAINING_SIZES.k + 2  # a large -k needs more points than neighbours
MAX_LINES, MAX_LINE_BYTES = 20, 30  # of an input that can be followed by hand
LONG_NUMBER = re.compile(rb"[0-9]\.?[0-9]\.?[0-9]\.?[0-9]")
STEPS, ATTEMPTS = 4, 150  # how many spacings of the grid are tried, and how many inputs on each
LABELS = {"digits": ["1", "2", "3"], "integers": ["7", "-4", "25"]}
WORDS = ["cat", "dog", "fox"]
UNSHOWN_OPTIONS = {"regress", "none", "ties"}  # leaving one out shows nothing: legal tests have no ties


class Merit(NamedTuple):
    """How well an input serves as a sample. The earlier fields count for more."""

    has_neighbours: bool  # whether the first query, which the statement explains, has any
    is_varied: bool  # whether the answers are not all alike
    is_selective: bool  # whether some point is no neighbour of the first query
    rules_shown: float  # the share of the rules in force that change an answer
    is_clear: bool  # whether the distances of the first query's neighbours differ, and none is 0

    @property
    def is_perfect(self) -> bool:
        """Whether no input could be better."""
        return min(self) == 1


def sample_input(task: Task, inputs: list[bytes], pool: Pool) -> bytes:
    """Return one of the legal inputs if it makes a good sample, or else a new one within the limits."""
    settings = task.assignment.settings
    others = list(_other_rules(task))
    merits: dict[bytes, Merit] = {}
    for text in chain(filter(_is_short, inputs), _random_inputs(task)):
        try:
            validate_input(text, settings, pool)
            merits[text] = _merit(text, settings, others, pool)
        except KnnError:  # it has a tie, or a point that the metric cannot measure
            continue
        if merits[text].is_perfect:
            break
    return max(merits, key=merits.__getitem__) if merits else min(inputs, key=len)


def sample_note(text: bytes, settings: Settings, pool: Pool) -> str:
    """Return a sentence that says what is nearest to the sample's first query, or nothing if that is long."""
    found = next(iter(_neighbours(text, settings, pool)), [])
    if not 0 < len(found) <= MAX_LINES:
        return ""
    if settings.centroid:
        places = f"the nearest centre is at distance ${_rounded(found[0][0])}$"
    else:
        points = (f"point ${row + 1}$ at distance ${_rounded(distance)}$" for distance, row in found)
        places = f"counting the given points from $1$, the nearest is {', then '.join(points)}"
    return f"For the first query in the sample, {places} (to four significant digits)."


def _rounded(distance: float) -> str:
    return number(Decimal(f"{distance:.4g}"))


def _is_short(text: bytes) -> bool:
    lines = text.split(b"\n", MAX_LINES)
    is_narrow = max(map(len, lines)) <= MAX_LINE_BYTES
    return is_narrow and not lines[-1] and text.isascii() and not LONG_NUMBER.search(text)


def _neighbours(text: bytes, settings: Settings, pool: Pool) -> list[list[tuple[float, int]]]:
    """Return the distance and the row of each neighbour, for each query of the input's first problem."""
    problem = problems_in(text, settings, pool)[0]
    queries = range(problem.queries.points.count)
    if not queries:
        return []
    found = solver_for(problem, settings, pool).solve(queries).neighbours
    return [[(found.metric.distance_of(reduced), row) for reduced, row in found.of(each)] for each in queries]


def _merit(text: bytes, settings: Settings, others: list[Settings], pool: Pool) -> Merit:
    answer, neighbours = answer_text(text, settings, pool), _neighbours(text, settings, pool)
    distances = [distance for distance, _ in next(iter(neighbours), [])]
    answers = answer.split(HEADING_START)[1:] if answer.startswith(HEADING_START) else answer.split()
    shown = [answer_text(text, other, pool) != answer for other in others]
    shown.append(len(distances) > 1 or settings.centroid or settings.k == 1)
    if settings.radius is not None:
        shown.append(not all(neighbours))
    return Merit(
        has_neighbours=bool(distances),
        is_varied=len(set(answers)) > 1,
        is_selective=len(distances) < int(text.split()[0]),
        rules_shown=sum(shown) / len(shown),
        is_clear=len({0, *distances}) > len(distances),
    )


def _other_rules(task: Task) -> Iterator[Settings]:
    """Yield settings that each overlook one rule, as a hasty reader of the statement might."""
    given = task.assignment.settings.given
    for name in [name for name in given if name not in UNSHOWN_OPTIONS]:
        for dependent in [name, *given]:  # such as --sigma, which cannot stay without its --weights
            try:
                yield without_options(task.assignment.settings, name, dependent)
                break
            except UsageError:
                continue
    if task.assignment.command == "classify" and "centroid" not in given and given.get("k") != 1:
        yield Settings(**given | {"k": 1})


def _random_inputs(task: Task) -> Iterator[bytes]:
    """Yield inputs within the task's limits, whose coordinates are one digit times a power of ten."""
    (_, settings, _, largest), extent, _ = task
    random = RandomSource(0)  # so that the same tests give the same package
    wanted = settings.k or NEIGHBOURS
    n, d = min(max(POINTS, wanted + 2), MAX_POINTS, largest.n), min(DIMENSIONS, largest.d)
    k, m = min(wanted, largest.k, n), min(QUERIES, largest.m)
    for step in _steps(task):
        digits = min(9, int(extent.coordinate / step)) + 1
        for _ in range(ATTEMPTS):
            rows = random.below(digits, n + m, d).tolist()
            points = [" ".join(f"{(digit * step).normalize():f}" for digit in row) for row in rows]
            if task.assignment.input_format is HDU:
                queries = (f"{point}\n{max(k - at, 1)}" for at, point in enumerate(points[n:]))
                lines = [f"{n} {d}", *points[:n], str(m), *queries]
            else:
                given = (f"{point} {_random_outcome(task, random)}" for point in points[:n])
                lines = [f"{n} {d} {k} {m}", *given, *points[n:]]
            yield "".join(f"{line}\n" for line in lines).encode()


def _steps(task: Task) -> list[Decimal]:
    """Return the spacings that the limits allow, first those at which the rules' own distances matter."""
    settings, extent = task.assignment.settings, task.extent
    reach = settings.radius or settings.sigma
    is_in_input_units = settings.scale == "none" and settings.build_metric().is_p_norm
    best = Decimal(reach / 2).adjusted() if reach and is_in_input_units else 0
    powers = range(-extent.decimal_places, Decimal(extent.coordinate).adjusted() + 1)
    return [Decimal(10) ** power for power in sorted(powers, key=lambda power: abs(power - best))[:STEPS]]


def _random_outcome(task: Task, random: RandomSource) -> str:
    if task.assignment.settings.regress:
        bound = min(9, task.extent.target)
        whole = random.between(-bound, bound)
        # A half shows that targets are not all integers.
        return f"{whole}.5" if task.extent.decimal_places and whole % 2 and abs(whole) < bound else str(whole)
    labels = LABELS.get(task.assignment.labels or "", WORDS)
    return labels[random.between(0, len(labels) - 1)]
