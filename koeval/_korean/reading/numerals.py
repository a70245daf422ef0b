"""Read a numeral, in digits or spelled out: 1만 5천 is 15,000, and 스물셋 is 23."""

import re
from collections.abc import Iterable

from koeval._korean.reading.text import Reading


def table(entries: str) -> dict[str, float]:
    pairs = (entry.split("=") for entry in entries.split())
    return {name: float(value) for names, value in pairs for name in names.split(",")}


def any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=lambda name: (-len(name), name))))


SINO = table("영=0 일=1 이=2 삼=3 사=4 오=5 육=6 칠=7 팔=8 구=9")
_SMALL_POWERS = table("십=10 백=100 천=1e3")
_LARGE_POWERS = table("만=1e4 억=1e8 조=1e12")
_NATIVE_ONES = table(
    "하나,한,첫=1 둘,두=2 셋,세,석=3 넷,네,넉=4 다섯=5 여섯=6 일곱=7 여덟=8 아홉=9"
)
_NATIVE_TENS = table("열=10 스물,스무=20 서른=30 마흔=40 쉰=50 예순=60 일흔=70 여든=80 아흔=90")
_WORD_VALUES = SINO | _NATIVE_ONES | _NATIVE_TENS

# Groups are bounded, so a huge string of digits is many numbers and each is exact as a float.
_DIGITS = r"(?:\d{1,3}(?:,\d{3}){1,4}(?!\d)|\d{1,15})(?:\.\d{1,9})?"
NUMERAL_WORDS = (*_WORD_VALUES, *_SMALL_POWERS, *_LARGE_POWERS)
SPELLED = f"(?:{any_of(NUMERAL_WORDS)})"
_PART = re.compile(f"{_DIGITS}|{SPELLED}")
NUMERAL_TAGS = ("NR", "MM", "SN")


def ends_morpheme(reading: Reading, position: int) -> bool:
    return reading.ends[reading.place(position - 1)] <= position or (
        reading.text[position : position + 1] in ("째", "간")
    )


def numeral_at(reading: Reading, start: int) -> tuple[float, int]:
    """The value of the longest well-formed numeral at `start`, and its end."""
    text = reading.text
    total = group = 0.0  # what is closed by 만, 억 or 조; and by 십, 백 or 천
    pending: float | None = None
    large = small = float("inf")  # powers must fall
    end = closed = start
    last = ""
    while part := _PART.match(text, end + (text[end : end + 1] == " ")):
        word = part[0]
        if last and not _continues(reading, last, part, spaced=part.start() > end):
            break
        if word in _LARGE_POWERS:
            if _LARGE_POWERS[word] >= large:  # 3만 2만: the 2 begins another numeral
                return total, closed
            large, small = _LARGE_POWERS[word], float("inf")
            total += (group + (pending or 0) or 1) * large
            group, pending, closed = 0, None, part.end()
        elif word in _SMALL_POWERS:
            if _SMALL_POWERS[word] >= small:
                break
            small = _SMALL_POWERS[word]
            group, pending = group + (1 if pending is None else pending) * small, None
        else:
            value = _WORD_VALUES[word] if word in _WORD_VALUES else float(word.replace(",", ""))
            if pending is not None or value >= min(small, large):
                break
            if word in _NATIVE_TENS:
                group, small = group + value, 10
            else:
                pending = value
        end, last = part.end(), word
    return round(total + group + (pending or 0), 9), end


def _continues(reading: Reading, last: str, part: re.Match[str], spaced: bool) -> bool:
    word = part[0]
    if word[0].isdigit():
        return True
    if last[0].isdigit() and not spaced and word in ("십", "백", "천", "만", "억"):
        return True
    tag = reading.tags[reading.place(part.start())]
    if tag in NUMERAL_TAGS:
        return not (spaced and word == "이" and tag == "MM")
    # Kiwi takes some spelled numerals for nouns, such as 십이월.
    return not spaced and tag[0] == "N" and not ends_morpheme(reading, part.start())
