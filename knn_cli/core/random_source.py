"""Random numbers that are the same on every machine and NumPy version.

NumPy promises that only of its raw bit streams, so the rest is built from them with exact operations.
"""

import numpy as np

from knn_cli.core.arrays import Array


class RandomSource:
    """A stream of random numbers that depends on its seed alone."""

    def __init__(self, seed: int) -> None:
        self.bits = np.random.PCG64(seed)

    def uniform(self, *shape: int) -> Array:
        """Return an array of that shape, of floats that are uniform in [0, 1)."""
        return (self.bits.random_raw(shape) >> np.uint64(11)) * 2.0**-53

    def below(self, limit: int, *shape: int) -> Array:
        """Return an array of that shape, of integers that are uniform from 0 to limit - 1."""
        return (self.uniform(*shape) * limit).astype(np.int64)

    def between(self, low: int, high: int) -> int:
        """Return one integer that is uniform from `low` to `high`, both included."""
        return low + int(self.below(high - low + 1, 1)[0])

    def bell(self, *shape: int) -> Array:
        """Return an array of that shape, of floats that are close to standard normal.

        Each is the scaled sum of four uniform numbers, so its magnitude is always below 3.5.
        """
        bits = self.bits.random_raw(shape)
        total = sum((bits >> np.uint64(shift)) & np.uint64(0xFFFF) for shift in (0, 16, 32, 48))
        return np.asarray((total - 131070.0) / 37837.0)  # the sum's mean and standard deviation
