"""pandas, imported on first use: importing it takes longer than scoring a small file."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, TypeGuard

__all__ = ["is_frame", "is_loaded", "is_series", "pd"]

if TYPE_CHECKING:
    import pandas as pd
    from typing_extensions import TypeIs
else:

    class _OnFirstUse:
        def __getattr__(self, name):
            import pandas

            return getattr(pandas, name)

    pd = _OnFirstUse()


def is_loaded() -> bool:
    return "pandas" in sys.modules


def is_frame(value: object) -> TypeIs[pd.DataFrame]:
    return is_loaded() and isinstance(value, pd.DataFrame)


def is_series(value: object) -> TypeGuard[pd.Series[Any]]:
    return is_loaded() and isinstance(value, pd.Series)
