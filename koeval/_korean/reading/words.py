"""Word lists, word weights by rarity, and the bags of words that retrieval compares."""

import functools
import math
from collections.abc import Iterable, Mapping
from importlib import resources

from koeval._korean.reading.text import NEGATORS, Reading


def word_set(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


def lines_of(name: str) -> list[str]:
    """Reads a word list of this folder. Editing one changes KoScore, so raise its revision."""
    listing = resources.files(__package__).joinpath(name).read_text("utf-8")
    return [line for line in listing.splitlines() if not line.startswith("#")]


@functools.cache
def synonyms() -> dict[str, str]:
    """Maps each listed word to the first word of its synonym group."""
    groups = (group.split() for line in lines_of("synonyms.txt") for group in line.split(";"))
    return {word: group[0] for group in groups for word in group}


@functools.cache
def rewordings() -> dict[str, str]:
    """`synonyms` plus near-synonyms. A word in several groups belongs to the first."""
    usual = dict(synonyms())
    for group in (each.split() for line in lines_of("rewordings.txt") for each in line.split(";")):
        head = usual.get(group[0], group[0])
        for word in group:
            usual.setdefault(word, head)
    return usual


_COMMON_RANK = 5000
_RANK_SCALE = 20  # words above this rank all get a weight near 0


@functools.cache
def _ranks() -> dict[str, int]:
    """Made from Kiwi's own model by benchmarks/koscore_words.py."""
    words = " ".join(lines_of("common_words.txt")).split()
    return {word: rank for rank, word in enumerate(words, 1)}


@functools.lru_cache(maxsize=50_000)
def weight(form: str) -> float:
    """An estimate of idf: the log of the word's frequency rank. Unlisted words rank last."""
    ranks = _ranks()
    return math.log(1 + ranks.get(form, len(ranks)) / _RANK_SCALE)


def is_common(form: str) -> bool:
    return _ranks().get(form, _COMMON_RANK) < _COMMON_RANK


Bag = dict[str, float]  # a bag of words: each root with its weight

_MAX_WEIGHT = weight("")


@functools.lru_cache(maxsize=50_000)
def roots(form: str) -> tuple[tuple[str, float], ...]:
    """A word's index terms and their weights. A long word gives bigrams: 도매가격 has 가격."""
    if form in NEGATORS:  # so that a negated claim retrieves the same sentences
        return ()
    information, usual = weight(form) / _MAX_WEIGHT, rewordings().get(form)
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
    """The share of `wanted`'s weight that is found in any of the other bags."""
    shared = set().union(*(wanted.keys() & each.keys() for each in offered))
    # Sort first: a set's order differs between runs, and that would change the sum's rounding.
    return sum(sorted(map(wanted.__getitem__, shared))) / sum(wanted.values()) if shared else 0.0
