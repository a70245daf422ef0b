"""The modes that need no analyser."""

import re
from collections.abc import Callable, Iterable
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
    # Folding can lengthen a word (İ), so places are kept inside it.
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
    """`forms` is the quick way to the forms of what `locate` gives."""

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
