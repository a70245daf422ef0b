"""Which sentences of a prediction stand in its source word for word."""

import re
from itertools import pairwise

from koeval._korean.reading.passages import Passage, passages, speakers, words_of
from koeval._korean.reading.text import Reading

_OPENING = 4  # characters by which a sentence is looked up
_STOP = re.compile(r"[.!?](?!\d)")
# A quotation may gain or lose these. The point of 3.5 is not one of them.
_LOOSE = re.compile(r"[\s!\"'“”‘’]|\.(?!\d)")


def copied_passages(prediction: Reading, source: Reading) -> set[Passage]:
    """Those made of whole sentences of the source: 5명이 다쳤다 is no copy of 15명이 다쳤다.

    An extract may be cut into sentences otherwise than its source, so it is matched as one text.
    """
    sentences, lengths = source.once(_sentences)
    own = prediction.once(passages)
    # A label is the summary's own, unless it says who speaks.
    is_dialogue = bool(source.once(speakers))
    bodies = ("" if is_dialogue else words_of(prediction, each) for each in own)
    wholes = (prediction.text[each.start : each.end] for each in own)
    pieces = [_squeezed(body or whole) for body, whole in zip(bodies, wholes, strict=True)]
    text, copied = "".join(pieces), set()
    start = reached = 0
    for passage, piece in zip(own, pieces, strict=True):
        reached, start = max(reached, start), start + len(piece)
        while reached < start:
            openings = (text[reached : reached + size] for size in range(1, _OPENING + 1))
            sizes = (size for opening in openings for size in lengths.get(opening, ()))
            if not (found := [n for n in sizes if text[reached : reached + n] in sentences]):
                break
            reached += max(found)
        if piece and reached >= start:
            copied.add(passage)
    return copied


def _squeezed(text: str) -> str:
    return _LOOSE.sub("", text)


def _sentences(reading: Reading) -> tuple[set[str], dict[str, set[int]]]:
    """Each sentence, with and without its label; and their lengths by how they begin."""
    text = reading.text
    cuts = sorted(
        {0, len(text), *reading.sentence_starts, *(s.end() for s in _STOP.finditer(text))}
    )
    found = {_squeezed(text[start:end]) for start, end in pairwise(cuts)}
    found |= {each.partition(":")[2] for each in found if not re.search(r"\d:\d", each)}
    found |= {_squeezed(words_of(reading, each)) for each in reading.once(passages)}
    lengths: dict[str, set[int]] = {}
    for sentence in filter(None, found):
        lengths.setdefault(sentence[:_OPENING], set()).add(len(sentence))
    return found, lengths
