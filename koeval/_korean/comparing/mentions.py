"""The one way to compare claims: find where the evidence speaks of the same thing.

A mention gives a value to a topic: 7 to "people", or "denied" to 가다. It is contradicted if the
evidence gives the topic another value in surroundings closer than any where it gives the same.
"""

import math
import operator
from collections.abc import Callable, Hashable, Iterable, Sequence
from heapq import nlargest
from itertools import compress
from typing import Any, NamedTuple

from koeval._korean.findings import Finding
from koeval._korean.reading.sentences import ends_clause, sentence_of, sentences
from koeval._korean.reading.text import Reading
from koeval._korean.reading.words import Bag, bag_of, roots

_MOST_POSTINGS = 50  # a root that is in more sentences only helps to choose among those found
_RESCORED = 20


class Index:
    """A text's sentences, by the roots that they hold."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.sentences = reading.once(sentences)
        self.bags = [bag_of(reading, each.body, each.stop) for each in self.sentences]
        self.postings: dict[str, list[int]] = {}
        for number, bag in enumerate(self.bags):
            for root in bag:
                self.postings.setdefault(root, []).append(number)

    def search(self, wanted: Bag, most: int) -> list[int]:
        """The best sentences first. A root counts for less the more sentences have it."""
        weights: Bag = {}
        scores: dict[int, float] = {}
        for root, information in wanted.items():
            if numbers := self.postings.get(root):
                weights[root] = weight = information / math.sqrt(len(numbers))
                for number in numbers[:_MOST_POSTINGS]:
                    scores[number] = scores.get(number, 0) + weight
        if len(self.bags) > _MOST_POSTINGS:
            scores = {
                number: sum(w for root, w in weights.items() if root in self.bags[number])
                for number in nlargest(_RESCORED, scores, key=scores.__getitem__)
            }
        return sorted(scores, key=lambda number: (-scores[number], number))[:most]

    def gather(self, wanted: Bag, most: int) -> list[int]:
        """The best sentence, then each time the one that holds most of what is still unmatched."""
        chosen: list[int] = []
        while len(chosen) < most and (best := self.search(wanted, 1)):
            chosen += best
            wanted = {root: w for root, w in wanted.items() if root not in self.bags[best[0]]}
        return chosen

    def around(self, number: int) -> range:
        return range(max(0, number - 1), min(number + 2, len(self.bags)))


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

    def span(self) -> tuple[int, int]:
        return self.reading.span(self.first, self.last)


class Mentions:
    """Those of one text."""

    def __init__(self, mentions: Iterable[Mention]) -> None:
        self.all = list(mentions)
        self._by_topic: dict[Hashable, list[Mention]] = {}
        for each in self.all:
            self._by_topic.setdefault(each.topic, []).append(each)
        self._by_sentence: dict[tuple[Hashable, int], list[Mention]] = {}

    def like(self, mention: Mention) -> list[Mention]:
        found = self._by_topic.get(mention.topic, [])
        if len(found) <= _ALL_TRIED:
            return found
        wanted = surroundings(mention) | dict(roots(mention.reading.forms[mention.first]))
        numbers = found[0].reading.once(Index).search(wanted, _LIKELIEST)
        found = [each for number in numbers for each in self.in_sentence(mention.topic, number)]
        return found[: 2 * _ALL_TRIED]

    def in_sentence(self, topic: Hashable, number: int) -> list[Mention]:
        if not self._by_sentence:
            for each in self.all:
                key = each.topic, sentence_of(each.reading, each.first)
                self._by_sentence.setdefault(key, []).append(each)
        return self._by_sentence.get((topic, number), [])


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


def contradiction(span: tuple[int, int], rival: Mention, confidence: float) -> Finding:
    return Finding(*span, rival.words(), confidence, evidence=rival.span())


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
    sentence = reading.once(sentences)[sentence_of(reading, first)]
    forms, tags, meaningful = reading.forms, reading.tags, reading.once(_meaningful)
    found: Bag = {}
    for edge, side in (
        ("^", range(first - 1, sentence.first - 1, -1)),
        ("$", range(last + 1, sentence.stop)),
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
