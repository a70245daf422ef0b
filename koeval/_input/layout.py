"""What a user can say about their files, and the table that every reader gives."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple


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

    def names(self) -> list[str]:
        single = (self.source, self.id, self.system, self.group)
        return [*self.prediction, *self.reference, *filter(None, single), *self.keep]


Records = Iterator[tuple[str, Mapping[str, Any]]]  # each with its place, such as "line 3"

LINE = "line"  # the one column of a file that has a text a line


class Table(NamedTuple):
    name: str
    records: Records


class Unreadable(NamedTuple):
    """A cell that is an error only if it is used."""

    reason: str
