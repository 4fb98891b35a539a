"""The random draws of a family of hashes, and the order in which buckets are probed."""

from collections.abc import Callable
from functools import cache
from heapq import heappop, heappush
from math import pi, tan
from random import Random

from knn_cli.core.buffer import Buffer
from knn_cli.core.metrics.metric import L1, L2
from knn_cli.search.index import Workload
from knn_cli.search.lsh.hashing import MAX_HASHES, Hasher

MAX_TABLES = 12
MAX_PROBES = 16  # in each table
DIRECTION_STEPS = 256  # directions are rounded to 1/256, so that the C library's last bit cannot matter

# For each norm: a draw from its stable distribution (Gauss's or Cauchy's), and the bucket widths to try, as
# multiples of a typical query's distance to its k-th neighbour.
DISTRIBUTIONS: dict[int, tuple[Callable[[Random], float], tuple[float, ...]]] = {
    L2: (lambda random: random.gauss(0, 1), (1.5, 3, 5, 8, 14, 40)),
    L1: (lambda random: tan(pi * (random.random() - 0.5) * 0.9999), (3, 6, 12, 24, 50, 200)),
}


@cache
def probe_sequence(hash_count: int) -> list[int]:
    """Return up to MAX_PROBES probes, as Hasher takes them, with the likeliest to find a neighbour first.

    A probe's score is the sum of the squared expected distances to the boundaries that it crosses, so the
    order is the same for every query (Lv and others, 2007, section 4.5). The first probe is the query's own
    bucket.
    """
    nearness = [(rank + 1) / (2 * hash_count + 2) for rank in range(hash_count)]
    waiting = [(0.0, 0)]  # a heap of (score, boundaries)
    seen = {0}
    sequence: list[int] = []
    while waiting and len(sequence) < MAX_PROBES:
        score, boundaries = heappop(waiting)
        sequence.append(boundaries)
        for rank, near in enumerate(nearness):
            for side, distance in enumerate((near, 1 - near)):
                extended = boundaries | 1 << 2 * rank + side
                crosses_already = boundaries >> 2 * rank & 3  # a hash can move only one way
                if not crosses_already and extended not in seen:
                    seen.add(extended)
                    heappush(waiting, (score + distance * distance, extended))
    return sequence


class HashFamily:
    """The directions, offsets and multipliers of all the hashes that may be used, drawn from --seed.

    The metric's norm must be L1 or L2.
    """

    def __init__(self, work: Workload) -> None:
        random = Random(work.options.seed)
        lanes = MAX_TABLES * MAX_HASHES
        draw, self.widths = DISTRIBUTIONS[work.metric.norm]
        self.directions = Buffer.of(
            b"f",
            [
                round(draw(random) * DIRECTION_STEPS) / DIRECTION_STEPS
                for _ in range(lanes * work.points.dims)
            ],
        )
        self.offsets = Buffer.of(b"f", [random.random() for _ in range(lanes)])
        # Odd 32-bit integers.
        self.multipliers = Buffer.of(b"i", [int(random.random() * 2**32) - 2**31 | 1 for _ in range(lanes)])

    def hasher(self, width: float, hash_count: int, probes: int = MAX_PROBES) -> Hasher:
        """Return a Hasher with that bucket width, and those numbers of hashes and probes in each table."""
        return Hasher(width, hash_count, self.offsets, self.multipliers, probe_sequence(hash_count)[:probes])
