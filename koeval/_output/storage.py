"""Results as JSON. docs/comparing.md describes the format."""

import json
import math
import re
from collections.abc import Mapping
from os import PathLike
from typing import Any

import pandas as pd

from koeval._errors import InputError, shortened
from koeval._output import schema
from koeval._record import Record, Score, as_frame
from koeval._text.checks import is_missing
from koeval._textfile import open_text

FORMAT = 1

_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def to_json(value: object) -> str:
    """Strict JSON with Hangul left readable. NaN becomes null."""
    text = json.dumps(_plain(value), ensure_ascii=False, allow_nan=False)
    return _UNSAFE.sub(lambda sign: f"\\u{ord(sign[0]):04x}", text)


def summary(record: Record) -> dict[str, Any]:
    """The scores and warnings, without the tables."""
    unused = schema.OF_COMPARISONS if record.baseline is None else ()
    names = [name for name in schema.SCORE if name not in unused]
    return {
        "format": FORMAT,
        "scores": [{name: getattr(score, name) for name in names} for score in record.scores],
        "warnings": record.warnings,
        "baseline": record.baseline,
        "resampling": record.resampling,
        "layout": record.layout,
    }


def whole(record: Record) -> dict[str, Any]:
    tables = {name: _stored(table) for name, table in record.complete().tables.items()}
    return summary(record) | {"tables": tables}


def read_record(path: str | PathLike[str]) -> Record:
    with open_text(path, "utf-8") as file:
        text = file.read()
    try:
        stored = json.loads(text)
        if isinstance(stored, dict) and (found := stored.get("format", FORMAT)) != FORMAT:
            raise InputError(
                f"{path} has format {shortened(found)}; this koeval reads {FORMAT}. Upgrade it."
            )
        return _record(**schema.checked(stored, schema.RESULT, "it"))
    except InputError:
        raise
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is not a whole koeval result: {error}.") from error


def _record(scores: list[Any], tables: dict[str, Any], format: int, **rest: Any) -> Record:
    return Record(
        scores=[
            Score(**schema.checked(each, schema.SCORE, f"score {number}"))
            for number, each in enumerate(scores, 1)
        ],
        tables={
            name: _restored(**schema.checked(each, schema.TABLE, f"the table {name!r}"))
            for name, each in tables.items()
        },
        **rest,
    )


def _stored(table: pd.DataFrame) -> dict[str, Any]:
    floats = [name for name in table if table[name].dtype.kind == "f"]
    return {"columns": {name: table[name].tolist() for name in table}, "floats": floats}


def _restored(columns: dict[str, list[Any]], floats: list[str]) -> pd.DataFrame:
    return as_frame(columns).astype(dict.fromkeys(floats, float))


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
