"""The units of resampling: rows, or groups of rows that share a document."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from koeval._arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Units:
    of_row: Ints
    count: int

    @classmethod
    def named(cls, names: Sequence[str]) -> "Units":
        """Numbered by name, so that neither row order nor system changes a unit's number."""
        numbers = {name: n for n, name in enumerate(sorted(sorted(set(names)), key=len))}
        return cls(np.fromiter(map(numbers.__getitem__, names), np.int64, len(names)), len(numbers))

    def at_most(self, count: int, seed: int) -> "Units":
        """Pooled at random, if there are more than `count`."""
        if self.count <= count:
            return self
        pool = np.random.default_rng(seed).permutation(self.count) % count
        return Units(pool[self.of_row], count)

    def sums(self, statistics: Floats) -> Floats:
        return np.column_stack([np.bincount(self.of_row, c, self.count) for c in statistics.T])
