"""What a user can say about their files, and the table that every reader gives."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

from koeval._errors import InputError, unknown


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Columns are names or field paths. Whatever is not named is found by its usual names."""

    prediction: Sequence[str] = ()
    reference: Sequence[str] = ()
    source: str | None = None
    id: str | None = None
    system: str | None = None
    group: str | None = None
    keep: Sequence[str] = ()  # nested fields to keep beside the top-level ones
    records: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    turns: str = "last"  # which replies of a conversation become rows

    def __post_init__(self) -> None:
        for name in [*self.names(), *filter(None, (self.records, self.sheet, self.encoding))]:
            if not isinstance(name, str):
                raise InputError(f"Give columns, sheets and encodings by name, not {name!r}.")
        if not isinstance(self.turns, str) or self.turns not in ("last", "all"):
            raise unknown("value of turns", self.turns, ("last", "all"))

    def names(self) -> list[str]:
        """The columns that are given a part."""
        single = (self.source, self.id, self.system, self.group)
        return [*self.prediction, *self.reference, *filter(None, single)]


Record = Mapping[str, Any]
Records = Iterator[tuple[str, Record]]  # each with its place, such as "line 3"

LINE = "line"  # the one column of a file that has a text a line
INDEX = ""  # the key of a table's unnamed first column, or of a data frame's index
MAP_KEY, MAP_VALUE = "{key}", "{value}"  # the columns of a JSON object that maps ids to texts
HISTORY_LENGTH = "turns_before_prediction"  # where `messages` holds the whole conversation

WHOLE_NUMBER = re.compile("-?[0-9]{1,18}")


class Format(Enum):
    CSV = "CSV"
    EXCEL = "Excel"
    FRAME = "table"
    JSON = "JSON"
    LINES = "a text a line"
    PARQUET = "Parquet"


class Table(NamedTuple):
    name: str
    format: Format
    records: Records


@dataclass(frozen=True)
class Unreadable:
    """A cell that is an error only if it is used."""

    reason: str


class Number(str):
    """A JSON number as it is written, so that the id 1.10 does not become 1.1."""


def as_given(value: object) -> object:
    """A cell as Python's own number or text."""
    if isinstance(value, Number):
        return int(value) if WHOLE_NUMBER.fullmatch(value) else float(value)
    if isinstance(value, list):
        return list(map(as_given, value))
    if isinstance(value, dict):
        return {key: as_given(item) for key, item in value.items()}
    return str(value) if isinstance(value, str) else value
