"""Holm's correction for testing several systems against one baseline."""

import numpy as np

from koeval._arrays import Floats


def holm(p_values: Floats) -> Floats:
    """NaN stays NaN and does not count as a test."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    corrected = np.full(len(p_values), np.nan)
    scaled = p_values[order] * np.arange(len(order), 0, -1)
    corrected[order] = np.minimum(1, np.maximum.accumulate(scaled))
    return corrected
