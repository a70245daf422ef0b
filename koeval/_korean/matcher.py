"""Matches words by their morphemes and tags, so that 인하 is not found in 확인하다.

A `Pattern` is a regular expression whose units are morphemes:

    설명          morphemes whose forms spell this, so 중요하 matches 중요/NNG 하/XSA too
    수/NNB        the same, and the last one's tag begins with NNB
    /J            any morpheme whose tag begins with J
    .             any morpheme of the same sentence
    ^  $          the start and the end of the text
    ( | ) ? {0,3} (?= ) (?! )    as in any regular expression
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from koeval._korean.reading.text import Reading

# A text is searched as OPEN form TAG tag CLOSE for each morpheme. Cleaning removes these signs.
_OPEN, _TAG, _CLOSE = "\x01", "\x02", "\x03"
_ANY_FORM = f"[^{_TAG}]*"
_UNIT = re.compile(r"\{[\d,]+\}|\(\?[=!]|[^\s()|?.^${}]+|[(.]|\s+")


class Match(NamedTuple):
    """From the start of the first morpheme to the end of the word that holds the last."""

    start: int
    end: int
    first: int  # the places of the morphemes
    last: int


class Pattern:
    def __init__(self, *alternatives: str) -> None:
        self.source = "(" + "|".join(alternatives) + ")"

    @cached_property
    def _regex(self) -> re.Pattern[str]:
        return re.compile(f"(?={_OPEN})" + _UNIT.sub(_translated, self.source))

    def finditer(self, reading: Reading) -> Iterator[Match]:
        tagged, first, reached = reading.once(_tagged), 0, 0
        for match in self._regex.finditer(tagged):
            first += tagged.count(_OPEN, reached, match.start())
            reached, last = match.start(), first + match[0].count(_OPEN) - 1
            yield Match(reading.starts[first], reading.span(last, last)[1], first, last)

    def is_in(self, reading: Reading) -> bool:
        return self._regex.search(reading.once(_tagged)) is not None


def _translated(unit: re.Match[str]) -> str:
    if unit[0] == ".":
        return f"(?:{_OPEN}{_ANY_FORM}{_TAG}(?!EF|SF)[A-Z_]+{_CLOSE})"
    if unit[0][0] in "({" or unit[0].isspace():
        return "(?:" if unit[0] == "(" else unit[0].strip()
    word, _, tag = unit[0].partition("/")
    form = f"(?:{_TAG}[A-Z_]+{_CLOSE}{_OPEN})?".join(word) or _ANY_FORM
    return f"(?:{_OPEN}{form}{_TAG}{tag}[A-Z_]*{_CLOSE})"


def _tagged(reading: Reading) -> str:
    pairs = map(_TAG.join, zip(reading.forms, reading.tags, strict=True))
    return _OPEN + (_CLOSE + _OPEN).join(pairs) + _CLOSE if reading.forms else ""


# One syllable that is written onto a noun makes another word (사과문, 비회원), unless it is these.
_KEEPS_THE_WORD = frozenset(
    [
        "들",
        "님",
        "씨",
        "께",
        "쯤",
        "씩",
        "째",
        "적",
        "시",
        "후",
        "전",
        "중",
        "내",
        "간",
        "등",
        "뿐",
        "때",
        "당",
        "별",
        "및",
    ]
)
_BUILDS_WORDS = ("NNG", "NNP", "NNB", "XSN", "XPN")


def phrase_spans(phrase: Reading, text: Reading) -> list[tuple[int, int]]:
    """Where a user's phrase stands as whole words, whatever particle or ending follows.

    Spacing and case do not count. A phrase alone may be analysed otherwise than in a sentence, so
    it is sought both as it is written and by its morphemes. 죄송하다 finds 죄송해요.
    """
    found = set(_written_spans(phrase.text, text))
    forms = phrase.forms[:-1] if phrase.forms[-1:] == ("다",) else phrase.forms
    spelled, joints = text.once(_spelled)
    for match in re.finditer(re.escape("".join(forms)), spelled) if forms else ():
        if match.start() in joints and match.end() in joints:
            found.add((text.starts[joints[match.start()]], text.ends[joints[match.end()] - 1]))
    whole = {start: end for start, end in sorted(found) if _is_whole(text, start, end)}
    return list(whole.items())


def _written_spans(phrase: str, text: Reading) -> Iterator[tuple[int, int]]:
    return (match.span() for match in _with_any_spacing(phrase).finditer(text.text))


@lru_cache(maxsize=1000)
def _with_any_spacing(phrase: str) -> re.Pattern[str]:
    return re.compile(" ?".join(map(re.escape, "".join(phrase.split()))), re.IGNORECASE)


def _spelled(reading: Reading) -> tuple[str, dict[int, int]]:
    """All forms in a row, and the place of the morpheme that begins at each joint."""
    joints = accumulate(map(len, reading.forms), initial=0)
    return "".join(reading.forms), {joint: place for place, joint in enumerate(joints)}


def _is_whole(text: Reading, start: int, end: int) -> bool:
    first, after = bisect_left(text.starts, start), bisect_left(text.starts, end)
    if _touches(text.text, start):
        begins_morpheme = first < len(text.starts) and text.starts[first] == start
        if not begins_morpheme or _extends_word(text, first - 1):
            return False
    if not _touches(text.text, end):
        return True
    if after < len(text.starts) and text.starts[after] == end:
        return not _extends_word(text, after)
    # An ending may fuse with its stem (어려워요), and 죄송 stands in the one morpheme 죄송하.
    tag = text.tags[after - 1]
    return tag[0] == "E" or (tag[0] == "V" and text.text[end] in "하합해했한할함")


def _touches(text: str, at: int) -> bool:
    """Whether the characters on both sides of a position are letters of one script, or digits."""
    pair = text[max(0, at - 1) : at + 1]
    return bool(re.fullmatch(r"[가-힣]{2}|[A-Za-z]{2}|\d\d", pair))


def _extends_word(text: Reading, place: int) -> bool:
    form = text.forms[place]
    return len(form) == 1 and text.tags[place] in _BUILDS_WORDS and form not in _KEEPS_THE_WORD
