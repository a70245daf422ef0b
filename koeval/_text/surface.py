"""The modes that need no analyser."""

import re
from collections.abc import Callable
from typing import NamedTuple

import regex

from koeval._text.jamo import spell
from koeval._text.patterns import MASK, PUNCTUATION, fold_case


class Token(NamedTuple):
    """A token with its place in the cleaned text."""

    form: str
    start: int
    end: int
    tag: str = ""
    kept: bool = True


_SOLID = rf"[^\s{PUNCTUATION}]"
_WORD = regex.compile(
    rf"(?:{_SOLID}|{MASK.pattern}|(?<![\w-])-\d)\S*(?<={_SOLID}|{MASK.pattern})", regex.VERSION1
)
_RUN = re.compile(r"\S+")


def _words(text: str) -> list[str]:
    words: list[str] = _WORD.findall(fold_case(text))
    return words


def _located_words(text: str) -> list[Token]:
    return [Token(fold_case(word[0]), *word.span()) for word in _WORD.finditer(text)]


def _located_syllables(text: str) -> list[Token]:
    # Folding can lengthen a word (İ), so places are kept inside it.
    return [
        Token(character, min(place, word.end - 1), min(place + 1, word.end))
        for word in _located_words(text)
        for place, character in enumerate(word.form, word.start)
    ]


def _located_letters(text: str) -> list[Token]:
    return [
        syllable._replace(form=letter)
        for syllable in _located_syllables(text)
        for letter in spell(syllable.form)
    ]


class SurfaceMode(NamedTuple):
    """`forms` is the quick way to the forms of what `locate` gives."""

    forms: Callable[[str], list[str]]
    locate: Callable[[str], list[Token]]


SURFACE_MODES = {
    "word": SurfaceMode(_words, _located_words),
    "syllable": SurfaceMode(lambda text: list("".join(_words(text))), _located_syllables),
    "jamo": SurfaceMode(lambda text: list(spell("".join(_words(text)))), _located_letters),
    "pretokenized": SurfaceMode(
        str.split, lambda text: [Token(run[0], *run.span()) for run in _RUN.finditer(text)]
    ),
}
