"""A claim and its evidence, written out so that an inference model can read them alone."""

import re

from koeval._korean.reading.passages import speakers
from koeval._korean.reading.roots import bag_of
from koeval._korean.summaries.claims import Claim

_ADDS = 0.12  # of the claim
_PREMISE_CHARACTERS = 300
_LONGEST_SENTENCE = 400  # so that a pair fits any usual model
_MASK = re.compile(r"#Person([1-6])#(?: ?([은는이가을를와과의]|에게|한테)(?!\w))?")
# The model hardly tells #Person1# from #Person2#. These end in a vowel, so one particle fits all.
_NAMES = ("철수", "영희", "민호", "수지", "태우", "나래")
_AFTER_VOWEL = {"은": "는", "이": "가", "을": "를", "과": "와"}
_TAKES_DA = ("EP", "VCP", "VA", "XSA")
_IN_NOUN_PHRASE = ("N", "XSN", "XPN", "JKG", "JC", "SL", "SN", "MM")


def hypothesis(claim: Claim) -> str:
    """A clause as a sentence, with the topic that it inherits. A label, as in 비용:, misleads."""
    summary, sentence = claim.summary, claim.clause.passage
    end = claim.span()[1]
    last = summary.place(end - 1)
    start = summary.starts[claim.first]
    words = summary.text[start:end]
    apart = summary.starts[last] >= summary.ends[last - 1]  # not so in 나와
    if summary.tags[last] == "EC" and apart and summary.tags[last - 1] in _TAKES_DA:
        words = summary.text[start : summary.starts[last]] + "다."
    speaks = sentence.body > sentence.first and sentence.label in claim.source.reading.once(
        speakers
    )
    return _named(f"{sentence.label}: " * speaks + _topic(claim) + words[:_LONGEST_SENTENCE])


def _topic(claim: Claim) -> str:
    summary, sentence = claim.summary, claim.clause.passage
    marker = next(filter(summary.marks_topic, range(claim.first - 1, sentence.body, -1)), None)
    if marker is None or any(map(summary.marks_subject, range(claim.first + 1, claim.stop))):
        return ""
    first = marker - 1
    while first > sentence.body and summary.tags[first - 1].startswith(_IN_NOUN_PHRASE):
        first -= 1
    return summary.text[summary.starts[first] : summary.ends[marker]] + " "


def reads_whole_source(claim: Claim) -> bool:
    source = claim.source.reading
    return not source.is_long and len(source.text) <= _PREMISE_CHARACTERS


def premise(claim: Claim) -> str:
    """The evidence, in the source's order. Other sentences distract, so few are added.

    Where little of the claim was found, the search may have missed, and more are worth it.
    """
    if reads_whole_source(claim):
        return _named(" ".join(claim.source.reading.text.split()))
    index, sentence = claim.source, claim.clause.passage
    chosen: list[int] = []
    for number in claim.evidence:
        if not chosen or claim.found_in(*chosen, number) > claim.found_in(*chosen) + _ADDS:
            chosen.append(number)
    others = index.search(claim.roots, 3)
    others += index.search(bag_of(claim.summary, sentence.first, sentence.stop), 2)
    others += index.around(others[0] if others else 1)
    budget = _PREMISE_CHARACTERS * (1 - claim.found_in(*chosen))
    budget -= sum(len(claim.evidence_text(number)) for number in chosen)
    for number in (each for each in others if each not in chosen):
        if len(claim.evidence_text(number)) <= budget or not chosen:
            chosen.append(number)
            budget -= len(claim.evidence_text(number))
    lines, speaker = [], ""
    for number in sorted(chosen):
        passage = index.passages[number]
        unnamed = passage.body == passage.first and passage.label != speaker
        label = f"{passage.label}: " if unnamed and index.reading.once(speakers) else ""
        lines.append(label + claim.evidence_text(number)[:_LONGEST_SENTENCE])
        speaker = passage.label
    return _named(" ".join(lines))


def _named(text: str) -> str:
    def name(mask: re.Match[str]) -> str:
        return _NAMES[int(mask[1]) - 1] + _AFTER_VOWEL.get(mask[2], mask[2] or "")

    return _MASK.sub(name, text)
