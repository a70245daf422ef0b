"""Correlations, with their intervals."""

import math

import numpy as np

from koeval._stats.rates import Z
from koeval._stats.resampling import MAX_UNITS, Units, bootstrap_weights, percentile_interval
from koeval._util.arrays import Floats

METHODS = ("pearson", "spearman", "kendall")


def correlations(x: Floats, y: Floats) -> list[float]:
    """Pearson's r, Spearman's rho and Kendall's tau-b; NaN if either side is constant."""
    from scipy.stats import kendalltau, rankdata

    if len(x) < 2 or x.min() == x.max() or y.min() == y.max():
        return [math.nan] * len(METHODS)
    pearson, spearman = np.corrcoef(x, y)[0, 1], np.corrcoef(rankdata(x), rankdata(y))[0, 1]
    return [float(pearson), float(spearman), float(kendalltau(x, y).statistic)]


def intervals(
    x: Floats, y: Floats, units: Units, resamples: int, seed: int
) -> list[tuple[float, float]]:
    units = units.at_most(MAX_UNITS, seed)
    order = np.lexsort((y, x))  # resamples then come sorted, which makes ranking them quick
    found = []
    for slab in bootstrap_weights(units.count, resamples, seed):
        for weights in slab.astype(int):
            rows = np.repeat(order, weights[units.of_row[order]])
            found.append(correlations(x[rows], y[rows]))
    return [percentile_interval(values, units.count) for values in np.array(found).T]


def fisher_interval(r: float, size: int) -> tuple[float, float]:
    """The 95% interval of Pearson's r on `size` independent pairs."""
    if abs(r) > 1 - 1e-12:
        return r, r
    centre, margin = math.atanh(r), Z / math.sqrt(size - 3)
    return math.tanh(centre - margin), math.tanh(centre + margin)
