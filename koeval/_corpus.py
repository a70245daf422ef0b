"""The checked rows that a run scores, wherever they came from."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, overload

from koeval._util.errors import shortened
from koeval._util.messages import _

ONLY_SYSTEM = "system"
TOOL_ROLES = ("tool_call", "tool")


class Turn(NamedTuple):
    """A message. The text of a tool call is `name(arguments)`, and that of a tool its result."""

    role: str  # "system", "user", "assistant", "tool_call" or "tool"
    text: str


class History(Sequence[Turn]):
    """The first `length` turns of a conversation. Its rows share `turns`, so none copies them."""

    __slots__ = ("length", "turns")

    def __init__(self, turns: tuple[Turn, ...], length: int) -> None:
        self.turns = turns
        self.length = length

    def __len__(self) -> int:
        return self.length

    @overload
    def __getitem__(self, place: int) -> Turn: ...
    @overload
    def __getitem__(self, place: slice) -> tuple[Turn, ...]: ...
    def __getitem__(self, place: int | slice) -> Turn | tuple[Turn, ...]:
        places = range(self.length)[place]
        if isinstance(places, int):
            return self.turns[places]
        return tuple(map(self.turns.__getitem__, places))

    def __iter__(self) -> Iterator[Turn]:
        return islice(self.turns, self.length)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, History | tuple) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __reduce__(self) -> tuple[type["History"], tuple[tuple[Turn, ...], int]]:
        return History, (self.turns, self.length)

    def __repr__(self) -> str:
        return f"History({self.length} turns)"


class Row(NamedTuple):
    """One prediction. Rows of one `group` share a document and are resampled together.

    A row may have no `references`. Its `history` is the turns before the prediction, and its
    `extras` are the file's other columns.
    """

    system: str
    id: str
    prediction: str
    references: tuple[str, ...] = ()
    source: str | None = None
    group: str | None = None
    extras: Mapping[str, object] = {}
    history: Sequence[Turn] = ()
    source_items: tuple[str, ...] = ()  # if the source was a list, which `source` joins
    source_is_question: bool = False  # then there is no document to check the prediction against

    @property
    def all_turns(self) -> Sequence[Turn]:
        """The whole conversation if several rows share it, and else the history."""
        return self.history.turns if isinstance(self.history, History) else self.history

    @property
    def question(self) -> str | None:
        """The last thing that the user said, or the source if that is a question."""
        asked = (turn.text for turn in reversed(self.history) if turn.role == "user")
        return next(asked, self.source if self.source_is_question else None)

    @property
    def passages(self) -> tuple[str, ...]:
        """The source's passages in order, so that citation [n] is `passages[n - 1]`."""
        if self.source_is_question or not self.source:
            return ()
        return self.source_items or (self.source,)

    @property
    def previous_turn(self) -> str | None:
        """The last message before the prediction, without tool calls and results."""
        return next((t.text for t in reversed(self.history) if t.role not in TOOL_ROLES), None)

    def name(self) -> str:
        """How an error message refers to the row."""
        if self.system == ONLY_SYSTEM:
            return _("Row {id}", id=shortened(self.id))
        return _("Row {id} of {system}", id=shortened(self.id), system=shortened(self.system))

    def characters(self) -> int:
        """The row's size. Only the last turn counts, because other rows may share the rest."""
        asked = len(self.history[-1].text) if self.history else 0
        return (
            len(self.prediction) + sum(map(len, self.references)) + len(self.source or "") + asked
        )


@dataclass
class Corpus:
    """A list of rows, or a stream that is read once.

    A stream adds to `warnings` as it goes, and its `layout` is final once it has been read.
    """

    rows: Iterable[Row]
    warnings: list[str] = field(default_factory=list)
    layout: str = ""  # one line: the layout and columns that were taken, and how files were joined
