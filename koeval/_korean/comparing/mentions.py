"""The one way to compare claims: find where the evidence speaks of the same thing.

A mention gives a value to a topic: 7 to "people", or "denied" to 가다. It is contradicted if the
evidence gives the topic another value in surroundings closer than any where it gives the same.
"""

import operator
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import compress
from typing import Any, NamedTuple

from koeval._korean.comparing.evidence import Index
from koeval._korean.reading.clauses import ends_clause
from koeval._korean.reading.passages import passage_of, passages
from koeval._korean.reading.roots import Bag, roots
from koeval._korean.reading.text import Reading

QUANTITY = "quantity"

_REACH = 6  # content words on either side
_FADING = 0.75  # with each word
_PAST_A_BREAK = 0.35
_LEAST_INFORMATION = 0.3
_SETTLED = 0.8  # an agreement that no rival can beat by enough
_EDGE = 0.1  # sharing the start or the end of a sentence counts a little
_TRUST_IN_A_DOCUMENT = 1.5
_COUNTING_TAGS = ("SN", "NR")
_ALL_TRIED = 30  # mentions of a topic; of more, only those in the likeliest sentences
_LIKELIEST = 6


class Mention(NamedTuple):
    topic: Any
    value: Any
    reading: Reading
    first: int
    last: int
    inner: str = ""  # a word inside it that counts as beside it: the 재미 of 재미없다

    def words(self) -> str:
        return self.reading.words(self.first, self.last)


class Mentions:
    """Those of one text."""

    def __init__(self, mentions: Iterable[Mention]) -> None:
        self.all = list(mentions)
        self._by_topic: dict[Hashable, list[Mention]] = {}
        for each in self.all:
            self._by_topic.setdefault(each.topic, []).append(each)
        self._by_passage: dict[tuple[Hashable, int], list[Mention]] = {}

    def like(self, mention: Mention) -> list[Mention]:
        found = self._by_topic.get(mention.topic, [])
        if len(found) <= _ALL_TRIED:
            return found
        wanted = surroundings(mention) | dict(roots(mention.reading.forms[mention.first]))
        numbers = found[0].reading.once(Index).search(wanted, _LIKELIEST)
        found = [each for number in numbers for each in self.in_passage(mention.topic, number)]
        return found[: 2 * _ALL_TRIED]

    def in_passage(self, topic: Hashable, number: int) -> list[Mention]:
        if not self._by_passage:
            for each in self.all:
                key = each.topic, passage_of(each.reading, each.first)
                self._by_passage.setdefault(key, []).append(each)
        return self._by_passage.get((topic, number), [])


class Contest(NamedTuple):
    rival: Mention | None
    closeness: float  # of the rival's surroundings, from 0 to 1
    agreement: float  # the same for the closest mention that agrees

    def strength(self, needed: float) -> float:
        """One half where the rival is closer by `needed`."""
        # A document says many things alike by chance, so what agrees there counts for more.
        in_document = bool(self.rival and self.rival.reading.is_long)
        trust = 1 + in_document * _TRUST_IN_A_DOCUMENT * (1 - self.closeness)
        return min(1.0, max(0.0, self.closeness - trust * self.agreement) / (2 * needed))


def contest(
    mention: Mention,
    own: Mentions,
    evidence: Sequence[Mentions],
    agrees: Callable[[Any, Any], bool] = operator.eq,
    opposes: Callable[[Any, Any], bool] = operator.ne,
) -> Contest:
    alike = [other for text in evidence for other in text.like(mention)]
    agreeing = [agrees(mention.value, other.value) for other in alike]
    agreement = max((closeness(mention, each) for each in compress(alike, agreeing)), default=0.0)
    scored = [
        (closeness(mention, other), other)
        for other, is_agreeing in zip(alike if agreement < _SETTLED else (), agreeing, strict=False)
        if not is_agreeing and opposes(mention.value, other.value)
    ]
    for near, other in sorted(scored, key=lambda each: -each[0])[:3]:
        # A prediction that restates the rival too has only added something.
        restated = (each for each in own.like(other) if agrees(each.value, other.value))
        if near > agreement and all(
            closeness(other, each) < 0.8 * closeness(other, mention) for each in restated
        ):
            return Contest(other, near, agreement)
    return Contest(None, 0.0, agreement)


def closeness(mention: Mention, other: Mention) -> float:
    """How much of what stands around a mention stands as near to the other."""
    own, others = surroundings(mention), surroundings(other)
    if own.keys().isdisjoint(others):
        return 0.0
    shared = sum(min(weight, others[root]) for root, weight in own.items() if root in others)
    return shared / sum(own.values())


def surroundings(mention: Mention) -> Bag:
    known = mention.reading.once(_none_yet)
    if (key := (mention.first, mention.last, mention.topic == QUANTITY)) not in known:
        known[key] = _surroundings(mention.reading, *key)
        if mention.inner:
            known[key].update(roots(mention.inner))
    return known[key]


def _none_yet(reading: Reading) -> dict[tuple[int, int, bool], Bag]:
    return {}


def _surroundings(reading: Reading, first: int, last: int, of_number: bool) -> Bag:
    """The numbers around a number are left out, as they are often what was moved."""
    passage = reading.once(passages)[passage_of(reading, first)]
    forms, tags, meaningful = reading.forms, reading.tags, reading.once(_meaningful)
    found: Bag = {}
    for edge, side in (
        ("^", range(first - 1, passage.first - 1, -1)),
        ("$", range(last + 1, passage.stop)),
    ):
        nearness, words, aside = 1.0, 0, False
        for place in side:
            if tags[place] in ("SSO", "SSC") and forms[place] in "()":
                aside = (forms[place] == "(") == (edge == "$")
            elif aside:
                continue
            elif place in meaningful and not (of_number and tags[place] in _COUNTING_TAGS):
                pieces = roots(forms[place])
                for root, information in pieces:
                    weight = nearness * max(information, _LEAST_INFORMATION / len(pieces))
                    found[root] = max(found.get(root, 0), weight)
                nearness *= _FADING
                if (words := words + 1) == _REACH:
                    break
            elif tags[place] in ("SP", "JC", "SN") or ends_clause(reading, place):
                nearness *= _PAST_A_BREAK if tags[place - 1] != "EC" else 1
        if not words:
            found[edge] = _EDGE
    return found


def _meaningful(reading: Reading) -> set[int]:
    tags, forms = reading.tags, reading.forms
    return {p for p in reading.content if tags[p] not in ("NNB", "SW") and roots(forms[p])}
