"""The checked rows that a run scores, wherever they came from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from koeval._errors import shortened

ONLY_SYSTEM = "system"


class Row(NamedTuple):
    """One prediction. Rows of one `group` share a document and are resampled together."""

    system: str
    id: str
    prediction: str
    references: tuple[str, ...] = ()
    source: str | None = None
    group: str | None = None
    extras: Mapping[str, object] = {}

    def name(self) -> str:
        """The row as a message names it."""
        system = "" if self.system == ONLY_SYSTEM else f" of {shortened(self.system)}"
        return f"Row {shortened(self.id)}{system}"

    def characters(self) -> int:
        return len(self.prediction) + sum(map(len, self.references)) + len(self.source or "")


@dataclass
class Corpus:
    """A list of rows, or a stream that is read once. A stream adds to `warnings` as it goes."""

    rows: Iterable[Row]
    warnings: list[str] = field(default_factory=list)
