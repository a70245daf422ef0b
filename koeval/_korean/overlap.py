"""Match the content morphemes of two texts: whole, and then syllable by syllable."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from koeval._korean.numerals import quantities
from koeval._korean.rarity import weight
from koeval._korean.reading import Reading
from koeval._text.jamo import readable

# One meaning has several spellings, which must match each other.
_PLAIN_FORMS = {"않": "안", "아니하": "안", "못하": "못", "저": "나", "저희": "우리"}


class Terms(NamedTuple):
    """A text's content morphemes. A numeral is one term, however it is written."""

    places: list[int]
    forms: list[str]
    weights: list[float]
    counts: dict[str, int]


def terms(reading: Reading) -> Terms:
    places, forms = reading.content, reading.forms
    if numerals := reading.once(_numerals):
        inside = {p for first, (last, _) in numerals.items() for p in range(first + 1, last + 1)}
        places = [place for place in places if place not in inside]
    found = [
        numerals[place][1] if place in numerals else _PLAIN_FORMS.get(forms[place], forms[place])
        for place in places
    ]
    return Terms(places, found, list(map(weight, found)), Counter(found))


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
    first, first_left = _match_whole(one, other)
    second, second_left = _match_whole(other, one)
    if first_left and second_left:
        _match_syllables(first, first_left, second_left)
        _match_syllables(second, second_left, first_left)
    return first, second


def share(text: Terms, credit: Sequence[float]) -> float:
    """The part of a text's weight that was matched."""
    total = sum(text.weights)
    return sum(map(float.__mul__, text.weights, credit)) / total if total else 0.0


def _match_whole(text: Terms, other: Terms) -> tuple[list[float], dict[int, Sequence[str]]]:
    """The credits, and the pieces of each term that is left."""
    unused = dict(other.counts)
    credit = [1.0] * len(text.forms)
    left: dict[int, Sequence[str]] = {}
    for place, form in enumerate(text.forms):
        if unused.get(form):
            unused[form] -= 1
        else:
            credit[place] = 0.0
            # A syllable is often a root, as 학 in 학생 and 학교. A letter or a digit is not.
            left[place] = form if "가" <= form[0] <= "힣" else (form,)
    return credit, left


def _match_syllables(
    credit: list[float], left: dict[int, Sequence[str]], other_left: dict[int, Sequence[str]]
) -> None:
    unused: dict[str, int] = {}
    for pieces in other_left.values():
        for piece in pieces:
            unused[piece] = unused.get(piece, 0) + 1
    for place, pieces in left.items():
        found = 0
        for piece in pieces:
            if unused.get(piece):
                unused[piece] -= 1
                found += 1
        credit[place] = found / len(pieces)
