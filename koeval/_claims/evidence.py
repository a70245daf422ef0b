"""Finds the sentences of a source, however long, that bear on a claim."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

import numpy as np

from koeval._claims.claims import Claim
from koeval._claims.rewriting import rewritten, row_key, table_rows, with_names
from koeval._claims.weights import fitted_weights
from koeval._korean.reading.sentences import sentences, speakers
from koeval._korean.reading.text import Reading
from koeval._korean.reading.words import bag_of
from koeval._util.arrays import Floats

# These give about 310 characters a claim. More finds little more, and is slower.
_MOST_EVIDENCE = 480  # characters
_READ_WHOLE = 300  # characters
_LEAST_WORTH = 0.0004  # a sentence's chance of deciding the claim, for each of its characters
_CANDIDATES = 50  # sentences, so that a longer source does not thin out the chances
_SAYS_LITTLE = re.compile(r"\D{,13}")  # 네. and 맞아요. join the sentence after them
_LONGEST_QUOTE = 300  # characters
_GAP = "…"  # tells the model that sentences are left out
_WORD = re.compile(r"[가-힣]+|[a-z]+|\d+")
_NEARNESS = np.array([math.exp(-abs(step) / 3) * bool(step) for step in range(-9, 10)])


class Snippet(NamedTuple):
    """A sentence of a source. `text` is rewritten for the model, and lacks the label."""

    start: int
    end: int
    label: str  # who speaks it, or what its line is about
    text: str
    turn_start: int  # where its label stands, or its own start if that is far or absent


class TermIndex:
    """Which of some texts hold each term."""

    def __init__(self, texts: Iterable[Iterable[str]], count: int) -> None:
        self._count = count
        self.postings: dict[str, list[int]] = {}
        for number, own in enumerate(texts):
            for term in own:
                self.postings.setdefault(term, []).append(number)

    def idf(self, terms: Iterable[str]) -> dict[str, float]:
        """A term that no text holds counts as the rarest."""
        return {t: math.log(1 + self._count / len(self.postings.get(t, [0]))) for t in terms}

    def overlaps(self, weights: Mapping[str, float]) -> Floats:
        """For each text, the sum of weight times idf over the terms that it holds."""
        found = np.zeros(self._count)
        for term, weight in weights.items():
            if numbers := self.postings.get(term):
                found[numbers] += weight * math.log(1 + self._count / len(numbers))
        return found


class Source:
    """A source's sentences, indexed for retrieval."""

    def __init__(self, reading: Reading, raw: str) -> None:
        """`raw` is the text as it was given, which still has its tabs."""
        self.reading = reading
        self.snippets = own = _snippets(reading, table_rows(raw))
        self.bags = [
            bag_of(reading, reading.place(s.start), reading.place(s.end - 1) + 1) for s in own
        ]
        self.by_root = TermIndex(self.bags, len(own))
        self.by_pair = TermIndex((syllable_pairs(f"{s.label} {s.text}") for s in own), len(own))
        self._lengths = np.array([len(each.label) + len(each.text) for each in own])
        self._asks = np.array(["?" in each.text for each in own], dtype=float)

    def pairs_of(self, number: int) -> set[str]:
        return set(syllable_pairs(f"{self.snippets[number].label} {self.snippets[number].text}"))

    def features(self, claim: Claim, cosines: Floats | None = None) -> dict[str, Floats]:
        """What speaks for each sentence as evidence. `cosines` are a sentence encoder's."""
        words = _relative(self.by_root.overlaps(claim.roots))
        pairs = _relative(self.by_pair.overlaps(syllable_pairs(claim.text)))
        meaning = (
            words * 0 if cosines is None else (cosines - cosines.mean()) / (cosines.std() + 1e-6)
        )
        # An answer or a correction stands near what it is about, and often in other words.
        matches = _relative(np.maximum(0, words + pairs + meaning / 4)) ** 2
        reach = len(_NEARNESS) // 2
        return {
            "words": np.sqrt(words),
            "syllable_pairs": pairs,
            "meaning": meaning,
            "near_match": np.convolve(matches, _NEARNESS)[reach:-reach],
            "after_match": np.r_[0, matches[:-1]],
            "answers_match": np.r_[0, (matches * self._asks)[:-1]],
            "asks": self._asks,
        }

    def relevance(self, claim: Claim, cosines: Floats | None = None) -> Floats:
        """The log odds that each sentence decides the claim, but for a constant."""
        weights, features = fitted_weights()["retrieval"], self.features(claim, cosines)
        return np.asarray(sum(weights[name] * values for name, values in features.items()))

    def evidence(self, relevance: Floats) -> list[int]:
        """The most relevant sentence, then all that are likely enough for their length.

        So a claim with a clear match gets little evidence, and a vague one gets more.
        """
        ranked = np.argsort(-relevance, kind="stable")[:_CANDIDATES]
        if self._lengths.sum() <= _READ_WHOLE:
            return list(ranked.tolist())
        odds = np.exp(relevance[ranked] - relevance[ranked[0]])
        worth = odds / odds.sum() / (1 + self._lengths[ranked])
        chosen, left = [int(ranked[0])], _MOST_EVIDENCE - self._lengths[ranked[0]]
        for place in np.argsort(-worth, kind="stable"):
            number = int(ranked[place])
            if place and worth[place] >= _LEAST_WORTH and self._lengths[number] <= left:
                chosen.append(number)
                left -= self._lengths[number]
        return chosen

    def premise(self, numbers: Sequence[int]) -> str:
        """These sentences in the source's order, each turn with its speaker."""
        pieces: list[str] = []
        last = None
        for number in sorted(numbers):
            label, text = self.snippets[number][2:4]
            goes_on = last is not None and self.snippets[last].label == label
            pieces += [_GAP] if last is not None and number > last + 1 else []
            pieces.append(text if goes_on or not label else f"{label}: {text}")
            last = number
        return " ".join(pieces)

    def span(self, number: int) -> tuple[int, int]:
        """Where to quote a sentence from, so that it shows who speaks."""
        return self.snippets[number].turn_start, self.snippets[number].end

    def snippet_at(self, position: int) -> int:
        return max(0, bisect_right(self.snippets, position, key=lambda each: each.start) - 1)


