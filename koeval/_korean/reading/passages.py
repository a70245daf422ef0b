"""A text's sentences, and who speaks each."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from koeval._korean.reading.text import Reading
from koeval._text.clean import MASK

_LABEL = re.compile(
    rf"(?:^ *|(?={MASK.pattern}))"
    r"(?:([^\s:\d][^:\n.?!,]{0,19}?) ?:(?!//)|\[([^\[\]\n]{1,20})\]) *",
    re.MULTILINE,
)
_CODE_NAME = re.compile(r"[#A-Z]|\w+ ?\d$")
_LONGEST = 150  # morphemes: text with no full stop is cut, so that no step grows with its square


class Passage(NamedTuple):
    """A sentence. Its morphemes run from `first` to before `stop`; its words begin at `body`."""

    first: int
    body: int  # after a label such as 민수: or 장소:
    stop: int
    start: int
    end: int
    label: str  # of its line, or of the turn that it goes on with


def passages(reading: Reading) -> list[Passage]:
    text, starts = reading.text, reading.starts
    labels = {
        label.start(): label
        for label in (_LABEL.finditer(text) if ":" in text or "[" in text else ())
    }
    cuts = {bisect_left(starts, at) for at in (0, *reading.sentence_starts, *labels, len(text))}
    found = []
    labelled, name, body = iter(labels.values()), "", 0
    label = next(labelled, None)
    ordered = sorted(cuts | {len(starts)})
    for opening, closing in pairwise(ordered):
        while label and label.start() <= starts[opening]:
            name, body = (label[1] or label[2]).strip(), bisect_left(starts, label.end())
            label = next(labelled, None)
        for first in range(opening, closing, _LONGEST):
            stop = min(first + _LONGEST, closing)
            end = max(reading.ends[max(first, stop - 3) : stop])
            found.append(
                Passage(first, min(max(first, body), stop), stop, starts[first], end, name)
            )
    return found


def words_of(reading: Reading, passage: Passage) -> str:
    """Without the label."""
    has_words = passage.body < passage.stop
    return reading.text[reading.starts[passage.body] : passage.end] if has_words else ""


def passage_of(reading: Reading, place: int) -> int:
    return max(0, bisect_right(reading.once(_firsts), place) - 1)


def _firsts(reading: Reading) -> list[int]:
    return [each.first for each in reading.once(passages)]


def speakers(reading: Reading) -> list[str]:
    """None, unless it is a dialogue. A notice has labels too, but they neither recur nor name."""
    turns = [each for each in reading.once(passages) if each.body > each.first]
    counts = Counter(each.label for each in turns)
    named = {
        each.label
        for each in turns
        if "NNP" in reading.tags[each.first : each.body] or _CODE_NAME.match(each.label)
    }
    spoken = sum(count for name, count in counts.items() if count > 1 or name in named)
    lines = sum(bool(line.strip()) for line in reading.text.split("\n"))
    return list(counts) if len(counts) > 1 and 2 * spoken > max(len(turns), lines / 2) else []
