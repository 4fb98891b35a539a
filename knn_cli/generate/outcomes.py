"""Draws the labels and the targets of random tests."""

import numpy as np

from knn_cli.core.arrays import Array, to_points
from knn_cli.core.random_source import RandomSource
from knn_cli.formats.write.input_rows import rows_text

# These share initials, long prefixes and all but their letter case, so that only whole words tell them apart.
WORDS = (
    *(b"cat", b"Cat", b"catfish", b"caterpillar", b"cow", b"c"),
    *(b"Iris-versicolor", b"Iris-virginica", b"Iris-setosa", b"great_spotted_kiwi", b"great_spotted_cuckoo"),
)
MAX_TARGET, TARGET_STEPS = 100, 1000  # a target's magnitude, and how many values lie between two integers


def label_names(random: RandomSource, kind: str, count: int) -> list[bytes]:
    """Return that many different labels of a kind in LABEL_KINDS, ascending. There are only nine digits."""
    if kind == "digits":
        return [b"%d" % digit for digit in range(1, count + 1)]
    if kind == "integers":
        return [b"%d" % integer for integer in sorted(_integers(random, count))]
    numbered = [b"class_%d" % number for number in range(count - len(WORDS))]
    chosen = np.argsort(random.uniform(len(WORDS)), kind="stable")[:count]
    return sorted([WORDS[index] for index in chosen] + numbered)


def targets(random: RandomSource, count: int) -> Array:
    """Return that many decimals of either sign."""
    steps = MAX_TARGET * TARGET_STEPS
    return np.asarray((random.below(2 * steps + 1, count) - steps) / TARGET_STEPS)


def labelled_rows_text(points: Array, classes: Array, names: list[bytes]) -> bytes:
    """Return a line for each point, which ends in the name of its class."""
    lines = rows_text(to_points(points)).splitlines()
    return b"".join(
        [b"%s %s\n" % (line, names[index]) for line, index in zip(lines, classes.tolist(), strict=True)]
    )


def _integers(random: RandomSource, count: int) -> list[int]:
    """Return different integers of up to nine digits, of which two are negative or fit no small array.

    The others come in pairs that differ by one, which single precision confuses when they are long.
    """
    found = dict.fromkeys([random.between(10**8, 10**9 - 1), -random.between(1, 99)])
    while len(found) < count:
        magnitude = random.between(0, 10 ** random.between(1, 9) - 2)
        sign = 1 if random.between(0, 2) else -1
        found |= dict.fromkeys([sign * magnitude, sign * (magnitude + 1)])
    return list(found)[:count]