class Case(NamedTuple):
    """What a checker is asked: does the source support each of these claims?"""

    prediction: Reading
    claims: list[Claim]
    source: Source


def _relative(values: Floats) -> Floats:
    return np.asarray(values / (values.max() + 1e-6))


def syllable_pairs(text: str) -> dict[str, float]:
    """Pairs of syllables, whole numbers and Latin words, in order. Pairs survive any particle."""
    found = []
    for word in _WORD.findall(text.lower()):
        is_whole = len(word) == 1 or word.isascii()
        found += [word] if is_whole else [word[at : at + 2] for at in range(len(word) - 1)]
    return dict.fromkeys(found, 1.0)


def _snippets(reading: Reading, rows: dict[str, str]) -> list[Snippet]:
    lines = reading.text.split("\n")
    line_starts = [0, *accumulate(len(line) + 1 for line in lines)]
    is_dialogue = bool(reading.once(speakers))
    found: list[Snippet] = []
    label, turn_start = "", 0
    by_line = groupby(
        reading.once(sentences), lambda each: bisect_right(line_starts, each.start) - 1
    )
    for line, own in by_line:
        start = line_starts[line]
        if rows and (row := rows.get(row_key(lines[line]))):
            found.append(Snippet(start, start + len(lines[line]), "", f"{row}.", start))
            continue
        for sentence in own:
            label = sentence.label if is_dialogue or sentence.body > sentence.first else label
            turn_start = sentence.start if sentence.body > sentence.first else turn_start
            if sentence.body == sentence.stop:
                continue
            speaker = label if is_dialogue else ""
            text = rewritten(reading, reading.starts[sentence.body], sentence.end, speaker)
            last = found[-1] if found and found[-1].start >= start else None
            if last and _SAYS_LITTLE.fullmatch(last.text) and last.label == with_names(label):
                found[-1] = last._replace(end=sentence.end, text=f"{last.text} {text}")
            elif _WORD.search(text.lower()):
                near = label and sentence.end - turn_start <= _LONGEST_QUOTE
                quoted_from = turn_start if near else sentence.start
                name = with_names(label)
                found.append(Snippet(sentence.start, sentence.end, name, text, quoted_from))
        if found and found[-1].start >= start:  # a label on a line of its own is the next line's
            label = ""
    return found
