"""Find the sentences of a text, however long, that bear on a claim."""

import math
from heapq import nlargest

from koeval._korean.reading.passages import passages
from koeval._korean.reading.roots import Bag, bag_of
from koeval._korean.reading.text import Reading

_MOST_POSTINGS = 50  # a root that is in more sentences only helps to choose among those found
_RESCORED = 20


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
