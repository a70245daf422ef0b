"""The units of resampling: rows, or groups of rows that share a document."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from koeval._arrays import Floats, Ints


def ranks_of(names: Sequence[str]) -> Ints:
    """Numbers that row order cannot change. Shorter names come first, so 9 is before 10."""
    numbers = {name: n for n, name in enumerate(sorted(sorted(dict.fromkeys(names)), key=len))}
    return np.fromiter(map(numbers.__getitem__, names), np.int64, len(names))


@dataclass(frozen=True, eq=False)
class Units:
    of_row: Ints
    count: int

    @classmethod
    def numbered(cls, ranks: Ints) -> "Units":
        found, of_row = np.unique(ranks, return_inverse=True)
        return cls(of_row, len(found))

    def at_most(self, count: int, seed: int) -> "Units":
        """Pooled at random, if there are more than `count`."""
        if self.count <= count:
            return self
        pool = np.random.default_rng(seed).permutation(self.count) % count
        return Units(pool[self.of_row], count)

    def sums(self, statistics: Floats) -> Floats:
        return np.column_stack([np.bincount(self.of_row, c, self.count) for c in statistics.T])
