"""Numbers for distinct keys, by whichever way is quicker."""

import numpy as np

from koeval import _pandas
from koeval._arrays import Ints

_keys_left_to_sort = 2_000_000  # sorting so many costs much less than importing pandas


def numbered(keys: Ints) -> tuple[Ints, Ints]:
    """Each key's number, and the key of each number. The numbers are in no fixed order."""
    global _keys_left_to_sort
    _keys_left_to_sort -= len(keys)
    if _keys_left_to_sort < 0 or _pandas.is_loaded():
        return _pandas.pd.factorize(keys)
    distinct, numbers = np.unique(keys, return_inverse=True)
    return numbers, distinct
