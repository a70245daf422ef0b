"""The pieces by which two wordings are matched: synonyms are one, and compounds fall apart."""

import functools
from collections.abc import Iterable, Mapping

from koeval._korean.reading.rarity import weight
from koeval._korean.reading.text import NEGATORS, Reading
from koeval._korean.reading.words import rewordings

Bag = dict[str, float]  # roots, and how much each says

_RAREST = weight("")


@functools.lru_cache(maxsize=50_000)
def roots(form: str) -> tuple[tuple[str, float], ...]:
    """Each with its share of the word's information. 도매가격 has 가격 among its roots."""
    if form in NEGATORS:  # a denied statement is about what the plain one is about
        return ()
    information, usual = weight(form) / _RAREST, rewordings().get(form)
    if usual or len(form) < 3 or not "가" <= form[0] <= "힣":
        return ((usual or form, information),)
    pairs = [form[start : start + 2] for start in range(min(len(form), 10) - 1)]
    return tuple((rewordings().get(pair, pair), information / len(pairs)) for pair in pairs)


def bag(reading: Reading, places: Iterable[int]) -> Bag:
    forms = reading.forms
    return {root: information for place in places for root, information in roots(forms[place])}


def bag_of(reading: Reading, first: int, stop: int) -> Bag:
    return bag(reading, reading.content_in(first, stop))


def found_share(wanted: Bag, *offered: Mapping[str, object]) -> float:
    """The part of what one bag says that the others hold."""
    shared = set().union(*(wanted.keys() & each.keys() for each in offered))
    # Sorted, because the order of a set, and so the last digit of a sum, differs between runs.
    return sum(sorted(map(wanted.__getitem__, shared))) / sum(wanted.values()) if shared else 0.0
