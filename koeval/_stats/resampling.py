"""The bootstrap, the paired randomization test and Holm's correction."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from koeval._util.arrays import Floats, Ints


def ranks_of(names: Sequence[str]) -> Ints:
    """Each name's rank in sorted order. Shorter names come first, so 9 is before 10."""
    numbers = {name: n for n, name in enumerate(sorted(sorted(dict.fromkeys(names)), key=len))}
    return np.fromiter(map(numbers.__getitem__, names), np.int64, len(names))


@dataclass(frozen=True, eq=False)
class Units:
    """What is resampled as one: a group of rows, or a single row."""

    of_row: Ints
    count: int

    @classmethod
    def numbered(cls, ranks: Ints) -> "Units":
        found, of_row = np.unique(ranks, return_inverse=True)
        return cls(of_row, len(found))

    def at_most(self, count: int, seed: int) -> "Units":
        """Merges units at random if there are more than `count`."""
        if self.count <= count:
            return self
        pool = np.random.default_rng(seed).permutation(self.count) % count
        return Units(pool[self.of_row], count)

    def sums(self, statistics: Floats) -> Floats:
        return np.column_stack([np.bincount(self.of_row, c, self.count) for c in statistics.T])


MAX_UNITS = 20_000  # more are pooled at random, which leaves the variance of a sum as it is
_WEIGHTS_AT_ONCE = 1 << 20
_TIE = 1e-12


def bootstrap_weights(units: int, resamples: int, seed: int) -> Iterator[Floats]:
    """Yields how often each resample draws each unit, in blocks of resamples."""
    random = np.random.default_rng(seed)
    for size in _slabs(units, resamples):
        draws = random.integers(units, size=(size, units)) + units * np.arange(size)[:, None]
        yield np.bincount(draws.ravel(), minlength=draws.size).reshape(size, units).astype(float)


def bootstrap_totals(sums: Floats, resamples: int, seed: int) -> Floats:
    """One seed draws the same units for every system, which pairs their resamples."""
    return np.vstack([weights @ sums for weights in bootstrap_weights(len(sums), resamples, seed)])


def percentile_interval(values: Floats, units: int) -> tuple[float, float]:
    """A 95% percentile interval, widened by Student's t, as it is too narrow with few units."""
    from scipy.special import ndtr, stdtrit

    values = values[np.isfinite(values)]
    if units < 2 or not len(values):
        return math.nan, math.nan
    units = min(units, MAX_UNITS)
    tail = ndtr(math.sqrt(units / (units - 1)) * stdtrit(units - 1, 0.025))
    low, high = np.quantile(values, [tail, 1 - tail])
    return float(low), float(high)


def swap_totals(sums: Floats, resamples: int, seed: int) -> Floats:
    """The totals of a random half of the units. One seed picks the same units for every system."""
    random = np.random.default_rng(seed)
    units = len(sums)
    return np.vstack(
        [(random.random((size, units)) < 0.5) @ sums for size in _slabs(units, resamples)]
    )


def p_value(real: float, swapped: Floats) -> float:
    """Two-sided. A swap that ties with the real difference counts against it."""
    if math.isnan(real):
        return math.nan
    smaller = np.count_nonzero(np.abs(swapped) < abs(real) - _TIE * max(1, abs(real)))
    return float(1 - smaller / (len(swapped) + 1))


def tail_p_value(real: float, swapped: Floats) -> float:
    """As `p_value`, but uses a normal approximation if no swap is as extreme as the real gap.

    A correction for many pairs needs p-values below 1 / resamples, which draws cannot give.
    """
    drawn = p_value(real, swapped)
    spread = math.sqrt(2 * float(np.mean(swapped**2)))
    if not (drawn < 1.5 / (len(swapped) + 1) and spread > 0):
        return drawn
    return min(drawn, math.erfc(abs(real) / spread))


def _slabs(units: int, resamples: int) -> list[int]:
    size = max(1, _WEIGHTS_AT_ONCE // units)
    return [min(size, resamples - done) for done in range(0, resamples, size)]


def holm(p_values: Floats) -> Floats:
    """NaN stays NaN and does not count as a test."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    corrected = np.full(len(p_values), np.nan)
    scaled = p_values[order] * np.arange(len(order), 0, -1)
    corrected[order] = np.minimum(1, np.maximum.accumulate(scaled))
    return corrected
