"""What a stored result holds. These names are the format, whatever the code calls its fields.

A shape takes a stored value and its place. It gives the value back ready for use, or raises a
ValueError that names the place. A later release may add fields, which are passed over.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

from koeval._errors import shortened

Shape = Callable[[Any, str], Any]


def _of_type(kind: str, *types: type) -> Shape:
    def check(value: Any, where: str) -> Any:
        if type(value) not in types:
            raise ValueError(f"{where} must be {kind}, not {shortened(value, 30)}")
        return value

    return check


TEXT = _of_type("text", str)
_FLAG = _of_type("true or false", bool)
_LIST = _of_type("a list", list)
_OBJECT = _of_type("an object", dict)
_WHOLE = _of_type("a whole number", int)
_NUMERIC = _of_type("a number", int, float)


def _count(value: Any, where: str) -> Any:
    if not 0 <= _WHOLE(value, where) < 2**63:
        raise ValueError(f"{where} cannot be {shortened(value, 30)}")
    return value


def number(value: Any, where: str) -> float:
    if value is None:
        return math.nan
    if not math.isfinite(_NUMERIC(value, where)):
        raise ValueError(f"{where} must be a finite number or null, not {value}")
    return float(value)


def _or_null(shape: Shape) -> Shape:
    return lambda value, where: None if value is None else shape(value, where)


def list_of(shape: Shape) -> Shape:
    def check(value: Any, where: str) -> list[Any]:
        items = _LIST(value, where)
        try:
            return [shape(item, where) for item in items]
        except ValueError:  # naming each place would be slow, so only a second pass does
            return [shape(item, f"{where}[{place}]") for place, item in enumerate(items)]

    return check


def _map_of(shape: Shape) -> Shape:
    return lambda value, where: {
        name: shape(item, f"{where}[{name!r}]") for name, item in _OBJECT(value, where).items()
    }


def fields(shapes: Mapping[str, Shape], defaults: Mapping[str, Any] = {}) -> Shape:
    def check(value: Any, where: str) -> dict[str, Any]:
        stored = {**defaults, **_OBJECT(value, where)}
        for name in shapes:
            if name not in stored:
                raise ValueError(f"{where} has no {name!r}")
        return {name: shape(stored[name], f"{where}.{name}") for name, shape in shapes.items()}

    return check


def _flagged(value: Any, where: str) -> list[Any]:
    if list(map(type, _LIST(value, where))) != [int, int, str]:
        raise ValueError(f"{where} must be a start, an end and a metric")
    return list(value)


def _parts(value: Any, where: str) -> dict[str, Any]:
    parts = dict(_OBJECT(value, where))
    if "confusion_matrix" in parts:
        labels, matrix = _CONFUSION(parts, where).values()
        if {len(matrix), *map(len, matrix)} != {len(labels)}:
            raise ValueError(f"{where} must have a row and a column for each label")
    return parts


_CONFUSION = fields({"labels": list_of(TEXT), "confusion_matrix": list_of(list_of(_count))})

OF_COMPARISONS: dict[str, Shape] = {
    **dict.fromkeys(("delta", "delta_low", "delta_high", "p_value"), number),
    **dict.fromkeys(("wins", "ties", "losses"), _or_null(_count)),
}
SCORE: dict[str, Shape] = {
    **dict.fromkeys(("system", "metric", "mode"), TEXT),
    "n": _count,
    **dict.fromkeys(("value", "low", "high"), number),
    "signature": TEXT,
    "parts": _parts,
    **OF_COMPARISONS,
    "p_best": number,
    **dict.fromkeys(("key", "remark", "summary", "family"), TEXT),
    "percent": _FLAG,
    "higher_is_better": _or_null(_FLAG),
}
_SCORE_DEFAULTS: dict[str, Any] = {
    **dict.fromkeys(("low", "high", "p_best", *OF_COMPARISONS)),
    "parts": {},
    "remark": "",
    "summary": "",
}

RESULT = fields(
    {
        "format": _WHOLE,
        "scores": list_of(fields(SCORE, _SCORE_DEFAULTS)),
        "warnings": list_of(TEXT),
        "baseline": _or_null(TEXT),
        "resampling": fields({"resamples": _WHOLE, "seed": _WHOLE}),
        "layout": TEXT,
        "tables": _or_null(_OBJECT),
    },
    {"layout": "", "tables": None},
)

TABLE = fields({"columns": _map_of(_LIST), "floats": list_of(TEXT)})
# The columns that each table must have, with the shape of a cell.
TABLES: dict[str, dict[str, Shape]] = {
    "rows": dict.fromkeys(("system", "id", "prediction"), TEXT),
    "slices": {
        **dict.fromkeys(("column", "slice", "system", "metric"), TEXT),
        "n": _count,
        "value": number,
    },
    "lengths": {
        **dict.fromkeys(("system", "mode"), TEXT),
        **dict.fromkeys(
            ("characters", "words", "reference_characters", "ratio", "distinct2"), number
        ),
    },
    "tokens": {**dict.fromkeys(("system", "kind", "token", "mode"), TEXT), "rows": _count},
    "floors": {"system": TEXT, "metric": TEXT, "value": number, "floor": number},
    "marks": {
        "prediction": TEXT,
        "matched": list_of(_WHOLE),
        "references": list_of(TEXT),
        "references_matched": list_of(list_of(_WHOLE)),
        "flags": list_of(_flagged),
    },
    "findings": {
        **dict.fromkeys(("system", "id", "metric", "kind", "text", "reference"), TEXT),
        **dict.fromkeys(("start", "end"), _WHOLE),
    },
    "turns": {
        **dict.fromkeys(("system", "id"), TEXT),
        "after": _or_null(TEXT),
        **dict.fromkeys(("roles", "texts"), list_of(TEXT)),
    },
    # It has a line for each of the rows, and columns named "<key>#<number>".
    "statistics": {},
}
OPTIONAL_TABLES = ("findings", "statistics", "turns")
OPTIONAL_IN_ROWS: dict[str, Shape] = {
    "references": _or_null(list_of(TEXT)),
    "source": _or_null(TEXT),
    "group": _or_null(TEXT),
}
