"""What a stored result holds. These names are the format, whatever the code calls its fields."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

_REQUIRED = object()


class Field(NamedTuple):
    types: tuple[type, ...]
    default: Any = _REQUIRED
    restore: Callable[[Any], Any] = lambda value: value


def _float(value: float | None) -> float:
    return math.nan if value is None else float(value)


_NULL = type(None)
_TEXT = Field((str,))
_NUMBER = Field((int, float, _NULL), restore=_float)
_OPTIONAL_NUMBER = _NUMBER._replace(default=None)
_COUNT = Field((int, _NULL), None)

RESULT = {
    "format": Field((int,)),
    "scores": Field((list,)),
    "warnings": Field((list,)),
    "baseline": Field((str, _NULL)),
    "resampling": Field((dict,)),
    "layout": Field((str,), ""),
    "tables": Field((dict,), {}),
}
OF_COMPARISONS = {
    **dict.fromkeys(("delta", "delta_low", "delta_high", "p_value"), _OPTIONAL_NUMBER),
    **dict.fromkeys(("wins", "ties", "losses"), _COUNT),
}
SCORE = {
    **dict.fromkeys(("system", "metric", "mode"), _TEXT),
    "n": Field((int,)),
    "value": _NUMBER,
    **dict.fromkeys(("low", "high"), _OPTIONAL_NUMBER),
    "signature": _TEXT,
    "parts": Field((dict,), {}, dict),
    **OF_COMPARISONS,
    "key": _TEXT,
    "remark": Field((str,), ""),
    "family": _TEXT,
    "percent": Field((bool,)),
    "higher_is_better": Field((bool, _NULL)),
}
TABLE = {"columns": Field((dict,)), "floats": Field((list,))}


def checked(stored: object, fields: Mapping[str, Field], where: str) -> dict[str, Any]:
    """The known fields. A later release may have added others, which are passed over."""
    if not isinstance(stored, dict):
        raise ValueError(f"{where} is not an object")
    found = {}
    for name, (types, default, restore) in fields.items():
        if (value := stored.get(name, default)) is _REQUIRED:
            raise ValueError(f"{where} has no {name!r}")
        if type(value) not in types:
            raise ValueError(f"{name!r} of {where} is a {type(value).__name__}")
        found[name] = restore(value)
    return found
