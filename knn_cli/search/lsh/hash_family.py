"""The random draws of a family of hashes, and the order in which buckets are probed."""

from collections.abc import Callable
from functools import cache
from heapq import heappop, heappush
from math import pi, tan
from random import Random

from knn_cli.core.buffer import Buffer
from knn_cli.core.metrics.metric import L1, L2
from knn_cli.search.index import Workload
from knn_cli.search.lsh.hashing import MOST_HASHES, Hasher

MOST_TABLES = 12
MOST_PROBES = 16  # in each table
DIRECTION_STEPS = 256  # directions are rounded, so that the C library's last bit cannot matter

# For each fold: its stable distribution, and the bucket widths to try, in neighbour distances.
STABLE: dict[int, tuple[Callable[[Random], float], tuple[float, ...]]] = {
    L2: (lambda random: random.gauss(0, 1), (1.5, 3, 5, 8, 14, 40)),
    L1: (lambda random: tan(pi * (random.random() - 0.5) * 0.9999), (3, 6, 12, 24, 50, 200)),
}


@cache
def probe_sequence(hash_count: int) -> list[int]:
    """Sets of boundaries to cross, likeliest first, by their expected squared distances (Lv, section 4.5)."""
    nearness = [(rank + 1) / (2 * hash_count + 2) for rank in range(hash_count)]
    waiting, seen, sequence = [(0.0, 0)], {0}, list[int]()
    while waiting and len(sequence) < MOST_PROBES:
        score, boundaries = heappop(waiting)
        sequence.append(boundaries)
        for rank, near in enumerate(nearness):
            for side, gap in enumerate((near, 1 - near)):
                larger = boundaries | 1 << 2 * rank + side
                if not boundaries >> 2 * rank & 3 and larger not in seen:
                    seen.add(larger)
                    heappush(waiting, (score + gap * gap, larger))
    return sequence


class HashFamily:
    def __init__(self, work: Workload) -> None:
        random, lanes = Random(work.options.seed), MOST_TABLES * MOST_HASHES
        draw, self.widths = STABLE[work.metric.norm]
        self.directions = Buffer.of(
            b"f",
            [
                round(draw(random) * DIRECTION_STEPS) / DIRECTION_STEPS
                for _ in range(lanes * work.points.dims)
            ],
        )
        self.offsets = Buffer.of(b"f", [random.random() for _ in range(lanes)])
        self.multipliers = Buffer.of(b"i", [int(random.random() * 2**32) - 2**31 | 1 for _ in range(lanes)])

    def hasher(self, width: float, hash_count: int, probes: int = MOST_PROBES) -> Hasher:
        return Hasher(width, hash_count, self.offsets, self.multipliers, probe_sequence(hash_count)[:probes])
