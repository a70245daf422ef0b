"""Read quantities, so that 세 명 is 3명, 1만 5천 is 15,000 and 한 시간 is 60분."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from koeval._korean.reading.text import Reading
from koeval._korean.reading.words import word_set
from koeval._text.patterns import MASK


def _table(entries: str) -> dict[str, float]:
    pairs = (entry.split("=") for entry in entries.split())
    return {name: float(value) for names, value in pairs for name in names.split(",")}


def _any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=lambda name: (-len(name), name))))


_SINO = _table("영=0 일=1 이=2 삼=3 사=4 오=5 육=6 칠=7 팔=8 구=9")
_SMALL_POWERS = _table("십=10 백=100 천=1e3")
_LARGE_POWERS = _table("만=1e4 억=1e8 조=1e12")
_NATIVE_ONES = _table(
    "하나,한,첫=1 둘,두=2 셋,세,석=3 넷,네,넉=4 다섯=5 여섯=6 일곱=7 여덟=8 아홉=9"
)
_NATIVE_TENS = _table("열=10 스물,스무=20 서른=30 마흔=40 쉰=50 예순=60 일흔=70 여든=80 아흔=90")
_WORD_VALUES = _SINO | _NATIVE_ONES | _NATIVE_TENS

# For each kind of quantity, its units and their sizes. Units of one kind convert.
_KINDS = {
    "time": "초=1 분=60 시간=3600 일,박=86400 주,주일=604800",
    "months": "개월,달=1 년,해,살,세,주년=12",
    "month": "월=1",
    "clock": "시=1",
    "length": "mm,㎜,밀리미터=.001 cm,㎝,센티,센티미터=.01 m,미터=1 km,㎞,킬로미터=1e3",
    "mass": "mg,㎎,밀리그램=.001 g,그램=1 kg,㎏,킬로그램=1e3 t,톤=1e6",
    "volume": "ml,㎖,밀리리터=.001 l,ℓ,리터=1",
    "share": "%,퍼센트,프로=1",
    "people": "명,사람,인=1",
    "times": "번,회,차례,차=1",
    "multiple": "배=1",
    "won": "원=1",
    "dollar": "달러,불=1",
    "euro": "유로=1",
    "yen": "엔=1",
}
_UNITS = {
    unit: (kind, size) for kind, units in _KINDS.items() for unit, size in _table(units).items()
}
# These say that a word is a numeral, but are too interchangeable to tell quantities apart.
_COUNTERS = word_set(
    "개 곳 군데 가지 마리 권 대 채 장 잔 병 건 층 점 위 등 도 호 편 벌 째 학년 단계 "
    "세기 분기 킬로 키로"
)
_WHOLE_WORDS = {
    word: (value, unit)
    for unit, words in {
        "일": "하루=1 이틀=2 사흘=3 나흘=4 닷새=5 엿새=6 열흘=10 보름=15",
        "월": "유월=6 시월=10",
        "%": "절반=50",
        "시": "정오=12 자정=12",
        "년": "반년=.5",
    }.items()
    for word, value in _table(words).items()
}

# Groups are bounded, so a huge string of digits is many numbers and each is exact as a float.
_DIGITS = r"(?:\d{1,3}(?:,\d{3}){1,4}(?!\d)|\d{1,15})(?:\.\d{1,9})?"
_NUMERAL_WORDS = (*_WORD_VALUES, *_SMALL_POWERS, *_LARGE_POWERS)
_SPELLED = f"(?:{_any_of(_NUMERAL_WORDS)})"
_PART = re.compile(f"{_DIGITS}|{_SPELLED}")
_ANY_UNIT = _any_of({*_UNITS, *_COUNTERS})
_FIRST_SYLLABLES = "".join(word[0] for word in (*_NUMERAL_WORDS, *_WHOLE_WORDS))
# Many words begin with 이, 사 or 오. The lookaheads only spare them a closer look.
_START = re.compile(
    rf"(?=[\d{_FIRST_SYLLABLES}])(?:\d|(?<![가-힣])(?:{_any_of(_WHOLE_WORDS)}"
    rf"|(?!(?:{_any_of(_SINO)})(?!곱|흔| ?(?:[십백천만억조]|{_ANY_UNIT}))){_SPELLED}))"
)
_UNIT = re.compile(rf"여? ?({_ANY_UNIT})(?![a-z])( ?반(?![대응복드]))?", re.I)
_ROUGHLY_BEFORE = re.compile(r"(?:약|대략|거의) ?$")
_ROUGHLY_AFTER = re.compile(r"여|\S{0,4} ?(?:가량|정도|쯤|이상|넘|가까이|남짓|안팎)")
# Digits that count nothing: those of masks and of list markers.
_LABEL = re.compile(MASK.pattern + r"|^[ #*(]{0,8}\d{1,2}[.)] (?!\d)", re.MULTILINE)
_LARGEST_JOINED = 999  # 2024년 3개월 is a year and a length of time
_CURRENCY_SIGNS = {"$": "달러", "€": "유로", "₩": "원"}
_NUMERAL_TAGS = ("NR", "MM", "SN")


class Quantity(NamedTuple):
    value: float
    unit: str
    start: int
    numeral_end: int
    end: int
    certain: bool  # 이 and 한 are numerals only sometimes
    spelled: bool = True
    rough: bool = False

    @property
    def is_article(self) -> bool:
        """한 남자, 첫 만남 and 두 사람 come and go in faithful rewording."""
        return self.spelled and self.value in (1, 2) and self.kind in ("", "people", "times")

    @property
    def kind(self) -> str:
        return _UNITS.get(self.unit, ("", 1))[0]

    @property
    def amount(self) -> float:
        """The value in the smallest unit of its kind."""
        return round(self.value * _UNITS.get(self.unit, ("", 1))[1], 9)


def quantities(reading: Reading) -> list[Quantity]:
    text = reading.text
    if not _START.search(text):
        return []
    skipped = {at for label in _LABEL.finditer(text) for at in range(*label.span())}
    found = []
    position = 0
    while match := _START.search(text, position):
        position = match.end()
        if match.start() in skipped:
            continue
        if match[0] in _WHOLE_WORDS:
            certain = reading.forms[reading.place(match.start())] == match[0]
            found.append(Quantity(*_WHOLE_WORDS[match[0]], *match.span(), position, certain))
        elif quantity := _quantity(reading, match.start()):
            whole = _joined(found[-1], quantity, text) if found else None
            found[len(found) - bool(whole) :] = [whole or quantity]
            position = quantity.end
    return found


def _joined(first: Quantity, second: Quantity, text: str) -> Quantity | None:
    """1시간 30분, 3시 30분 and 3:30 are each one quantity."""
    between = text[first.end : min(second.start, first.end + 2)]
    on_clock = between == ":" and second.end - second.start == 2 and not first.unit
    if (on_clock or (first.unit, second.unit) == ("시", "분")) and second.value < 60:
        unit, part = "시", second.value / 60
    elif first.kind and first.kind == second.kind:
        unit, part = first.unit, second.amount / _UNITS[first.unit][1]
    else:
        return None
    if part >= 1 or not (on_clock or between in ("", " ")) or first.value > _LARGEST_JOINED:
        return None
    value = first.value + part
    return first._replace(value=value, unit=unit, numeral_end=second.numeral_end, end=second.end)


def _quantity(reading: Reading, start: int) -> Quantity | None:
    text = reading.text
    value, end = _numeral(reading, start)
    unit = _UNIT.match(text, end)
    if unit and not _ends_morpheme(reading, unit.end(1)) and text[end] == " ":
        unit = None  # the 시 of "3 시장"
    in_digits = text[start].isdigit()
    tag = reading.tags[reading.place(start)]
    certain = in_digits or (
        tag in _NUMERAL_TAGS
        and _ends_morpheme(reading, end)
        and (tag == "NR" or text[start] not in "이일")
        and bool(unit or _stands_alone(reading, start, end))
    )
    if not certain and not unit:
        return None
    if in_digits and reading.forms[reading.place(start)].startswith("-"):
        value, start = -value, start - 1
    rough = _ROUGHLY_AFTER.match(text, end) or _ROUGHLY_BEFORE.search(
        text, max(0, start - 3), start
    )
    if not unit:
        sign = _CURRENCY_SIGNS.get(text[start - 1 : start], "")
        return Quantity(value, sign, start, end, end, certain, not in_digits, bool(rough))
    value += 0.5 if unit[2] else 0
    name = unit[1].lower()
    return Quantity(value, name, start, end, unit.end(), certain, not in_digits, bool(rough))


def _stands_alone(reading: Reading, start: int, end: int) -> bool:
    """Whether a spelled numeral with no unit is more than the first syllable of a word."""
    if reading.text[start:end] in _SINO:
        return False
    return not reading.text[end : end + 1].isalpha() or reading.tags[reading.place(end)][0] != "N"


def _ends_morpheme(reading: Reading, position: int) -> bool:
    return reading.ends[reading.place(position - 1)] <= position or (
        reading.text[position : position + 1] in ("째", "간")
    )


def _numeral(reading: Reading, start: int) -> tuple[float, int]:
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
    if tag in _NUMERAL_TAGS:
        return not (spaced and word == "이" and tag == "MM")
    # Kiwi takes some spelled numerals for nouns, such as 십이월.
    return not spaced and tag[0] == "N" and not _ends_morpheme(reading, part.start())
