"""Results as JSON. docs/comparing.md describes the format."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

from koeval._errors import InputError, shortened
from koeval._pandas import pd
from koeval._record import Record
from koeval._saved import schema
from koeval._saved.restoring import restored
from koeval._text.validation import is_missing
from koeval._textfile import open_text

FORMAT = 1

_START_BYTES = 1 << 20
_STARTS_WITH = (rb'"format"\s*:\s*[0-9]', rb'"scores"\s*:\s*\[', rb'"signature"\s*:')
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


def is_result(path: str | PathLike[str]) -> bool:
    """Whether a file starts as a saved result does, and not as predictions."""
    path = Path(path)
    with suppress(OSError, ValueError):  # the reader will name what is wrong with the path
        if path.suffix.lower() != ".json" or not path.is_file():
            return False
        with path.open("rb") as file:
            start = file.read(_START_BYTES)
        return all(re.search(pattern, start) for pattern in _STARTS_WITH)
    return False


def read_record(path: str | PathLike[str]) -> Record:
    with open_text(path, "utf-8") as file:
        text = file.read()
    try:
        stored = json.loads(text)
        found = stored.get("format") if isinstance(stored, dict) else None
        if type(found) is int and found != FORMAT:
            raise InputError(
                f"{path} has format {shortened(found)}; this koeval reads {FORMAT}. Upgrade it."
            )
        return restored(stored)
    except InputError:
        raise
    except (ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"{path} is not a whole koeval result: {error}.") from error


def _stored(table: pd.DataFrame) -> dict[str, Any]:
    floats = [name for name in table if table[name].dtype.kind == "f"]
    return {"columns": {name: table[name].tolist() for name in table}, "floats": floats}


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
