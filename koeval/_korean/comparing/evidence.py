"""Find the sentences of a text, however long, that bear on a claim."""

import math
import re
from heapq import nlargest
from itertools import pairwise

from koeval._korean.reading.passages import Passage, passages
from koeval._korean.reading.roots import Bag, bag_of
from koeval._korean.reading.text import Reading

_MOST_POSTINGS = 50  # a root that is in more sentences only helps to choose among those found
_RESCORED = 20
_OPENING = 6  # characters by which a sentence is looked up
_AFTER_STOP = re.compile(r"[.!?:](?!\d)")
_EDGES = " .!\"'“”‘’"


class Index:
    """A text's sentences, by the roots that they hold."""

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.passages = reading.once(passages)
        self.bags = [bag_of(reading, each.body, each.stop) for each in self.passages]
        self.postings: dict[str, list[int]] = {}
        for number, roots in enumerate(self.bags):
            for root in roots:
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


def copied_passages(prediction: Reading, source: Reading) -> set[Passage]:
    """Those that stand in the source word for word, from a sentence's start to a stop."""
    text, openings, ends = source.once(_verbatim)
    copied = set()
    reached = 0  # an extract may be cut into sentences otherwise than its source
    for passage in prediction.once(passages):
        words = "".join(prediction.text[passage.start : passage.end].split()).strip(_EDGES)
        while text[reached : reached + 1] and text[reached] in _EDGES:
            reached += 1
        for start in (reached, *openings.get(words[:_OPENING], ())):
            end = start + len(words)
            goes_on = prediction.text[passage.end - 1] not in ".!?" and passage.stop < len(
                prediction.forms
            )
            if text.startswith(words, start) and (goes_on or end in ends):
                copied.add(passage)
                reached = end
                break
    return copied


def _verbatim(reading: Reading) -> tuple[str, dict[str, list[int]], set[int]]:
    """The text without spaces, where its sentences begin by their openings, and where they end."""
    cuts = {0, len(reading.text), *reading.sentence_starts}
    cuts.update(stop.end() for stop in _AFTER_STOP.finditer(reading.text))
    ordered = sorted(cuts)
    pieces = ["".join(reading.text[a:b].split()) for a, b in pairwise(ordered)]
    text = "".join(pieces)
    openings: dict[str, dict[str, int]] = {}
    ends, reached = set(), 0
    for piece in pieces:
        start = reached + len(piece) - len(piece.lstrip(_EDGES))
        ends.add(reached + len(piece.rstrip(_EDGES)))
        for opening in {text[start : start + _OPENING], piece.strip(_EDGES)[:_OPENING]}:
            openings.setdefault(opening, {}).setdefault(piece, start)
        reached += len(piece)
    return text, {key: list(each.values()) for key, each in openings.items()}, ends
