"""Names and numbers that the evidence has too, but in another place."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from koeval._korean.reading.text import Reading

_EDGE = ""  # of the sentence


class Slot(NamedTuple):
    """A place for one kind of value, between two content morphemes."""

    kind: str
    before: str
    after: str
    beyond: str  # at the edge of a sentence, a second morpheme from the other side
    opens_clause: bool


class Slots(NamedTuple):
    fillers: dict[Slot, tuple[Hashable, str]]  # a value and its spelling
    neighbours: set[tuple[Hashable, str]]  # a value and a word beside it


def slot_at(reading: Reading, kind: str, first: int, last: int) -> Slot:
    before = [*(reading.forms[place] for place in reading.before(first, 2)), _EDGE, _EDGE]
    after = [*(reading.forms[place] for place in reading.after(last, 2)), _EDGE, _EDGE]
    beyond = after[1] if before[0] == _EDGE else before[1] if after[0] == _EDGE else ""
    opens_clause = first > 0 and reading.tags[first - 1][0] == "E"
    return Slot(kind, before[0], after[0], beyond, opens_clause)


def index(values: Iterable[tuple[Hashable, str, Slot]]) -> Slots:
    """From each value, its spelling and its slot."""
    slots = Slots({}, set())
    for value, spelling, slot in values:
        slots.fillers.setdefault(slot, (value, spelling))
        slots.neighbours.update([(value, slot.before), (value, slot.after)])
    return slots


def displaced(value: Hashable, slot: Slot, own: Slots, evidence: Sequence[Slots]) -> str:
    """What the evidence has in this very slot, if it never has `value` beside these words."""
    if _belongs(value, slot, evidence):
        return ""
    for slots in evidence:
        if (filler := slots.fillers.get(slot)) and not _belongs(filler[0], slot, [own]):
            return filler[1]
    return ""


def _belongs(value: Hashable, slot: Slot, texts: Sequence[Slots]) -> bool:
    # On either side, so that a list may be reordered.
    words = {slot.before, slot.after} - {_EDGE}
    return all(any((value, word) in text.neighbours for text in texts) for word in words)
