"""What a user can say about their files, and the table that every reader gives."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from koeval._errors import InputError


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

    def __post_init__(self) -> None:
        for name in [*self.names(), *filter(None, (self.records, self.sheet, self.encoding))]:
            if not isinstance(name, str):
                raise InputError(f"Give columns, sheets and encodings by name, not {name!r}.")

    def names(self) -> list[str]:
        """The columns that are given a part."""
        single = (self.source, self.id, self.system, self.group)
        return [*self.prediction, *self.reference, *filter(None, single)]


Records = Iterator[tuple[str, Mapping[str, Any]]]  # each with its place, such as "line 3"

LINE = "line"  # the one column of a file that has a text a line
INDEX = ""  # the key of a table's unnamed first column, or of a data frame's index


class Table(NamedTuple):
    name: str
    records: Records


class Unreadable(NamedTuple):
    """A cell that is an error only if it is used."""

    reason: str


class Number(str):
    """A JSON number as it is written, so that the id 1.10 does not become 1.1."""
