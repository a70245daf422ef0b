"""Match the content morphemes of two texts: whole, by synonym, and then by syllable."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from koeval._korean.reading.quantities import quantities
from koeval._korean.reading.rarity import weight
from koeval._korean.reading.text import Reading
from koeval._korean.reading.words import synonyms
from koeval._text.jamo import readable


class Terms(NamedTuple):
    """A text's content morphemes. A numeral is one term, however it is written."""

    places: list[int]
    forms: list[str]
    weights: list[float]


def terms(reading: Reading) -> Terms:
    places, forms = reading.content, reading.forms
    if numerals := reading.once(_numerals):
        inside = {p for first, (last, _) in numerals.items() for p in range(first + 1, last + 1)}
        places = [place for place in places if place not in inside]
    found = [numerals[place][1] if place in numerals else forms[place] for place in places]
    return Terms(places, found, list(map(weight, found)))


def shown(reading: Reading, place: int) -> tuple[str, int, int]:
    """A term as a person would look for it, with its start and end."""
    start = reading.starts[place]
    if numeral := reading.once(_numerals).get(place):
        end = reading.ends[numeral[0]]
        return reading.text[start:end], start, end
    return readable(reading.forms[place]), start, reading.ends[place]


def _numerals(reading: Reading) -> dict[int, tuple[int, str]]:
    """By the first morpheme of each: the last one, and the value."""
    return {
        reading.place(each.start): (reading.place(each.numeral_end - 1), f"{each.value:.15g}")
        for each in reading.once(quantities)
        if each.certain and not (each.is_article and each.value == 1)
    }


def credits(one: Terms, other: Terms) -> tuple[list[float], list[float]]:
    """For each term of either text, how much of it the other text has, from 0 to 1."""
    left, other_left = dict(enumerate(one.forms)), dict(enumerate(other.forms))
    left, other_left = _unmatched(left, other.forms), _unmatched(other_left, one.forms)
    if left and other_left:
        groups, other_groups = _by_synonym(left), _by_synonym(other_left)
        left = {place: left[place] for place in _unmatched(groups, other_groups.values())}
        other_left = {n: other_left[n] for n in _unmatched(other_groups, groups.values())}
    return _by_syllable(one, left, other_left), _by_syllable(other, other_left, left)


def share(text: Terms, credit: Sequence[float]) -> float:
    """The part of a text's weight that was matched."""
    total = sum(text.weights)
    return sum(map(float.__mul__, text.weights, credit)) / total if total else 0.0


def _unmatched(forms: dict[int, str], offered: Iterable[str]) -> dict[int, str]:
    """Each offered form matches once."""
    unused = _tally(offered)
    left = {}
    for place, form in forms.items():
        if unused.get(form):
            unused[form] -= 1
        else:
            left[place] = form
    return left


def _by_synonym(forms: dict[int, str]) -> dict[int, str]:
    groups = synonyms()
    return {place: groups.get(form, form) for place, form in forms.items()}


def _by_syllable(text: Terms, left: dict[int, str], other_left: dict[int, str]) -> list[float]:
    """A syllable is often a root, as 학 in 학생 and 학교. A letter or a digit is not."""
    credit = [1.0] * len(text.forms)
    unused = _tally("".join(other_left.values()) if left else "")
    for place, form in left.items():
        found = 0
        for syllable in form:
            if unused.get(syllable) and "가" <= syllable <= "힣" and form[0] != "#":
                unused[syllable] -= 1
                found += 1
        credit[place] = found / len(form)
    return credit


def _tally(items: Iterable[str]) -> dict[str, int]:
    counts: dict[str, int] = {}  # for a handful of items, several times faster than a Counter
    for item in items:
        counts[item] = counts.get(item, 0) + 1
    return counts
