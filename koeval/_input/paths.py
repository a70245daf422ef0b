"""Field paths into nested records: `output.answer`, `abstractive[0]`, `text[][].sentence`."""

import functools
import re
from collections.abc import Mapping
from typing import Any

from koeval._input.headings import plain
from koeval._text.validation import plain_value

ABSENT: Any = object()

_STEP = re.compile(r"\[(-?[0-9]{1,9})?\]|[^.\[\]]+")


def value_at(record: Any, path: str) -> Any:
    """The value, or ABSENT. `[]` takes every item, and the results come as one flat list."""
    if isinstance(record, Mapping) and (whole := _field(record, path)) is not ABSENT:
        return whole
    steps = _steps(path)
    values = [record]
    for step in steps:
        if isinstance(step, str):
            fields = (_field(v, step) if isinstance(v, Mapping) else ABSENT for v in values)
            values = list(map(plain_value, fields))  # a data frame holds nested lists as arrays
        elif not all(isinstance(value, list) for value in values):
            return ABSENT
        elif step is None:
            values = [item for value in values for item in value]
        else:
            values = [
                value[step] if -len(value) <= step < len(value) else ABSENT for value in values
            ]
    if not steps or any(value is ABSENT for value in values):
        return ABSENT
    return values if None in steps else values[0]


def top_field(path: str) -> str:
    return str(next(iter(_steps(path)), ""))


def _field(record: Mapping[str, Any], name: str) -> Any:
    if name in record:
        return record[name]
    return next((value for key, value in record.items() if plain(key) == plain(name)), ABSENT)


@functools.lru_cache(maxsize=256)
def _steps(path: str) -> tuple[str | int | None, ...]:
    return tuple(
        step[0] if step[0][0] != "[" else None if step[1] is None else int(step[1])
        for step in _STEP.finditer(path)
    )
