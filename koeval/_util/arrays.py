"""NumPy's array types, safe division, and pandas.

pandas is imported on first use, because that takes longer than scoring a small file.
"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = [
    "Bools", "Floats", "Ints", "divide", "f_measure", "has_pandas", "is_frame", "is_series", "pd",
]  # fmt: skip

if TYPE_CHECKING:
    import pandas as pd
    from typing_extensions import TypeIs
else:

    class _OnFirstUse:
        def __getattr__(self, name):
            import pandas

            return getattr(pandas, name)

    pd = _OnFirstUse()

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


def has_pandas() -> bool:
    """Whether pandas has been imported already."""
    return "pandas" in sys.modules


def is_frame(value: object) -> TypeIs[pd.DataFrame]:
    return has_pandas() and isinstance(value, pd.DataFrame)


def is_series(value: object) -> TypeGuard[pd.Series[Any]]:
    return has_pandas() and isinstance(value, pd.Series)
