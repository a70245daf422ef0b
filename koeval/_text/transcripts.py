"""Finds what a speech transcript holds besides the spoken words: punctuation and corpus marks."""

import re
from bisect import bisect_right
from collections import Counter
from itertools import accumulate, chain

import regex
from rapidfuzz.distance import Levenshtein

from koeval._text.clean import MASK, PUNCTUATION

# KsponSpeech and other AI Hub corpora write a word both as spelled and as said: (3시)/(세 시).
_TWO_SPELLINGS = re.compile(r"\(([^()\n]{1,100})\)(?: ?/ ?)?\(([^()\n]{1,100})\)")
_NOISE = r"(?<![A-Za-z0-9/])[blonu]/(?![A-Za-z0-9])"  # breath, laughter, overlap, noise, unclear
KSPON_MARK = re.compile(rf"\)/\(|{_NOISE}")
_NOT_SPOKEN = regex.compile(
    # The marks in 3.5, 10:30, -5, don't and #Person1# are part of the word, so skip over them.
    rf"(?:{MASK.pattern}|(?<=\d)[.,:/~-](?=\d)|(?<!\S)-(?=\d)|(?<=[A-Za-z])['’&-](?=[A-Za-z]))"
    rf"(*SKIP)(*FAIL)|{_NOISE}|\[[A-Za-z_ ]{{2,30}}\]|(?<=[가-힣])\+|{PUNCTUATION}",
    regex.VERSION1,
)


def unspoken_spans(text: str) -> list[tuple[int, int]]:
    return [mark.span() for mark in _NOT_SPOKEN.finditer(text)]


def with_one_spelling(reference: str, prediction: str) -> str:
    """Both spellings are right, so each pair takes the one that is nearer to the prediction."""
    first, *rest = _TWO_SPELLINGS.split(reference)
    if not rest:
        return reference
    spelled, said, between = rest[0::3], rest[1::3], rest[2::3]

    def with_spellings(spellings: list[str]) -> list[str]:
        return [first, *chain.from_iterable(zip(spellings, between, strict=True))]

    edits = (_edits_by_piece(with_spellings(each), prediction)[1::2] for each in (spelled, said))
    choices = zip(spelled, said, *edits, strict=True)
    return "".join(with_spellings([a if of_a <= of_b else b for a, b, of_a, of_b in choices]))


def _edits_by_piece(pieces: list[str], prediction: str) -> list[int]:
    """Aligns the joined pieces with the prediction, and counts the edits in each piece."""
    *pieces, prediction = ("".join(_NOT_SPOKEN.sub("", t).split()) for t in (*pieces, prediction))
    ends = list(accumulate(map(len, pieces)))
    edits = Levenshtein.editops("".join(pieces), prediction)
    counts = Counter(bisect_right(ends, edit.src_pos) for edit in edits)
    return [counts[number] for number in range(len(pieces))]
