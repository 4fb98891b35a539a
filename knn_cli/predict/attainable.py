"""Every answer that some valid way of breaking ties could give."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from math import fsum

# Weighted tallies this close count as a tie: another program would round its sums differently.
TALLY_ROUNDING = 1e-9


def possible_classes(weights: list[float], sure: list[int], tied: list[int]) -> set[int]:
    """`weights` has one entry for each seat. The `sure` classes take the first; any of `tied` the rest."""
    tallies: dict[int, float] = {}
    for voted, weight in zip(sure, weights, strict=False):
        tallies[voted] = tallies.get(voted, 0) + weight
    seats, weight, offered = len(weights) - len(sure), weights[-1], Counter(tied)
    strongest = max(tallies.values(), default=0)

    def seats_held_under(ceiling: float) -> int:
        """How many tied votes can be seated with no class rising above `ceiling`."""
        if not weight:
            return len(tied)
        return sum(
            int(min(count, (ceiling - tallies.get(voted, 0)) / weight)) for voted, count in offered.items()
        )

    # A class does best by seating all its own tied votes; the others must then fit beneath it.
    ceilings = {
        voted: (tallies.get(voted, 0) + min(offered[voted], seats) * weight) * (1 + TALLY_ROUNDING)
        for voted in {*sure, *tied}
    }
    winning = {
        ceiling
        for ceiling in set(ceilings.values())
        if ceiling >= strongest and seats_held_under(ceiling) >= seats
    }
    return {voted for voted, ceiling in ceilings.items() if ceiling in winning}


def possible_means(weights: list[float], sure: Sequence[float], tied: Sequence[float]) -> tuple[float, float]:
    """The lowest and the highest mean; the arguments are as for `possible_classes`."""

    def mean(others: list[float]) -> float:
        return fsum(
            weight * target for weight, target in zip(weights, [*sure, *others], strict=False)
        ) / fsum(weights)

    return mean(sorted(tied)), mean(sorted(tied, reverse=True))
