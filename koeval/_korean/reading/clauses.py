"""Where a sentence passes from one statement to the next."""

from typing import NamedTuple

from koeval._korean.reading.passages import Passage
from koeval._korean.reading.text import Reading
from koeval._korean.reading.words import word_set

_CONNECTIVES = word_set(
    "고 고요 며 으며 지만 나 으나 는데 은데 ᆫ데 는데요 면서 으면서 어서 어 라 라서 므로 으므로 "
    "니 으니 니까 으니까 자 되 지요"
)
_FEWEST_WORDS = 3


class Clause(NamedTuple):
    first: int
    stop: int
    passage: Passage


def ends_clause(reading: Reading, place: int) -> bool:
    """먹고 싶다 and 해 주다 are one predicate, and 그만두고 나서 is not yet the end."""
    if reading.tags[place] != "EC" or reading.forms[place] not in _CONNECTIVES:
        return False
    following = reading.tags[place + 1 : place + 2]
    return bool(following) and following[0][0] not in "VJE"


def clauses(reading: Reading, passage: Passage) -> list[Clause]:
    """One that says too little to be checked alone stays with its neighbour."""
    tags = reading.tags
    cuts = [passage.first]
    for place in range(passage.body, passage.stop - 1):
        if tags[place] == "EC" and ends_clause(reading, place):
            cut = place + 1 + (tags[place + 1] == "SP")
            sides = (reading.content_in(cuts[-1], cut), reading.content_in(cut, passage.stop))
            if len(sides[0]) >= _FEWEST_WORDS and len(sides[1]) >= _FEWEST_WORDS - 1:
                cuts.append(cut)
    return [Clause(*each, passage) for each in zip(cuts, [*cuts[1:], passage.stop], strict=True)]


def span_of(reading: Reading, clause: Clause) -> tuple[int, int]:
    last = (
        clause.stop - 1 - (reading.tags[clause.stop - 1] == "SP" and clause.stop - 1 > clause.first)
    )
    return reading.starts[clause.first], max(reading.ends[max(clause.first, last - 2) : last + 1])
