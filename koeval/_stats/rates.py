"""Wilson's intervals for rates. The bootstrap is too narrow when few rows, or none, differ."""

import math

import numpy as np

from koeval._stats.resampling import Units
from koeval._util.arrays import Floats

Z = 1.959963984540054


def wilson(flags: Floats, units: Units) -> tuple[float, float]:
    """Wilson's 95% interval, on the effective sample size."""
    return wilson_at(float(flags.mean()), effective_size(flags, units))


def wilson_at(share: float, size: float) -> tuple[float, float]:
    """Wilson's 95% interval of a share of `size` independent rows."""
    centre = share + Z**2 / (2 * size)
    margin = Z * math.sqrt(share * (1 - share) / size + (Z / (2 * size)) ** 2)
    scale = 1 + Z**2 / size
    return (centre - margin) / scale, (centre + margin) / scale


def wilson_of_difference(gaps: Floats, units: Units) -> tuple[float, float]:
    """For paired flags. Newcombe's method joins the intervals of the rows gained and lost."""
    gained, lost = (gaps > 0).astype(float), (gaps < 0).astype(float)
    gain_down, gain_up = np.abs(np.array(wilson(gained, units)) - gained.mean())
    loss_down, loss_up = np.abs(np.array(wilson(lost, units)) - lost.mean())
    one, other = _residuals(gained, units), _residuals(lost, units)
    correlation = float(one @ other / (math.sqrt((one @ one) * (other @ other)) or 1))

    def margin(a: float, b: float) -> float:
        return math.sqrt(max(0, a**2 + b**2 - 2 * correlation * a * b))

    gap = float(gaps.mean())
    return gap - margin(gain_down, loss_up), gap + margin(gain_up, loss_down)


def unanimous(value: float, units: Units, lowest: float, highest: float) -> tuple[float, float]:
    """For a sample whose units all agree. Wilson's bound gives the share that might differ."""
    unseen = wilson(np.zeros(len(units.of_row)), units)[1]
    return value - unseen * max(0, value - lowest), value + unseen * max(0, highest - value)


def _residuals(flags: Floats, units: Units) -> Floats:
    return np.bincount(units.of_row, flags - flags.mean(), units.count).astype(float)


def effective_size(flags: Floats, units: Units) -> float:
    """Between Kish's size (a group's rows always agree) and all rows (they are independent)."""
    from scipy.special import stdtrit

    rows, share = len(flags), float(flags.mean())
    least = rows**2 / float((np.bincount(units.of_row) ** 2).sum())
    if share in (0, 1):
        return least
    variance = float((_residuals(flags, units) ** 2).sum()) / rows**2
    seen = min(rows, share * (1 - share) / variance) if variance else rows
    # With few groups the variance is uncertain, so Student's t reduces the size.
    trust = (Z / float(stdtrit(units.count - 1, 0.975))) ** 2 * (1 - 1 / units.count)
    return min(seen, max(least, seen * trust))
