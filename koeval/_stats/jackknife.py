"""The grouped jackknife, for set metrics, which the bootstrap's duplicate rows would ruin."""

import math

import numpy as np

from koeval._arrays import Floats

GROUPS = 20


def interval(value: float, left_out: Floats) -> tuple[float, float]:
    """95%, from the values with each group left out."""
    from scipy.special import stdtrit

    if len(left_out) < 2:
        return math.nan, math.nan
    margin = float(stdtrit(len(left_out) - 1, 0.975)) * _standard_error(left_out)
    return value - margin, value + margin


def rate_interval(value: float, left_out: Floats) -> tuple[float, float]:
    """On the arcsine scale: near 0 or 1 a rate spreads less, and mostly away from that end."""
    low, high = interval(value, left_out)
    if not 0 < value < 1:
        return low, high
    margin = (high - value) / (2 * math.sqrt(value * (1 - value)))
    angles = np.clip(math.asin(math.sqrt(value)) + np.array([-margin, margin]), 0, math.pi / 2)
    low, high = np.sin(angles) ** 2
    return float(min(low, value)), float(max(high, value))


def p_value(difference: float, left_out: Floats) -> float:
    """Two-sided, from the differences with each group left out."""
    from scipy.special import stdtr

    if abs(difference) < 1e-12:
        return 1.0
    if len(left_out) < 2 or math.isnan(error := _standard_error(left_out)):
        return math.nan
    p = 2 * float(stdtr(len(left_out) - 1, -abs(difference) / error)) if error else 0.0
    return max(p, 2.0 ** (1 - len(left_out)))  # all groups agreeing can show no more than this


def means_without_runs(values: Floats, groups: int) -> Floats:
    """For a mean over windows of text: leaving out rows would shift them all, which adds noise."""
    runs = np.array_split(values, groups) if groups > 1 else []
    return np.array([(values.sum() - run.sum()) / (len(values) - len(run)) for run in runs])


def _standard_error(left_out: Floats) -> float:
    return math.sqrt((len(left_out) - 1) * np.var(left_out))
