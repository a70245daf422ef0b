"""Finds words that were replaced by their antonyms."""

import functools
from collections.abc import Sequence

from koeval._korean.comparing.mentions import Mention, Mentions, contradiction, find_conflict
from koeval._korean.comparing.roles import exchanges_arguments
from koeval._korean.findings import Finding
from koeval._korean.reading.predicates import predicates
from koeval._korean.reading.text import Reading
from koeval._korean.reading.words import lines_of, word_set

_MARGIN = 0.25  # by which the rival's context must be more similar
_DOCUMENT_MARGIN = 0.1
# These depend on the point of view, which a summary may change: 가다 and 오다.
_BY_VIEWPOINT = word_set("가 오 주 보내 받 들어가 들어오 나가 나오")
_POSITIONS = word_set("전 이전 직전 앞 후 이후 직후 뒤 위 위쪽 아래 밑 아래쪽 왼쪽 오른쪽")
_Entry = tuple[int, bool, str]  # the line in antonyms.txt, the side of its |, and a tag prefix


@functools.cache
def _opposites() -> dict[str, list[_Entry]]:
    entries: dict[str, list[_Entry]] = {}
    for number, line in enumerate(lines_of("antonyms.txt")):
        for side, words in zip((False, True), line.split("|"), strict=True):
            for form, _, tag in (word.partition("/") for word in words.split()):
                entries.setdefault(form, []).append((number, side, tag))
    return entries


def antonym_faults(prediction: Reading, evidence: Sequence[Reading]) -> list[Finding]:
    stated = {(line, not side) for text in evidence for line, side in text.once(_sides)}
    if not (opposed := {line for line, _ in stated & prediction.once(_sides)}):
        return []
    own, others = prediction.once(_mentions), [text.once(_mentions) for text in evidence]
    faults: dict[int, Finding] = {}
    for mention in (each for each in own.all if each.topic[0] in opposed):
        found = find_conflict(mention, own, others)
        if found.rival and not _is_converse(mention, found.rival):
            strength = found.strength(_MARGIN + found.rival.reading.is_long * _DOCUMENT_MARGIN)
            if found.rival.reading.is_long and prediction.forms[mention.first] in _BY_VIEWPOINT:
                continue
            if mention.first not in faults or strength > faults[mention.first].confidence:
                span = prediction.span(mention.first, mention.last)
                faults[mention.first] = contradiction(span, found.rival, strength)
    return list(faults.values())


def _is_converse(claim: Mention, other: Mention) -> bool:
    """형이 나보다 크다 is 내가 형보다 작다, and 집 앞의 가게 is 가게 뒤의 집."""
    word, *following = claim.reading.forms[claim.first : claim.first + 2]
    if word in ("더", "덜"):  # 더 싸다 is 덜 비싸다
        return following != list(other.reading.forms[other.first + 1 : other.first + 2])
    if word in _POSITIONS:
        return claim.reading.word_before(claim.first) != other.reading.word_before(other.first)
    return exchanges_arguments(claim.reading, claim.first, other.reading, other.first)


def _sides(reading: Reading) -> set[tuple[int, bool]]:
    opposites = _opposites()
    listed = filter(opposites.__contains__, reading.vocabulary)
    return {(line, side) for form in listed for line, side, _ in opposites[form]}


def _mentions(reading: Reading) -> Mentions:
    found = []
    opposites = _opposites()
    for place in reading.content:
        for line, side, tag in opposites.get(reading.forms[place], ()):
            predicate = reading.once(predicates).get(place)
            # 크지 않다 is neither 크다 nor 작다, so a negated word is a separate topic.
            topic = (line, bool(predicate and predicate.negated))
            seems = reading.forms[max(0, place - 1) : place + 1] in (("것", "같"), ("거", "같"))
            greatly = reading.forms[place : place + 2] == ("크", "게")  # 크게 줄었다 is no rise
            if reading.tags[place].startswith(tag) and not seems and not greatly:
                less = reading.forms[max(0, place - 1) : place] == ("덜",)
                found.append(Mention(topic, side != less, reading, place, place))
    return Mentions(found)
