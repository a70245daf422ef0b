"""A claim and its evidence, written out so that an inference model can read them alone."""

import re

from koeval._korean.reading.passages import speakers
from koeval._korean.reading.roots import bag_of
from koeval._korean.summaries.claims import Claim

_PREMISE_CHARACTERS = 150
_LONGEST_SENTENCE = 400  # so that a pair fits any usual model
_MASK = re.compile(r"#Person([1-6])#(?: ?([은는이가을를와과의]|에게|한테)(?!\w))?")
# The model hardly tells #Person1# from #Person2#. These end in a vowel, so one particle fits all.
_NAMES = ("철수", "영희", "민호", "수지", "태우", "나래")
_AFTER_VOWEL = {"은": "는", "이": "가", "을": "를", "과": "와"}
_TAKES_DA = ("EP", "VCP", "VA", "XSA")
_IN_NOUN_PHRASE = ("N", "XSN", "XPN", "JKG", "JC", "SL", "SN", "MM")


def hypothesis(claim: Claim) -> str:
    """A clause as a sentence, with the subject that it inherits."""
    summary, clause = claim.summary, claim.clause
    start, end = claim.span()
    last = summary.place(end - 1)
    words = summary.text[start:end]
    apart = summary.starts[last] >= summary.ends[last - 1]  # not so in 나와
    if summary.tags[last] == "EC" and apart and summary.tags[last - 1] in _TAKES_DA:
        words = summary.text[start : summary.starts[last]] + "다."
    inherited = _inherited(claim) if clause.first > clause.passage.first else ""
    return _named(inherited + words[:_LONGEST_SENTENCE])


def _inherited(claim: Claim) -> str:
    summary, sentence = claim.summary, claim.clause.passage
    label = summary.text[sentence.start : summary.starts[sentence.body]]
    own, earlier = range(claim.first + 1, claim.stop), range(sentence.body + 1, claim.first)
    if any(map(summary.marks_topic, own)):
        return label
    marker = next(filter(summary.marks_topic, reversed(earlier)), None)
    if marker is None and not any(map(summary.marks_subject, own)):
        marker = next(filter(summary.marks_subject, earlier), None)
    if marker is None:
        return label
    first = marker - 1
    while first > sentence.body and summary.tags[first - 1].startswith(_IN_NOUN_PHRASE):
        first -= 1
    return f"{label}{summary.text[summary.starts[first] : summary.ends[marker]]} "


def premise(claim: Claim, budget: int = _PREMISE_CHARACTERS) -> str:
    """The evidence, then as many of the next likeliest sentences as fit, in the source's order."""
    index, sentence = claim.source, claim.clause.passage
    wanted = [*claim.evidence[:2], *index.search(claim.roots, 3), *claim.evidence]
    wanted += index.search(bag_of(claim.summary, sentence.first, sentence.stop), 2)
    wanted += index.around(wanted[0] if wanted else 1)
    chosen: dict[int, str] = {}
    for number in dict.fromkeys(wanted):
        text = claim.evidence_text(number)[:_LONGEST_SENTENCE]
        needed = (
            number in claim.evidence[:2]
            and claim.found_in(*chosen, number) > claim.found_in(*chosen) + 0.2
        )
        if not chosen or len(text) <= budget or needed:
            chosen[number], budget = text, budget - len(text)
    lines, speaker = [], ""
    for number in sorted(chosen):
        passage = index.passages[number]
        unnamed = passage.body == passage.first and passage.label != speaker
        label = f"{passage.label}: " if unnamed and index.reading.once(speakers) else ""
        lines.append(label + chosen[number])
        speaker = passage.label
    return _named(" ".join(lines))


def _named(text: str) -> str:
    def name(mask: re.Match[str]) -> str:
        return _NAMES[int(mask[1]) - 1] + _AFTER_VOWEL.get(mask[2], mask[2] or "")

    return _MASK.sub(name, text)
