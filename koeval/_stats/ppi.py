"""Prediction-powered inference: the mean of all rows' labels, from a few labels and a predictor.

The estimate is that of PPI++ (Angelopoulos, Duchi and Zrnic, 2023). Its usual normal interval is
too narrow for rare faults, so values from 0 to 1 get Wilson's interval at the effective number of
labels. benchmarks/labels.py measures the coverage.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from koeval._stats import rates
from koeval._stats.resampling import Units
from koeval._util.arrays import Bools, Floats

FEWEST_LABELS = 10  # units with a label; fewer give no interval and no test

_NONE = math.nan, math.nan


@dataclass(frozen=True, eq=False)
class Estimate:
    """Errors are kept unit by unit, so that those of two systems can be paired."""

    value: float
    errors: Floats  # each unit's share of the estimate's error
    plain_errors: Floats  # the same for the mean of the labels alone
    weight: float  # of the predictor, from 0 to 1: the paper's lambda
    labels: Floats
    labelled: Units  # the units of `labels`
    units: int  # with or without a label
    unseen: float  # how far one more unusual label would move the estimate

    @property
    def has_enough_labels(self) -> bool:
        return self.labelled.count >= FEWEST_LABELS

    @property
    def is_rate(self) -> bool:
        return are_flags(self.labels)

    @property
    def variance(self) -> float:
        # A sample may hold none of a predictor's rare mistakes, so one more is assumed.
        mistake = self.weight * self.unseen if self.is_rate else 0
        return float(self.errors @ self.errors) + mistake**2

    @property
    def gain(self) -> float:
        """How many labels alone each of these labels is worth."""
        plain = float(self.plain_errors @ self.plain_errors)
        if not plain or not self.variance:
            return 1
        return min(plain / self.variance, self.units / self.labelled.count)

    def interval(self) -> tuple[float, float]:
        if not self.has_enough_labels:
            return _NONE
        count, value = self.labelled.count, self.value
        margin = _critical(count) * _standard_error(self.variance + self.unseen**2, count)
        if self.is_rate:
            size = rates.effective_size(self.labels, self.labelled) * self.gain
        elif self.unseen and 0 < value < 1:
            size = value * (1 - value) * (rates.Z / margin) ** 2  # as many flags give this margin
        else:
            return (value - margin, value + margin) if margin else _NONE
        low, high = rates.wilson_at(value, size)
        return max(0, min(low, value)), min(1, max(high, value))


class Difference(NamedTuple):
    value: float
    low: float = math.nan
    high: float = math.nan
    p_value: float = math.nan


def are_flags(values: Floats) -> bool:
    return bool(np.isin(values, (0, 1)).all())


def estimate(labels: Floats, predictor: Floats, units: Units) -> Estimate:
    """`labels` is NaN where a row has none. To compare two estimates, number their units alike."""
    known = ~np.isnan(labels)
    truth, seen, unseen = labels[known], predictor[known], predictor[~known]
    weight = 0.0
    if len(unseen) and np.ptp(predictor):
        covariance = np.mean((truth - truth.mean()) * (seen - seen.mean()))
        best = covariance / ((1 + len(seen) / len(unseen)) * predictor.var(ddof=1))
        weight = float(np.clip(best, 0, 1))
    residuals = truth - weight * seen
    value, errors = float(residuals.mean()), _errors(residuals, known, units)
    if weight:
        value += weight * float(unseen.mean())
        errors += weight * _errors(unseen, ~known, units)
    return Estimate(
        value=min(1.0, max(0.0, value)) if are_flags(truth) else value,
        errors=errors,
        plain_errors=_errors(truth, known, units),
        weight=weight,
        labels=truth,
        labelled=Units.numbered(units.of_row[known]),
        units=len(np.unique(units.of_row)),
        unseen=_unusual_label(truth, predictor) / len(truth),
    )


def difference(one: Estimate, other: Estimate) -> Difference:
    """A t-test, which is paired wherever the two share units."""
    from scipy.special import stdtr

    gap = one.value - other.value
    if not (one.has_enough_labels and other.has_enough_labels):
        return Difference(gap)
    count = min(one.labelled.count, other.labelled.count)
    if not (error := _standard_error(_variance_of_gap(one, other), count)):
        return Difference(gap, p_value=math.nan if gap else 1.0)
    margin = _critical(count) * error
    return Difference(
        gap, gap - margin, gap + margin, 2 * float(stdtr(count - 2, -abs(gap) / error))
    )


def labels_to_settle(one: Estimate, other: Estimate, level: float) -> float:
    """How many more labels each system needs for a gap of this size to have p < `level`.

    It is NaN if labels on all rows would not do. The variance falls in line with 1 / labels,
    from what it is now to that of a plain mean of all rows.
    """
    fewer = min(one, other, key=lambda each: each.labelled.count)
    count, total = fewer.labelled.count, fewer.units
    wanted = ((one.value - other.value) / _critical(count, level)) ** 2
    now = _standard_error(_variance_of_gap(one, other), count) ** 2
    at_best = float(np.sum((one.plain_errors - other.plain_errors) ** 2)) * count / total
    if count == total or wanted <= at_best:
        return math.nan
    needed = 1 / np.interp(wanted, [at_best, max(now, at_best)], [1 / total, 1 / count])
    return max(1, math.ceil((needed - count) * len(fewer.labels) / count))


def chance_of_draw(values: Floats, known: Bools, units: Units) -> float:
    """The p-value that the labelled rows are a random draw, by how many are above the mean."""
    from scipy.stats import hypergeom

    units = Units.numbered(units.of_row)
    sums, drawn, sizes = units.sums(np.column_stack([values, known, np.ones(len(known))])).T
    if ((drawn == 0) | (drawn == sizes)).all():  # whole groups were drawn
        values, known = sums / sizes, drawn > 0
    is_high = values > values.mean()
    draw, seen = hypergeom(len(values), is_high.sum(), known.sum()), is_high[known].sum()
    return min(1.0, 2 * float(min(draw.cdf(seen), draw.sf(seen - 1))))


def _unusual_label(labels: Floats, predictor: Floats) -> float:
    """How far off a label that the sample lacks may lie. It is 0 on a scale with no bounds.

    Values from 0 to 1 often crowd at one end, and a sample may then miss the few that do not.
    """
    if are_flags(labels):
        return 1
    values = np.concatenate([labels, predictor])
    return float(np.ptp(values)) / 2 if 0 <= values.min() <= values.max() <= 1 else 0


def _errors(values: Floats, rows: Bools, units: Units) -> Floats:
    """Each unit's share of the error in the mean of `values`, which belong to `rows`."""
    shares = (values - values.mean()) / len(values)
    return np.bincount(units.of_row[rows], shares, units.count).astype(float)


def _variance_of_gap(one: Estimate, other: Estimate) -> float:
    # Two systems may differ in few of the labelled rows, so one more is assumed.
    return float(np.sum((one.errors - other.errors) ** 2)) + max(one.unseen, other.unseen) ** 2


def _standard_error(variance: float, labelled: int) -> float:
    """The mean and the weight were fitted to the labels, which costs two degrees of freedom."""
    return math.sqrt(variance * labelled / (labelled - 2))


def _critical(labelled: int, level: float = 0.05) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(labelled - 2, 1 - level / 2))
