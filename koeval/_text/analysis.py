"""One text's morphemes, in the same shape whichever analyser found them."""

import re
import sys
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import regex

from koeval._text.clean import MASK, PUNCTUATION

PUNCTUATION_TAGS = frozenset({"SF", "SP", "SS", "SSO", "SSC", "SE", "SO"})

RawMorpheme = tuple[str, str, int, int]  # form, Kiwi tag, start, end


class Token(NamedTuple):
    """A token with its position in the cleaned text."""

    form: str
    start: int
    end: int
    tag: str = ""
    kept: bool = True


class RawPiece(NamedTuple):
    """An analyser's output for one piece of text. Positions count from the piece's start."""

    morphemes: list[RawMorpheme]
    sentence_starts: list[int]  # of every sentence but the first
    score: float


@dataclass(frozen=True, slots=True)
class Analysis:
    """All morphemes, with punctuation, as parallel lists. Positions are in the cleaned `text`."""

    text: str
    forms: tuple[str, ...]
    tags: tuple[str, ...]
    starts: Sequence[int]
    ends: Sequence[int]
    sentence_starts: tuple[int, ...]  # of every sentence but the first; a new line starts one
    score: float  # Kiwi's best-path score; NaN from MeCab

    @classmethod
    def compact(cls, text: str, columns: Sequence[Any], score: float) -> "Analysis":
        """From forms, tags, starts, ends and sentence starts, stored to save memory."""
        forms, tags, starts, ends, sentence_starts = columns
        forms, tags = tuple(map(sys.intern, forms)), tuple(map(sys.intern, tags))
        starts, ends = array("i", starts), array("i", ends)
        return cls(text, forms, tags, starts, ends, tuple(sentence_starts), score)

    def morphemes(self) -> list[Token]:
        return list(map(Token, self.forms, self.starts, self.ends, self.tags))


_WITHOUT_PUNCTUATION = regex.compile(
    rf"[^\s{PUNCTUATION}](?:.*[^\s{PUNCTUATION}])?", regex.VERSION1
)
_DIGITS = re.compile(r"\d+")
_THOUSANDS = re.compile(r"-?\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_MINUS = re.compile(r"(?<![\w-])-\d")
_NEW_LINE = re.compile(r"\n")
_INSIDE_LATIN_WORD = ("", "'", "’", ".")


def line_starts(text: str) -> list[int]:
    return [line_end.end() for line_end in _NEW_LINE.finditer(text)]


def assemble(text: str, pieces: Iterable[tuple[int, RawPiece]]) -> Analysis:
    """Join the analysed pieces of `text`, and fix their numbers, Latin words and symbols."""
    found: list[RawMorpheme] = []
    sentence_starts = set(line_starts(text))
    score = 0.0
    for offset, piece in pieces:
        if found and found[-1][1] == "SF":
            sentence_starts.add(offset)
        sentence_starts.update(offset + start for start in piece.sentence_starts)
        score += piece.score
        for form, tag, start, end in piece.morphemes:
            if tag[0] in "SW" or form[0] == "#":
                _add_non_hangul(found, text, tag, offset + start, offset + end)
            else:
                found.append((form.lower(), tag, offset + start, offset + end))
    columns = zip(*found, strict=True) if found else ((), (), (), ())
    return Analysis.compact(text, [*columns, sorted(sentence_starts)], score)


def _add_non_hangul(found: list[RawMorpheme], text: str, tag: str, start: int, end: int) -> None:
    """Adds a token that is not Hangul, in its original spelling."""
    if tag == "NNP" and (mask := MASK.match(text, start)):
        found.append((mask[0], tag, *mask.span()))
    elif tag == "W_SERIAL":  # Kiwi runs neighbouring dates and numbers together
        found.extend((part[0], "SN", *part.span()) for part in _DIGITS.finditer(text, start, end))
    elif not (core := _WITHOUT_PUNCTUATION.search(text, start, end)):
        found.append((text[start:end], tag if tag in PUNCTUATION_TAGS else "SP", start, end))
    else:
        start, end = core.span()
        if tag == "SB" or tag in PUNCTUATION_TAGS:  # a list marker may be an answer: "3."
            tag = "SN" if core[0].isdigit() else "SW"
        start = _merge_previous(found, text, tag, start)
        form = text[start:end].lower()
        if tag == "SN" and _THOUSANDS.fullmatch(form):  # 1,700 is 1700
            form = form.replace(",", "")
        found.append((form, tag, start, end))


def _merge_previous(found: list[RawMorpheme], text: str, tag: str, start: int) -> int:
    """Merge a minus sign or the start of a Latin word into this token, and return its start."""
    if tag == "SN" and found and found[-1][0] == "-" and _MINUS.match(text, start - 1):
        return found.pop()[2]
    if tag == "SL":  # Kiwi cuts "computer." into compu and ter.
        for back in range(1, min(2, len(found)) + 1):
            _, earlier_tag, earlier_start, earlier_end = found[-back]
            if earlier_tag == "SL" and text[earlier_end:start] in _INSIDE_LATIN_WORD:
                del found[-back:]
                return earlier_start
    return start
