"""Runs the five meaning checks, and skips sentences that are copied from the evidence."""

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
    """One check's findings. They are cached, because several metrics use them."""
    known = prediction.once(_fault_cache)
    if (key := (check, *(text.text for text in evidence))) not in known:
        known[key] = CHECKS[check](prediction, evidence)
    return known[key]


def _fault_cache(reading: Reading) -> dict[tuple[str, ...], list[Finding]]:
    return {}


def sure_faults(check: str, prediction: Reading, evidence: Sequence[Reading]) -> list[Finding]:
    """The findings that are confident enough for a flag, except in copied sentences."""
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


_PREFIX_LENGTH = 4  # sentences are indexed by their first characters
_STOP = re.compile(r"[.!?](?!\d)")
# Characters that are ignored in a copy. The point of 3.5 is kept.
_IGNORED = re.compile(r"[\s!\"'“”‘’]|\.(?!\d)")


def copied_sentences(prediction: Reading, source: Reading) -> set[Sentence]:
    """The sentences that copy whole source sentences. 5명이 다쳤다 is no copy of 15명이 다쳤다.

    Kiwi may split the copy and the source differently, so the copy is matched as one string.
    """
    known, lengths = source.once(_normalized_sentences)
    own = prediction.once(sentences)
    # A label such as 요약: need not be in the source, but a speaker's name must.
    is_dialogue = bool(source.once(speakers))
    bodies = ("" if is_dialogue else words_of(prediction, each) for each in own)
    wholes = (prediction.text[each.start : each.end] for each in own)
    pieces = [_normalized(body or whole) for body, whole in zip(bodies, wholes, strict=True)]
    text, copied = "".join(pieces), set()
    start = reached = 0
    for sentence, piece in zip(own, pieces, strict=True):
        reached, start = max(reached, start), start + len(piece)
        while reached < start:
            prefixes = (text[reached : reached + size] for size in range(1, _PREFIX_LENGTH + 1))
            sizes = (size for prefix in prefixes for size in lengths.get(prefix, ()))
            if not (found := [n for n in sizes if text[reached : reached + n] in known]):
                break
            reached += max(found)
        if piece and reached >= start:
            copied.add(sentence)
    return copied


def _normalized(text: str) -> str:
    return _IGNORED.sub("", text)


def _normalized_sentences(reading: Reading) -> tuple[set[str], dict[str, set[int]]]:
    """The sentences, with and without their labels, and their lengths by prefix."""
    text = reading.text
    cuts = sorted(
        {0, len(text), *reading.sentence_starts, *(s.end() for s in _STOP.finditer(text))}
    )
    found = {_normalized(text[start:end]) for start, end in pairwise(cuts)}
    found |= {each.partition(":")[2] for each in found if not re.search(r"\d:\d", each)}
    found |= {_normalized(words_of(reading, each)) for each in reading.once(sentences)}
    lengths: dict[str, set[int]] = {}
    for sentence in filter(None, found):
        lengths.setdefault(sentence[:_PREFIX_LENGTH], set()).add(len(sentence))
    return found, lengths
