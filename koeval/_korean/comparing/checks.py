"""The five meaning checks, and the copied sentences that need none."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

from koeval._korean.comparing.antonyms import antonym_faults
from koeval._korean.comparing.names import name_faults
from koeval._korean.comparing.negation import negation_faults
from koeval._korean.comparing.numbers import number_faults
from koeval._korean.comparing.roles import role_faults
from koeval._korean.findings import SURE, Finding
from koeval._korean.reading.sentences import Sentence, sentence_of, sentences, speakers, words_of
from koeval._korean.reading.text import Reading

CHECKS: dict[str, Callable[[Reading, Sequence[Reading]], list[Finding]]] = {
    "number_error": number_faults,
    "negation_flip": negation_faults,
    "name_error": name_faults,
    "role_swap": role_faults,
    "antonym": antonym_faults,
}


def faults(check: str, prediction: Reading, evidence: Sequence[Reading]) -> list[Finding]:
    """What one check finds. It runs once for the same texts, however many metrics ask."""
    known = prediction.once(_no_faults_yet)
    if (key := (check, *(text.text for text in evidence))) not in known:
        known[key] = CHECKS[check](prediction, evidence)
    return known[key]


def _no_faults_yet(reading: Reading) -> dict[tuple[str, ...], list[Finding]]:
    return {}


def sure_faults(check: str, prediction: Reading, evidence: Sequence[Reading]) -> list[Finding]:
    """Those worth a flag. A sentence that is copied from the evidence has none."""
    if not evidence or prediction in evidence:
        return []
    sure = [each for each in faults(check, prediction, evidence) if each.confidence >= SURE]
    if not sure:
        return []
    copied = set().union(*(copied_sentences(prediction, text) for text in evidence))
    own = prediction.once(sentences)
    return [
        f for f in sure if own[sentence_of(prediction, prediction.place(f.start))] not in copied
    ]


_OPENING = 4  # characters by which a sentence is looked up
_STOP = re.compile(r"[.!?](?!\d)")
# A quotation may gain or lose these. The point of 3.5 is not one of them.
_LOOSE = re.compile(r"[\s!\"'“”‘’]|\.(?!\d)")


def copied_sentences(prediction: Reading, source: Reading) -> set[Sentence]:
    """Those made of whole sentences of the source: 5명이 다쳤다 is no copy of 15명이 다쳤다.

    An extract may be cut into sentences otherwise than its source, so it is matched as one text.
    """
    known, lengths = source.once(_squeezed_sentences)
    own = prediction.once(sentences)
    # A label is the summary's own, unless it says who speaks.
    is_dialogue = bool(source.once(speakers))
    bodies = ("" if is_dialogue else words_of(prediction, each) for each in own)
    wholes = (prediction.text[each.start : each.end] for each in own)
    pieces = [_squeezed(body or whole) for body, whole in zip(bodies, wholes, strict=True)]
    text, copied = "".join(pieces), set()
    start = reached = 0
    for sentence, piece in zip(own, pieces, strict=True):
        reached, start = max(reached, start), start + len(piece)
        while reached < start:
            openings = (text[reached : reached + size] for size in range(1, _OPENING + 1))
            sizes = (size for opening in openings for size in lengths.get(opening, ()))
            if not (found := [n for n in sizes if text[reached : reached + n] in known]):
                break
            reached += max(found)
        if piece and reached >= start:
            copied.add(sentence)
    return copied


def _squeezed(text: str) -> str:
    return _LOOSE.sub("", text)


def _squeezed_sentences(reading: Reading) -> tuple[set[str], dict[str, set[int]]]:
    """Each sentence, with and without its label; and their lengths by how they begin."""
    text = reading.text
    cuts = sorted(
        {0, len(text), *reading.sentence_starts, *(s.end() for s in _STOP.finditer(text))}
    )
    found = {_squeezed(text[start:end]) for start, end in pairwise(cuts)}
    found |= {each.partition(":")[2] for each in found if not re.search(r"\d:\d", each)}
    found |= {_squeezed(words_of(reading, each)) for each in reading.once(sentences)}
    lengths: dict[str, set[int]] = {}
    for sentence in filter(None, found):
        lengths.setdefault(sentence[:_OPENING], set()).add(len(sentence))
    return found, lengths
