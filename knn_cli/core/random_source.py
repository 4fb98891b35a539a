"""Random numbers that are the same on every machine and NumPy version.

NumPy promises that only of its raw bit streams, so the rest is built from them with exact operations.
"""

import numpy as np

from knn_cli.core.arrays import Array


class RandomSource:
    def __init__(self, seed: int) -> None:
        self.bits = np.random.PCG64(seed)

    def uniform(self, *shape: int) -> Array:
        """In [0, 1)."""
        return (self.bits.random_raw(shape) >> np.uint64(11)) * 2.0**-53

    def below(self, limit: int, *shape: int) -> Array:
        return (self.uniform(*shape) * limit).astype(np.int64)

    def between(self, least: int, most: int) -> int:
        return least + int(self.below(most - least + 1, 1)[0])

    def bell(self, *shape: int) -> Array:
        """Close to standard normal, and always within 3.5: the sum of four uniform numbers."""
        bits = self.bits.random_raw(shape)
        total = sum((bits >> np.uint64(shift)) & np.uint64(0xFFFF) for shift in (0, 16, 32, 48))
        return np.asarray((total - 131070.0) / 37837.0)
