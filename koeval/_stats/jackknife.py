"""The grouped jackknife. Set metrics need it, as the bootstrap's repeated rows distort them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from koeval._stats.resampling import Units
from koeval._util.arrays import Bools, Floats, Ints

GROUPS = 20


@dataclass(frozen=True, eq=False)
class LeftOut:
    """A score with each group left out."""

    values: Floats
    sizes: Ints  # how many units each group has
    interactions: Floats  # for some pairs of groups: the effect of both, less that of each alone

    def __sub__(self, other: "LeftOut") -> "LeftOut":
        gaps = self.interactions - other.interactions
        return LeftOut(self.values - other.values, self.sizes, gaps)

    @property
    def freedom(self) -> int:
        return len(self.values) - len(set(self.sizes.tolist()))

    @property
    def standard_error(self) -> float:
        groups = len(self.values)
        # Diversity depends on the number of rows, which is not sampling error. So each group is
        # compared only with groups of the same size.
        alike = (self.values[self.sizes == size] for size in np.unique(self.sizes))
        squares = sum(len(each) * float(each.var()) for each in alike)
        variance = (groups - 1) ** 2 / groups * squares / self.freedom
        if not len(self.interactions):
            return math.sqrt(variance)
        # The jackknife counts the variance of interactions twice (Efron and Stein). A few pairs
        # estimate that excess only roughly, so half of it is removed.
        times = (groups - 1) ** 2 * (groups - 2) / groups - groups * (groups - 1) / 2
        excess = times * float(self.interactions.var(ddof=1))
        return math.sqrt(variance - min(excess, variance) / 2)


def of_rows(
    score: Callable[[Bools], float], value: float, units: Units, seed: int, *, interact: bool
) -> LeftOut:
    """`score` takes a mask of rows. Rows `interact` if one's effect depends on the others."""
    groups = units.at_most(GROUPS, seed)
    values = np.array([score(groups.of_row != group) for group in range(groups.count)])
    pairs = range(GROUPS // 2) if interact and groups.count == GROUPS else ()
    interactions = [
        score(groups.of_row // 2 != n) - values[2 * n : 2 * n + 2].sum() + value for n in pairs
    ]
    sizes = np.bincount(np.arange(units.count) % groups.count)
    return LeftOut(values, sizes, np.array(interactions))


def of_windows(values: Floats, groups: int) -> LeftOut:
    """For a mean over windows of text. Leaving out rows would shift every later window."""
    runs = np.array_split(values, groups) if groups > 1 else []
    means = [(values.sum() - run.sum()) / (len(values) - len(run)) for run in runs]
    return LeftOut(np.array(means), np.ones(len(means), dtype=int), np.zeros(0))


def interval(value: float, left_out: LeftOut) -> tuple[float, float]:
    margin = _margin(left_out)
    return value - margin, value + margin


def rate_interval(value: float, left_out: LeftOut, unseen: float = 0) -> tuple[float, float]:
    """A 95% interval on the arcsine scale, because a rate near 0 or 1 has a skewed distribution.

    `unseen` is a further standard error upward, from rare rows that a sample may not show.
    """
    margins = np.array([-_margin(left_out), _margin(left_out, unseen)])
    if not 0 < value < 1:
        return interval(value, left_out)
    angles = math.asin(math.sqrt(value)) + margins / (2 * math.sqrt(value * (1 - value)))
    low, high = np.sin(np.clip(angles, 0, math.pi / 2)) ** 2
    return float(low), float(high)


def p_value(difference: float, left_out: LeftOut) -> float:
    """Two-sided, from the differences with each group left out."""
    from scipy.special import stdtr

    if abs(difference) < 1e-12:
        return 1.0
    if left_out.freedom < 1 or math.isnan(error := left_out.standard_error):
        return math.nan
    p = 2 * float(stdtr(left_out.freedom, -abs(difference) / error)) if error else 0.0
    return max(p, 2.0 ** (1 - len(left_out.values)))  # the sign test's smallest p-value


def _margin(left_out: LeftOut, further_error: float = 0) -> float:
    from scipy.special import stdtrit

    if left_out.freedom < 1:
        return math.nan
    error = math.hypot(left_out.standard_error, further_error)
    return float(stdtrit(left_out.freedom, 0.975)) * error
