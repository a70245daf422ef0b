"""Writes results as JSON and reads them back. schema.py defines the format."""

from __future__ import annotations

import json
import math
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, fields
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

from koeval._record import COMPARISON_FIELDS, NOTES_SUFFIX, Record, Score, as_frame
from koeval._text.validation import is_missing
from koeval._util.arrays import pd
from koeval._util.errors import InputError, first_few, shortened
from koeval._util.files import open_text
from koeval._util.messages import _, translations, with_translation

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
    unused = COMPARISON_FIELDS if record.baseline is None else ()
    names = [field.name for field in fields(Score) if field.name not in unused]
    found: dict[str, Any] = {
        "format": FORMAT,
        "scores": [{name: getattr(score, name) for name in names} for score in record.scores],
        "warnings": record.warnings,
        "baseline": record.baseline,
        "resampling": record.resampling,
        "layout": record.layout,
    }
    if "corrected" in record.table_names:
        found["corrected"] = record.table("corrected").to_dict("records")
    if record.gates:
        found["gates"] = [asdict(each) | {"passed": each.passed} for each in record.gates]
        found["cases"] = list(map(asdict, record.cases))
    return found


def whole(record: Record) -> dict[str, Any]:
    tables = {name: _stored(table) for name, table in record.complete().tables.items()}
    of_scores = [text for score in record.scores for text in (score.remark, score.summary)]
    korean = translations([*record.warnings, record.layout, *of_scores])
    return summary(record) | {"masked": record.masked, "korean": korean, "tables": tables}


def is_result(path: str | PathLike[str]) -> bool:
    """Whether a file looks like a saved result, judging by its first bytes."""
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
            message = _(
                "{path} has format {found}; this koeval reads {known}. Upgrade it.",
                path=path,
                found=shortened(found),
                known=FORMAT,
            )
            raise InputError(message)
        return _record(stored)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        message = _("{path} is not a whole koeval result: {error}.", path=path, error=error)
        raise InputError(message) from error


def _record(stored: Any) -> Record:
    """Raises ValueError for any damage that would otherwise fail later."""
    import msgspec  # only reading needs it

    from koeval._saved import schema

    result = msgspec.convert(stored, schema.Result)
    floats = [field.name for field in fields(Score) if field.type == "float"]
    scores = []
    for values in map(msgspec.structs.asdict, result.scores):
        values |= {name: math.nan for name in floats if values[name] is None}
        for name in ("remark", "summary"):
            values[name] = with_translation(values[name], result.korean)
        if "confusion_matrix" in values["parts"]:
            msgspec.convert(values["parts"], schema.ConfusionMatrix)
        scores.append(Score(**values))
    record = Record(
        _in_order(scores, result.baseline),
        [with_translation(text, result.korean) for text in result.warnings],
        result.baseline,
        msgspec.structs.asdict(result.resampling),
        layout=with_translation(result.layout, result.korean),
        masked=result.masked,
    )
    if result.tables is not None:
        for name, table in stored["tables"].items():
            if name in result.tables.__struct_fields__ and table is not None:
                record.tables[name] = _table(name, table, list(record.by_key()))
        _check_tables(record)
    return record


def _in_order(scores: list[Score], baseline: str | None) -> list[Score]:
    """Metric by metric, each with all the systems, the baseline first."""
    systems = sorted(dict.fromkeys(s.system for s in scores), key=lambda name: name != baseline)
    if baseline is not None and baseline not in systems:
        raise ValueError(f"it has no scores for its baseline, {baseline!r}")
    counts = Counter((score.key, score.system) for score in scores)
    wanted = list(product(dict.fromkeys(score.key for score in scores), systems))
    for key, system in wanted:
        if counts[key, system] != 1:
            raise ValueError(f"it has {counts[key, system]} scores of {key} for {system!r}")
    by_name = {(score.key, score.system): score for score in scores}
    return [by_name[each] for each in wanted]


def _table(name: str, stored: dict[str, Any], keys: list[str]) -> pd.DataFrame:
    """Checks the columns whose names the schema cannot know, such as those of metrics."""
    import msgspec

    from koeval._saved.schema import Number

    columns = stored["columns"]
    types: dict[str, Any] = dict.fromkeys(stored["floats"], Number)
    if lost := [column for column in types if column not in columns]:
        raise ValueError(f"tables.{name} has no column {lost[0]!r}")
    if name == "rows":
        types |= dict.fromkeys(keys, Number) | {key + NOTES_SUFFIX: str for key in keys}
    for column, cells in columns.items():
        kind = types.get(column, Any)
        try:
            cells = msgspec.convert(cells, list[kind])  # type: ignore[valid-type]
        except msgspec.ValidationError as error:
            raise ValueError(f"in the column {column!r} of tables.{name}: {error}") from None
        if kind is Number:
            columns[column] = [math.nan if cell is None else cell for cell in cells]
    sizes = {len(cells): column for column, cells in columns.items()}
    if len(sizes) > 1:
        found = ", ".join(f"{size:,} in {column!r}" for size, column in sizes.items())
        raise ValueError(f"the columns of tables.{name} differ in length: {found}")
    return as_frame(columns)


def _check_tables(record: Record) -> None:
    """The tables must agree with each other and with the scores."""
    rows = record.tables["rows"]
    for name, table in record.tables.items():
        if strays := sorted(set(map(str, table.get("system", ()))) - set(record.systems)):
            raise ValueError(f"tables.{name} has the system {first_few(strays)}, with no scores")
        if name in ("marks", "statistics") and len(table.columns) and len(table) != len(rows):
            raise ValueError(f"tables.{name} has {len(table):,} lines for {len(rows):,} rows")
    if sorted(record.tables["lengths"]["system"]) != sorted(record.systems):
        raise ValueError("tables.lengths must have one line for each system")
    ids: dict[str, set[str]] = {system: set() for system in record.systems}
    for system, id in zip(rows["system"], rows["id"], strict=True):
        if id in ids[system]:
            raise ValueError(f"tables.rows has the id {id!r} twice for {system!r}")
        ids[system].add(id)
    for score in record.scores:
        system = score.system
        if (count := len(ids[system])) < max(1, score.n):
            raise ValueError(f"tables.rows has {count:,} of the {score.n:,} rows of {system!r}")
        if record.baseline is not None and ids[system] != ids[record.baseline]:
            raise ValueError(f"tables.rows has other ids for {system!r} than for the baseline")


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
