"""From stored JSON to a record. Whatever would fail later fails here, as a ValueError."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from itertools import product
from typing import Any

from koeval._errors import first_few
from koeval._pandas import pd
from koeval._record import NOTES_SUFFIX, Record, Score, as_frame
from koeval._saved import schema


def restored(stored: object) -> Record:
    found = schema.RESULT(stored, "result")
    scores = _in_order([Score(**each) for each in found["scores"]], found["baseline"])
    record = Record(scores, found["warnings"], found["baseline"], found["resampling"])
    record.layout = found["layout"]
    if (tables := found["tables"]) is None:
        return record
    for name in schema.TABLES:
        if name not in tables and name not in schema.OPTIONAL_TABLES:
            raise ValueError(f"it has no table {name!r}")
    known = {name: _table(name, tables[name], record) for name in tables if name in schema.TABLES}
    _check_tables(known, record)
    return replace(record, tables=known)


def _in_order(scores: list[Score], baseline: str | None) -> list[Score]:
    """Metric by metric, each with all the systems, the baseline first."""
    if not scores:
        raise ValueError("it has no scores")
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


def _table(name: str, stored: Any, record: Record) -> pd.DataFrame:
    where = f"tables.{name}"
    columns, floats = schema.TABLE(stored, where).values()
    shapes = dict.fromkeys(floats, schema.number) | schema.TABLES[name]
    if name == "rows":
        keys = record.by_key()
        optional = schema.OPTIONAL_IN_ROWS | dict.fromkeys(keys, schema.number)
        optional |= {key + NOTES_SUFFIX: schema.TEXT for key in keys}
        shapes |= {column: shape for column, shape in optional.items() if column in columns}
    if name == "statistics":
        shapes |= dict.fromkeys(columns, schema.number)
    lists = {column: schema.list_of(shape) for column, shape in shapes.items()}
    columns |= schema.fields(lists)(columns, f"{where}.columns")
    sizes = {len(cells): column for column, cells in columns.items()}
    if len(sizes) > 1:
        found = ", ".join(f"{size:,} in {column!r}" for size, column in sizes.items())
        raise ValueError(f"the columns of {where} differ in length: {found}")
    return as_frame(columns)


def _check_tables(tables: dict[str, pd.DataFrame], record: Record) -> None:
    rows, marks = tables["rows"], tables["marks"]
    for name, table in tables.items():
        named = set(table["system"]) if "system" in schema.TABLES[name] else set()
        if strays := sorted(named - set(record.systems)):
            raise ValueError(f"tables.{name} has the system {first_few(strays)}, with no scores")
        if name in ("marks", "statistics") and len(table.columns) and len(table) != len(rows):
            raise ValueError(f"tables.{name} has {len(table):,} lines for {len(rows):,} rows")
    if sorted(tables["lengths"]["system"]) != sorted(record.systems):
        raise ValueError("tables.lengths must have one line for each system")
    if list(map(len, marks["references"])) != list(map(len, marks["references_matched"])):
        raise ValueError("tables.marks must have places for each reference")
    ids: dict[str, set[str]] = {system: set() for system in record.systems}
    for system, id in zip(rows["system"], rows["id"], strict=True):
        if id in ids[system]:
            raise ValueError(f"tables.rows has the id {id!r} twice for {system!r}")
        ids[system].add(id)
    for score in record.scores:
        if (count := len(ids[score.system])) < max(1, score.n):
            raise ValueError(
                f"tables.rows has {count:,} of the {score.n:,} rows of {score.system!r}"
            )
        if record.baseline is not None and ids[score.system] != ids[record.baseline]:
            raise ValueError(
                f"tables.rows has other ids for {score.system!r} than for the baseline"
            )
