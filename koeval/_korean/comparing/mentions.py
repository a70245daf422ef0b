"""The comparison that the meaning checks share: find the same fact in the evidence.

A mention is a topic with a value, such as a quantity of 7명, or the verb 가다 negated. Its context
is the content words around it. A mention is contradicted if, of the evidence's mentions of its
topic, the one with the most similar context has another value. That one is its `rival`.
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

_MOST_POSTINGS = 50  # sentences retrieved for one root, so that long texts stay fast
_RESCORED = 20


class Index:
    """An inverted index from roots to a text's sentences."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.sentences = reading.once(sentences)
        self.bags = [bag_of(reading, each.body, each.stop) for each in self.sentences]
        self.postings: dict[str, list[int]] = {}
        for number, bag in enumerate(self.bags):
            for root in bag:
                self.postings.setdefault(root, []).append(number)

    def search(self, wanted: Bag, most: int) -> list[int]:
        """The best sentences first. A root that occurs in many sentences weighs less."""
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
        """Greedy cover: each step takes the sentence that best matches the remaining roots."""
        chosen: list[int] = []
        while len(chosen) < most and (best := self.search(wanted, 1)):
            chosen += best
            wanted = {root: w for root, w in wanted.items() if root not in self.bags[best[0]]}
        return chosen

    def around(self, number: int) -> range:
        return range(max(0, number - 1), min(number + 2, len(self.bags)))


QUANTITY = "quantity"

_WINDOW = 6  # content words on either side
_DECAY = 0.75  # a context word's weight falls by this factor with each word of distance
_BREAK_DECAY = 0.35  # and by this one after a comma, a number or the end of a clause
_MIN_WEIGHT = 0.3
_CLEAR_AGREEMENT = 0.8  # if an agreeing mention is this similar, no rival is looked for
_EDGE_WEIGHT = 0.1  # the weight of being at the start or the end of a sentence
_DOCUMENT_BONUS = 1.5
_NUMERAL_TAGS = ("SN", "NR")
_MAX_CANDIDATES = 30  # if a topic has more mentions, only those in the best sentences are compared
_TOP_SENTENCES = 6


class Mention(NamedTuple):
    topic: Any
    value: Any
    reading: Reading
    first: int
    last: int
    inner: str = ""  # a word inside it that counts as context: the 재미 of 재미없다

    def words(self) -> str:
        return self.reading.words(self.first, self.last)

    def span(self) -> tuple[int, int]:
        return self.reading.span(self.first, self.last)


class Mentions:
    """One text's mentions, by topic."""

    def __init__(self, mentions: Iterable[Mention]) -> None:
        self.all = list(mentions)
        self._by_topic: dict[Hashable, list[Mention]] = {}
        for each in self.all:
            self._by_topic.setdefault(each.topic, []).append(each)
        self._by_sentence: dict[tuple[Hashable, int], list[Mention]] = {}

    def like(self, mention: Mention) -> list[Mention]:
        """The candidates to compare a mention with."""
        found = self._by_topic.get(mention.topic, [])
        if len(found) <= _MAX_CANDIDATES:
            return found
        wanted = context_of(mention) | dict(roots(mention.reading.forms[mention.first]))
        numbers = found[0].reading.once(Index).search(wanted, _TOP_SENTENCES)
        found = [each for number in numbers for each in self.in_sentence(mention.topic, number)]
        return found[: 2 * _MAX_CANDIDATES]

    def in_sentence(self, topic: Hashable, number: int) -> list[Mention]:
        if not self._by_sentence:
            for each in self.all:
                key = each.topic, sentence_of(each.reading, each.first)
                self._by_sentence.setdefault(key, []).append(each)
        return self._by_sentence.get((topic, number), [])


