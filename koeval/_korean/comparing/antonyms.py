"""Common words that were turned into their opposites."""

import functools
from collections.abc import Sequence

from koeval._korean.comparing import claims
from koeval._korean.comparing.claims import Claim
from koeval._korean.comparing.roles import exchanges_arguments
from koeval._korean.reading.predicates import predicates
from koeval._korean.reading.text import Fault, Reading
from koeval._korean.reading.words import lines_of, word_set

_POSITIONS = word_set("전 이전 직전 앞 후 이후 직후 뒤 위 위쪽 아래 밑 아래쪽 왼쪽 오른쪽")
_Entry = tuple[int, bool, str]  # the line of the list, the side, and the start of the tag


@functools.cache
def _opposites() -> dict[str, list[_Entry]]:
    entries: dict[str, list[_Entry]] = {}
    for number, line in enumerate(lines_of("antonyms.txt")):
        for side, words in zip((False, True), line.split("|"), strict=True):
            for form, _, tag in (word.partition("/") for word in words.split()):
                entries.setdefault(form, []).append((number, side, tag))
    return entries


def antonym_faults(prediction: Reading, evidence: Sequence[Reading]) -> list[Fault]:
    opposed = {(line, not side) for line, side in prediction.once(_sides)}
    if all(opposed.isdisjoint(text.once(_sides)) for text in evidence):
        return []
    own, others = prediction.once(_index), [text.once(_index) for text in evidence]
    faults = {}
    for claim in prediction.once(_claims):
        other = claims.rival(claim, own, others, least=2)
        if other and not _is_converse(claim, other):
            expected = other.reading.words(other.first, other.last)
            faults[claim.first] = Fault(*prediction.span(claim.first, claim.last), expected)
    return list(faults.values())


def _is_converse(claim: Claim, other: Claim) -> bool:
    """형이 나보다 크다 is 내가 형보다 작다, and 집 앞의 가게 is 가게 뒤의 집."""
    word, *following = claim.reading.forms[claim.first : claim.first + 2]
    if word in ("더", "덜"):  # 더 싸다 is 덜 비싸다
        return following != list(other.reading.forms[other.first + 1 : other.first + 2])
    if word in _POSITIONS:
        return not claims.follow_same_word(claim, other)
    return exchanges_arguments(claim.reading, claim.first, other.reading, other.first)


def _sides(reading: Reading) -> set[tuple[int, bool]]:
    opposites = _opposites()
    listed = filter(opposites.__contains__, reading.vocabulary)
    return {(line, side) for form in listed for line, side, _ in opposites[form]}


def _claims(reading: Reading) -> list[Claim]:
    found = []
    opposites = _opposites()
    for place in reading.content:
        for line, side, tag in opposites.get(reading.forms[place], ()):
            predicate = reading.once(predicates).get(place)
            # 크지 않다 is neither 크다 nor 작다, so negated words are a topic apart.
            topic = (line, bool(predicate and predicate.negated))
            seems = reading.forms[max(0, place - 1) : place + 1] in (("것", "같"), ("거", "같"))
            if reading.tags[place].startswith(tag) and not seems:
                clues = claims.clues(reading, place, place)
                less = reading.forms[max(0, place - 1) : place] == ("덜",)
                found.append(Claim(topic, side != less, reading, place, place, clues))
    return found


def _index(reading: Reading) -> claims.Index:
    return claims.index(reading.once(_claims))
