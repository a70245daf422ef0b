"""Short answers, spelled so that 서울입니다 is 서울 and 세 명 is 3명."""

import re
from collections import Counter
from itertools import accumulate
from typing import NamedTuple

from koeval._korean.reading.quantities import quantities
from koeval._korean.reading.text import Reading
from koeval._text.analysis import PUNCTUATION_TAGS
from koeval._text.modes import carries_meaning

# 3시부터 is not 3시까지.
_TELLING_PARTICLES = ("부터", "까지", "보다")
_COPULA = re.compile(r"(?<=.)(?:입니다|이었습니다|였습니다|이에요|예요|이었어요|였어요)\W{0,9}$")
_SIGN_IN_NAME = re.compile(r"(?<=[A-Za-z])#")  # C#
_PERCENT = {"퍼센트": "%", "프로": "%"}
_UNIT_OF_TEXT = re.compile(r"<[^<>]+>|[a-z]+|.")


class Spelling(NamedTuple):
    """A text without spaces and punctuation. A match must begin and end at one of the `joints`."""

    text: str
    joints: frozenset[int]


def spellings(reading: Reading) -> tuple[Spelling, Spelling]:
    """By its meaningful morphemes, and as it is written, because spacing sways an analysis."""
    text = reading.text
    numbers = _numbers(reading)
    copula = _COPULA.search(text)
    stop = copula.start() if copula else len(text)
    meant, written = [], []
    reached = counted = 0
    for place, (form, tag) in enumerate(zip(reading.forms, reading.tags, strict=True)):
        start, end = reading.starts[place], reading.ends[place]
        if start >= stop or (tag in PUNCTUATION_TAGS and not _SIGN_IN_NAME.match(text, start)):
            continue
        if start in numbers and start >= counted:
            number, counted = numbers[start]
            meant.append(number)
            written.append(number)
            reached = counted
        if end <= counted and start < counted:
            continue
        surface = text[max(start, reached) : min(end, stop)].lower().replace(" ", "")
        written.append(surface)
        reached = max(reached, end)
        if carries_meaning(form, tag) or tag == "XSN" or form in (*_TELLING_PARTICLES, "#"):
            meant.append(surface if start < counted or end > stop else form)
    if not any(written):  # the answer is a mark, such as "?"
        written = ["".join(text.split())]
    return _joined(meant if any(meant) else written), _joined(written)


def _numbers(reading: Reading) -> dict[int, tuple[str, int]]:
    """By its start, each number in one form with its unit, and its end."""
    found: dict[int, tuple[str, int]] = {}
    for each in quantities(reading):
        if each.certain or (each.unit and each.end == len(reading.text.rstrip(". "))):
            unit = _PERCENT.get(each.unit, each.unit)
            found[each.start] = f"<{each.value:.15g}>{unit}", each.end
    return found


def _joined(pieces: list[str]) -> Spelling:
    after_numbers = [part for piece in pieces for part in re.split("(?<=>)", piece)]
    return Spelling("".join(pieces), frozenset(accumulate(map(len, after_numbers), initial=0)))


def is_sentence(answer: Reading) -> bool:
    """서울입니다 is still a short answer. 수도는 서울입니다 is a sentence."""
    return "EF" in answer.tags and any(tag in ("JKS", "JKO", "JKB", "JX") for tag in answer.tags)


def same(answer: Reading, reference: Reading) -> bool:
    own, other = answer.once(spellings), reference.once(spellings)
    return not {each.text for each in own}.isdisjoint(each.text for each in other)


def holds(answer: Reading, reference: Reading) -> bool:
    """In whole morphemes: 인도 is not in 인도네시아, nor 5 in 15."""
    return same(answer, reference) or any(
        _is_within(part.text, whole)
        for part in reference.once(spellings)
        for whole in answer.once(spellings)
    )


def _is_within(part: str, whole: Spelling) -> bool:
    return bool(part) and any(
        start + len(part) in whole.joints and whole.text.startswith(part, start)
        for start in whole.joints
    )


def overlap(answer: Reading, reference: Reading) -> float:
    """F1 over syllables. A number or a Latin word is one unit."""
    if same(answer, reference):
        return 1.0
    own, other = (
        _UNIT_OF_TEXT.findall(each.once(spellings)[0].text) for each in (answer, reference)
    )
    return f1(Counter(own), Counter(other))


def f1(own: Counter[str], other: Counter[str]) -> float:
    shared = (own & other).total()
    return 2 * shared / (own.total() + other.total()) if shared else 0.0
