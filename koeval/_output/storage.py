"""Results as JSON. docs/comparing.md describes the format."""

import dataclasses
import json
import math
import re
from collections.abc import Mapping
from os import PathLike
from typing import Any

import pandas as pd

from koeval._errors import InputError
from koeval._record import Record, Score, as_frame
from koeval._text.checks import is_missing
from koeval._textfile import open_text

FORMAT = 1

_OF_COMPARISONS = ("delta", "delta_low", "delta_high", "p_value", "wins", "ties", "losses")
_FLOATS = ("value", "low", "high", *_OF_COMPARISONS[:4])
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def to_json(value: object) -> str:
    """Strict JSON with Hangul left readable. NaN becomes null."""
    text = json.dumps(_plain(value), ensure_ascii=False, allow_nan=False)
    return _UNSAFE.sub(lambda sign: f"\\u{ord(sign[0]):04x}", text)


def summary(record: Record) -> dict[str, Any]:
    """The scores and warnings, without the tables."""
    unused = _OF_COMPARISONS if record.baseline is None else ()
    scores = [
        {name: value for name, value in dataclasses.asdict(score).items() if name not in unused}
        for score in record.scores
    ]
    settings = {"baseline": record.baseline, "resampling": record.resampling}
    return {"format": FORMAT, "scores": scores, "warnings": record.warnings, **settings}


def whole(record: Record) -> dict[str, Any]:
    tables = {name: _stored(table) for name, table in record.complete().tables.items()}
    return summary(record) | {"tables": tables}


def read_record(path: str | PathLike[str]) -> Record:
    with open_text(path) as file:
        text = file.read()
    try:
        stored = json.loads(text)
        if stored["format"] != FORMAT:
            raise InputError(
                f"{path} has format {stored['format']!r}; this koeval reads {FORMAT}. Upgrade it."
            )
        scores = [
            Score(**each | {name: _float(each.get(name)) for name in _FLOATS})
            for each in stored["scores"]
        ]
        tables = {name: _restored(**each) for name, each in stored.get("tables", {}).items()}
        return Record(
            scores, stored["warnings"], stored["baseline"], stored["resampling"], {}, tables
        )
    except InputError:
        raise
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is not a whole koeval result ({error!r}).") from error


def _stored(table: pd.DataFrame) -> dict[str, Any]:
    floats = [name for name in table if table[name].dtype.kind == "f"]
    return {"columns": {name: table[name].tolist() for name in table}, "floats": floats}


def _restored(columns: dict[str, list[Any]], floats: list[str]) -> pd.DataFrame:
    return as_frame(columns).astype(dict.fromkeys(floats, float))


def _float(value: float | None) -> float:
    return math.nan if value is None else float(value)


def _plain(value: Any) -> Any:
    if isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    return None if is_missing(value) else str(value)
