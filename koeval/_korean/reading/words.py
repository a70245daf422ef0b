"""Word lists, how rare a word is, and the roots by which two wordings are matched."""

import functools
import math
from collections.abc import Iterable, Mapping
from importlib import resources

from koeval._korean.reading.text import NEGATORS, Reading


def word_set(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


def lines_of(name: str) -> list[str]:
    """A list that ships with the package. A change to one changes KoScore."""
    listing = resources.files(__package__).joinpath(name).read_text("utf-8")
    return [line for line in listing.splitlines() if not line.startswith("#")]


@functools.cache
def synonyms() -> dict[str, str]:
    """For each listed word, the first of its group."""
    groups = (group.split() for line in lines_of("synonyms.txt") for group in line.split(";"))
    return {word: group[0] for group in groups for word in group}


@functools.cache
def rewordings() -> dict[str, str]:
    """As `synonyms`, with the looser groups added. A word stays in the first group that has it."""
    usual = dict(synonyms())
    for group in (each.split() for line in lines_of("rewordings.txt") for each in line.split(";")):
        head = usual.get(group[0], group[0])
        for word in group:
            usual.setdefault(word, head)
    return usual


_COMMON = 5000
_FLATTEST_RANK = 20  # the commonest few words all say next to nothing


@functools.cache
def _ranks() -> dict[str, int]:
    """Made from Kiwi's own model by benchmarks/koscore_words.py."""
    words = " ".join(lines_of("common_words.txt")).split()
    return {word: rank for rank, word in enumerate(words, 1)}


@functools.lru_cache(maxsize=50_000)
def weight(form: str) -> float:
    """By Zipf's law, the log of a rank is the information in a word. Unlisted words come last."""
    ranks = _ranks()
    return math.log(1 + ranks.get(form, len(ranks)) / _FLATTEST_RANK)


def is_common(form: str) -> bool:
    return _ranks().get(form, _COMMON) < _COMMON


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
