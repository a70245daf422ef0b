"""A text's sentences and clauses, and who speaks each."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from koeval._korean.reading.text import Reading
from koeval._korean.reading.words import word_set
from koeval._text.clean import MASK

# Chat exports and transcripts put a time before or after the speaker's name.
_TIME = (
    r"[\[(]?(?:\d{4}[.년/-] ?\d\d?[.월/-] ?\d\d?[.일]? )?(?:오[전후] ?)?"
    r"\d\d?:\d\d(?::\d\d)?(?: ?[AP]M)?[\])]?,? *"
)
_NAME = r"(?!\d+[^\w])[^\s:\[][^:\n.?!,]{0,19}?"
_LABEL = re.compile(
    rf"(?:^ *(?:{_TIME})?|(?={MASK.pattern}))(?:"
    rf"({_NAME}) ?(?:{_TIME})?:(?!//|(?<=\d:)\d)"  # 민수: 안녕
    rf"|\[(?!{_TIME})([^\[\]\n]{{1,20}})\] *(?:{_TIME})?:?"  # [민수] [오후 8:02] 안녕
    rf"|({_NAME}) +{_TIME}\n"  # 민수 20:02, on a line of its own
    r"|((?:참석자|화자|발화자|Speaker) ?\d\d?)(?=\s)"  # as speech recognizers write it
    r") *",
    re.MULTILINE,
)
_CODE_NAME = re.compile(r"[#A-Z]|\w+ ?\d$")
_MAX_LENGTH = 150  # morphemes. A longer sentence is cut, to avoid quadratic time


class Sentence(NamedTuple):
    """`first`, `body` and `stop` are morpheme indexes. `start` and `end` are character offsets."""

    first: int
    body: int  # after a label such as 민수: or 장소:
    stop: int
    start: int
    end: int
    label: str  # the latest label at or before this sentence


def sentences(reading: Reading) -> list[Sentence]:
    text, starts = reading.text, reading.starts
    labels = {label.start(): label for label in _LABEL.finditer(text)}
    cuts = {bisect_left(starts, at) for at in (0, *reading.sentence_starts, *labels, len(text))}
    found = []
    labelled, name, body = iter(labels.values()), "", 0
    label = next(labelled, None)
    ordered = sorted(cuts | {len(starts)})
    for opening, closing in pairwise(ordered):
        while label and label.start() <= starts[opening]:
            name, body = (
                label[label.lastindex or 0].strip(),
                bisect_left(starts, label.end()),
            )
            label = next(labelled, None)
        for first in range(opening, closing, _MAX_LENGTH):
            stop = min(first + _MAX_LENGTH, closing)
            end = max(reading.ends[max(first, stop - 3) : stop])
            found.append(
                Sentence(first, min(max(first, body), stop), stop, starts[first], end, name)
            )
    return found


def words_of(reading: Reading, sentence: Sentence) -> str:
    """The sentence's text without its label."""
    has_words = sentence.body < sentence.stop
    return reading.text[reading.starts[sentence.body] : sentence.end] if has_words else ""


def sentence_of(reading: Reading, place: int) -> int:
    return max(0, bisect_right(reading.once(_firsts), place) - 1)


def _firsts(reading: Reading) -> list[int]:
    return [each.first for each in reading.once(sentences)]


def speakers(reading: Reading) -> list[str]:
    """Empty unless the text is a dialogue, whose labels repeat or are names (unlike 장소:)."""
    turns = [each for each in reading.once(sentences) if each.body > each.first]
    counts = Counter(each.label for each in turns)
    named = {
        each.label
        for each in turns
        if "NNP" in reading.tags[each.first : each.body] or _CODE_NAME.match(each.label)
    }
    spoken = sum(count for name, count in counts.items() if count > 1 or name in named)
    lines = sum(bool(line.strip()) for line in reading.text.split("\n"))
    return list(counts) if len(counts) > 1 and 2 * spoken > max(len(turns), lines / 2) else []


_CONNECTIVES = word_set(
    "고 고요 며 으며 지만 나 으나 는데 은데 ᆫ데 는데요 면서 으면서 어서 어 라 라서 므로 으므로 "
    "니 으니 니까 으니까 자 되 지요"
)
_FEWEST_WORDS = 3


class Clause(NamedTuple):
    first: int
    stop: int
    sentence: Sentence


def ends_clause(reading: Reading, place: int) -> bool:
    """A connective ends a clause, unless a verb follows: 먹고 싶다, 그만두고 나서."""
    if reading.tags[place] != "EC" or reading.forms[place] not in _CONNECTIVES:
        return False
    following = reading.tags[place + 1 : place + 2]
    return bool(following) and following[0][0] not in "VJE"


def clauses(reading: Reading, sentence: Sentence) -> list[Clause]:
    """A clause that is too short to check stays joined to its neighbour."""
    tags = reading.tags
    cuts = [sentence.first]
    for place in range(sentence.body, sentence.stop - 1):
        if tags[place] == "EC" and ends_clause(reading, place):
            cut = place + 1 + (tags[place + 1] == "SP")
            sides = (reading.content_in(cuts[-1], cut), reading.content_in(cut, sentence.stop))
            if len(sides[0]) >= _FEWEST_WORDS and len(sides[1]) >= _FEWEST_WORDS - 1:
                cuts.append(cut)
    return [Clause(*each, sentence) for each in zip(cuts, [*cuts[1:], sentence.stop], strict=True)]


def span_of(reading: Reading, clause: Clause) -> tuple[int, int]:
    last = (
        clause.stop - 1 - (reading.tags[clause.stop - 1] == "SP" and clause.stop - 1 > clause.first)
    )
    return reading.starts[clause.first], max(reading.ends[max(clause.first, last - 2) : last + 1])
