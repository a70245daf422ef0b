"""Names for the kinds of array that pass between the layers, and a division that stays quiet."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Bools = NDArray[np.bool_]


def divide(top: ArrayLike, bottom: ArrayLike, undefined: float = np.nan) -> Floats:
    """`top / bottom`, and `undefined` where `bottom` is 0."""
    top, bottom = np.asarray(top, dtype=float), np.asarray(bottom, dtype=float)
    result = np.full(np.broadcast_shapes(top.shape, bottom.shape), float(undefined))
    np.divide(top, bottom, out=result, where=bottom != 0)
    return result


def f_measure(precision: Floats, recall: Floats, beta: float = 1) -> Floats:
    return divide((1 + beta**2) * precision * recall, beta**2 * precision + recall, 0)
