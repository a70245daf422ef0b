"""The tokenization modes: surface modes, contest modes and morpheme modes."""

import functools
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable
from importlib import resources
from typing import NamedTuple

import regex

from koeval._text import mecab
from koeval._text.analysis import PUNCTUATION_TAGS, Analysis, Token
from koeval._text.clean import MASK, PUNCTUATION, fold_case
from koeval._text.jamo import spell

# Surface modes need no analyser.

_NOT_PUNCTUATION = rf"[^\s{PUNCTUATION}]"
_WORD = regex.compile(
    rf"(?:{_NOT_PUNCTUATION}|{MASK.pattern}|(?<![\w-])-\d)\S*(?<={_NOT_PUNCTUATION}|{MASK.pattern})",
    regex.VERSION1,
)
_CHARACTER = re.compile(rf"{MASK.pattern}|[^\u200d]")  # a mask stays whole
_RUN = re.compile(r"\S+")


def _words(text: str) -> list[str]:
    words: list[str] = _WORD.findall(fold_case(text))
    return words


def _located_words(text: str) -> list[Token]:
    return [Token(fold_case(word[0]), *word.span()) for word in _WORD.finditer(text)]


def _syllables(text: str) -> list[str]:
    return [character for word in _words(text) for character in _CHARACTER.findall(word)]


def _located_syllables(text: str) -> list[Token]:
    # Lower-casing can make a word longer (İ), so keep the positions inside the word.
    return [
        Token(
            character[0],
            min(word.start + character.start(), word.end - 1),
            min(word.start + character.end(), word.end),
        )
        for word in _located_words(text)
        for character in _CHARACTER.finditer(word.form)
    ]


def _spelled(syllable: str) -> Iterable[str]:
    return spell(syllable) if len(syllable) == 1 else [syllable]


def _letters(text: str) -> list[str]:
    return [letter for syllable in _syllables(text) for letter in _spelled(syllable)]


def _located_letters(text: str) -> list[Token]:
    return [
        syllable._replace(form=letter)
        for syllable in _located_syllables(text)
        for letter in _spelled(syllable.form)
    ]


class SurfaceMode(NamedTuple):
    """`locate` gives tokens with their positions. `forms` gives only their text, and is faster."""

    forms: Callable[[str], list[str]]
    locate: Callable[[str], list[Token]]


SURFACE_MODES = {
    "word": SurfaceMode(_words, _located_words),
    "syllable": SurfaceMode(_syllables, _located_syllables),
    "jamo": SurfaceMode(_letters, _located_letters),
    "pretokenized": SurfaceMode(
        str.split, lambda text: [Token(run[0], *run.span()) for run in _RUN.finditer(text)]
    ),
}


# Contest modes copy the tokenization of other tools.

_FILTERED_OUT = re.compile(r"[^A-Za-z0-9가-힣]")
_UNPARSABLE = re.compile(r"[\x00\ud800-\udfff]")  # MeCab would stop at these, or fail
MALPYEONG_WORDS = 1000


def _unfiltered(text: str) -> list[str]:
    return mecab.surfaces(_UNPARSABLE.sub(" ", text).strip())


def _with_wide_spaces(text: str) -> list[str]:
    return mecab.konlpy_surfaces(_UNPARSABLE.sub(" ", text))


def _filtered(text: str) -> list[str]:
    return mecab.surfaces(_FILTERED_OUT.sub(" ", text.lower()).strip())


def _cut_and_filtered(text: str) -> list[str]:
    return _filtered(" ".join(text.split()[:MALPYEONG_WORDS]))


def _mode(forms: Callable[[str], list[str]]) -> SurfaceMode:
    def locate(text: str) -> list[Token]:
        tokens = []
        folded, end = text.lower(), 0
        for form in forms(text):
            start = min(max(end, folded.find(form.lower(), end)), len(text))
            end = min(start + len(form), len(text))
            tokens.append(Token(form, start, end))
        return tokens

    return SurfaceMode(forms, locate)


CONTEST_MODES = {
    "ko-mecab": _mode(_unfiltered),
    "konlpy": _mode(_with_wide_spaces),
    "dacon": _mode(_filtered),
    "malpyeong": _mode(_cut_and_filtered),
}


# Morpheme modes choose which morphemes of an analysis to keep.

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
    # Break ties by form, not by position, so that word order cannot change which forms stay.
    return sorted(places, key=lambda place: (frequency.get(forms[place], 0), forms[place]))[:cap]


@functools.cache
def _frequencies() -> dict[str, dict[str, int]]:
    """Made by benchmarks/count_frequencies.py. A new table changes every capped score."""
    table = json.loads(resources.files(__package__).joinpath("frequencies.json").read_bytes())
    return {"J": table["particles"], "E": table["endings"]}