class Conflict(NamedTuple):
    rival: Mention | None  # the most similar mention with another value
    closeness: float  # of the rival's context, from 0 to 1
    agreement: float  # the same for the most similar mention with the same value

    def strength(self, needed: float) -> float:
        """A confidence from 0 to 1. It is 0.5 if the rival is more similar by `needed`."""
        # In a document, rivals often occur by chance, so an agreeing mention weighs more.
        in_document = bool(self.rival and self.rival.reading.is_long)
        trust = 1 + in_document * _DOCUMENT_BONUS * (1 - self.closeness)
        return min(1.0, max(0.0, self.closeness - trust * self.agreement) / (2 * needed))


def find_conflict(
    mention: Mention,
    own: Mentions,
    evidence: Sequence[Mentions],
    agrees: Callable[[Any, Any], bool] = operator.eq,
    opposes: Callable[[Any, Any], bool] = operator.ne,
) -> Conflict:
    alike = [other for text in evidence for other in text.like(mention)]
    agreeing = [agrees(mention.value, other.value) for other in alike]
    agreement = max((closeness(mention, each) for each in compress(alike, agreeing)), default=0.0)
    scored = [
        (closeness(mention, other), other)
        for other, is_agreeing in zip(
            alike if agreement < _CLEAR_AGREEMENT else (), agreeing, strict=False
        )
        if not is_agreeing and opposes(mention.value, other.value)
    ]
    for near, other in sorted(scored, key=lambda each: -each[0])[:3]:
        # If the prediction also has the rival's value, it added a fact and changed none.
        restated = (each for each in own.like(other) if agrees(each.value, other.value))
        if near > agreement and all(
            closeness(other, each) < 0.8 * closeness(other, mention) for each in restated
        ):
            return Conflict(other, near, agreement)
    return Conflict(None, 0.0, agreement)


def contradiction(span: tuple[int, int], rival: Mention, confidence: float) -> Finding:
    return Finding(*span, rival.words(), confidence, evidence=rival.span())


def closeness(mention: Mention, other: Mention) -> float:
    """The weighted share of a mention's context that the other's context has too."""
    own, others = context_of(mention), context_of(other)
    if own.keys().isdisjoint(others):
        return 0.0
    shared = sum(min(weight, others[root]) for root, weight in own.items() if root in others)
    return shared / sum(own.values())


def context_of(mention: Mention) -> Bag:
    known = mention.reading.once(_context_cache)
    if (key := (mention.first, mention.last, mention.topic == QUANTITY)) not in known:
        known[key] = _context(mention.reading, *key)
        if mention.inner:
            known[key].update(roots(mention.inner))
    return known[key]


def _context_cache(reading: Reading) -> dict[tuple[int, int, bool], Bag]:
    return {}


def _context(reading: Reading, first: int, last: int, of_number: bool) -> Bag:
    """Nearer words weigh more. A number's context has no numbers, as they may be swapped."""
    sentence = reading.once(sentences)[sentence_of(reading, first)]
    forms, tags, meaningful = reading.forms, reading.tags, reading.once(_context_words)
    found: Bag = {}
    for edge, side in (
        ("^", range(first - 1, sentence.first - 1, -1)),
        ("$", range(last + 1, sentence.stop)),
    ):
        nearness, words, in_parentheses = 1.0, 0, False
        for place in side:
            if tags[place] in ("SSO", "SSC") and forms[place] in "()":
                in_parentheses = (forms[place] == "(") == (edge == "$")
            elif in_parentheses:
                continue
            elif place in meaningful and not (of_number and tags[place] in _NUMERAL_TAGS):
                pieces = roots(forms[place])
                for root, information in pieces:
                    weight = nearness * max(information, _MIN_WEIGHT / len(pieces))
                    found[root] = max(found.get(root, 0), weight)
                nearness *= _DECAY
                if (words := words + 1) == _WINDOW:
                    break
            elif tags[place] in ("SP", "JC", "SN") or ends_clause(reading, place):
                nearness *= _BREAK_DECAY if tags[place - 1] != "EC" else 1
        if not words:
            found[edge] = _EDGE_WEIGHT
    return found


def _context_words(reading: Reading) -> set[int]:
    tags, forms = reading.tags, reading.forms
    return {p for p in reading.content if tags[p] not in ("NNB", "SW") and roots(forms[p])}
