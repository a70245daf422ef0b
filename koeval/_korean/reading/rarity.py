"""How much a morpheme says, judged by how rare it is."""

import functools
import math

from koeval._korean.reading.words import lines_of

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
