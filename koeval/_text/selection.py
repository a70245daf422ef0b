"""Which morphemes the `morpheme`, `capped` and `content` modes keep, as places in an analysis."""

import functools
import json
from collections import Counter
from importlib import resources

from koeval._text.analysis import PUNCTUATION_TAGS, Analysis

_NEGATIVE_AUXILIARIES = frozenset({"않", "못하", "말", "아니하"})
# Particles, endings, the copula, suffixes and stray finals.
_GRAMMAR = ("J", "E", "VCP", "XS", "Z_")


def every_morpheme(analysis: Analysis) -> list[int]:
    return [place for place, tag in enumerate(analysis.tags) if tag not in PUNCTUATION_TAGS]


def carries_meaning(form: str, tag: str) -> bool:
    if tag == "VX":
        return form in _NEGATIVE_AUXILIARIES
    return tag not in PUNCTUATION_TAGS and not tag.startswith(_GRAMMAR)


def content_morphemes(analysis: Analysis) -> list[int]:
    kept = map(carries_meaning, analysis.forms, analysis.tags)
    return [place for place, keep in enumerate(kept) if keep]


def capped_morphemes(
    analysis: Analysis, particle_cap: int | None, ending_cap: int | None, cap_by: str
) -> list[int]:
    kept: list[int] = []
    classes: dict[str, list[int]] = {"J": [], "E": []}
    for place, tag in enumerate(analysis.tags):
        if tag not in PUNCTUATION_TAGS:
            classes.get(tag[0], kept).append(place)
    for letter, cap in (("J", particle_cap), ("E", ending_cap)):
        places = classes[letter]
        if cap is None or len(places) <= cap:
            kept += places
        elif cap_by == "form":
            kept += _first_of_each_form(analysis.forms, places, cap)
        else:
            kept += _rarest(analysis.forms, places, cap, _frequencies()[letter])
    return sorted(kept)


def _first_of_each_form(forms: tuple[str, ...], places: list[int], cap: int) -> list[int]:
    seen: Counter[str] = Counter()
    kept = []
    for place in places:
        seen[forms[place]] += 1
        if seen[forms[place]] <= cap:
            kept.append(place)
    return kept


def _rarest(
    forms: tuple[str, ...], places: list[int], cap: int, frequency: dict[str, int]
) -> list[int]:
    # Ties go by form, not by place, so that word order cannot change which forms stay.
    return sorted(places, key=lambda place: (frequency.get(forms[place], 0), forms[place]))[:cap]


@functools.cache
def _frequencies() -> dict[str, dict[str, int]]:
    """Made by benchmarks/count_frequencies.py. A new table changes every capped score."""
    table = json.loads(resources.files(__package__).joinpath("frequencies.json").read_bytes())
    return {"J": table["particles"], "E": table["endings"]}
