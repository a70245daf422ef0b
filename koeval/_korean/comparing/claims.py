"""Pair claims that take opposite sides on one topic, in the same surroundings."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from koeval._korean.reading.text import Reading

_WORDS_BEFORE = 3
_WORDS_AFTER = 2
_MORE_IN_A_DOCUMENT = 2
_JUST_AFTER = "just after "


class Claim(NamedTuple):
    topic: Hashable
    side: bool
    reading: Reading
    first: int
    last: int
    clues: frozenset[str]


Index = dict[tuple[Hashable, bool, str], Claim]


def clues(reading: Reading, first: int, last: int, subject: str = "") -> frozenset[str]:
    """The words around a claim, adverbs aside. The one just before it counts twice."""
    before, after = (
        [reading.forms[place] for place in places if reading.tags[place] != "MAG"]
        for places in (reading.before(first, _WORDS_BEFORE), reading.after(last, _WORDS_AFTER))
    )
    if subject:
        before.insert(0, subject)
    nearest = before[0] if before else ""
    return frozenset([*before, *after, _JUST_AFTER + nearest, *([] if before or after else [""])])


def follow_same_word(one: Claim, other: Claim) -> bool:
    return any(clue.startswith(_JUST_AFTER) for clue in one.clues & other.clues)


def index(claims: Iterable[Claim]) -> Index:
    found: Index = {}
    for claim in claims:
        for clue in claim.clues:
            found.setdefault((claim.topic, claim.side, clue), claim)
    return found


def rival(claim: Claim, own: Index, evidence: Sequence[Index], least: int = 1) -> Claim | None:
    """The claim that this one contradicts, if it shares `least` clues more than any that agrees."""
    closeness, other = _closest(claim, not claim.side, evidence)
    if other is None:
        return None
    agreement, _ = _closest(claim, claim.side, evidence)
    # A document has many claims that are alike by chance, but seldom about the very same word.
    plain = not agreement and follow_same_word(claim, other)
    if closeness - agreement < least + (other.reading.is_long and not plain) * _MORE_IN_A_DOCUMENT:
        return None
    # A prediction that restates the other claim too has only added something.
    return other if _closest(other, other.side, [own])[0] < closeness else None


def _closest(claim: Claim, side: bool, texts: Sequence[Index]) -> tuple[int, Claim | None]:
    best: tuple[int, Claim | None] = (0, None)
    for text in texts:
        keys = ((claim.topic, side, clue) for clue in sorted(claim.clues))
        shared = [text[key] for key in keys if key in text]
        if len(shared) > best[0]:
            best = len(shared), Counter(shared).most_common(1)[0][0]
    return best
