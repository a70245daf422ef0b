"""Numerals and their units, in digits or spelled out: 1만 5천 is 15,000, and 스물셋 is 23."""

import re
from collections.abc import Iterable

from koeval._korean.reading.text import Reading
from koeval._korean.reading.words import word_set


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

# A number has at most 15 digits, so a float holds it exactly. A longer run is several numbers.
_DIGITS = r"(?:\d{1,3}(?:,\d{3}){1,4}(?!\d)|\d{1,15})(?:\.\d{1,9})?"
NUMERAL_WORDS = (*_WORD_VALUES, *_SMALL_POWERS, *_LARGE_POWERS)
SPELLED = f"(?:{any_of(NUMERAL_WORDS)})"
_PART = re.compile(f"{_DIGITS}|{SPELLED}")
# 삼 점 이 퍼센트 is 3.2%, but 삼 점 이상 is three points or more.
_SPOKEN_DECIMALS = re.compile(
    rf" ?점 ((?:(?:{any_of(SINO)}) ?){{1,3}}(?<! ))(?= |$|까지|에서|으?로|퍼센트|프로)"
)
NUMERAL_TAGS = ("NR", "MM", "SN")


def ends_morpheme(reading: Reading, position: int) -> bool:
    return reading.ends[reading.place(position - 1)] <= position or (
        reading.text[position : position + 1] in ("째", "간")
    )


def numeral_at(reading: Reading, start: int) -> tuple[float, int]:
    """The value of the longest well-formed numeral at `start`, and its end."""
    text = reading.text
    total = group = 0.0  # the sum up to the last 만, 억 or 조, and the sum after it
    pending: float | None = None
    large = small = float("inf")  # each power must be smaller than the one before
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
    value = total + group + (pending or 0)
    decimals = _SPOKEN_DECIMALS.match(text, end)
    if decimals and not text[start].isdigit() and reading.tags[reading.place(end - 1)] != "NNG":
        digits = (str(int(SINO[each])) for each in decimals[1].replace(" ", ""))
        value, end = value + float("0." + "".join(digits)), decimals.end()
    return round(value, 9), end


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


# For each kind of quantity, its units and their sizes. Units of one kind are convertible.
_KINDS = {
    "time": "초=1 분=60 시간=3600 일,박=86400 주,주일=604800",
    "months": "개월,달=1 년,해,살,세,주년=12",
    "month": "월=1",
    "clock": "시=1",
    "length": "mm,㎜,밀리미터=.001 cm,㎝,센티,센티미터=.01 m,미터=1 km,㎞,킬로미터=1e3 "
    "인치=.0254 피트=.3048 야드=.9144 마일=1609.344",
    "area": "㎡,제곱미터=1 평=3.3058 헥타르,ha=1e4",
    "mass": "mg,㎎,밀리그램=.001 g,그램=1 kg,㎏,킬로그램=1e3 t,톤=1e6",
    "volume": "ml,㎖,밀리리터=.001 l,ℓ,리터=1",
    "share": "%,퍼센트,프로,%p,%포인트,퍼센트포인트=1 할=10",
    "floor": "층=1",
    "rank": "위,등=1",
    "degree": "도,℃=1",
    "school year": "학년=1",
    "quarter": "분기=1",
    "century": "세기=1",
    "people": "명,사람,인=1",
    "times": "번,회,차례,차=1",
    "multiple": "배=1",
    "won": "원=1",
    "dollar": "달러,불,$=1",
    "euro": "유로,€=1",
    "yen": "엔=1",
}
UNITS = {
    unit: (kind, size) for kind, units in _KINDS.items() for unit, size in table(units).items()
}
# A conversion from or to one of these is never exact.
NOT_METRIC = word_set("인치 피트 야드 마일 평")
# A counter marks a numeral. Writers swap counters freely, so they are not compared.
COUNTERS = word_set(
    "개 곳 군데 가지 마리 권 대 채 장 잔 병 건 점 호 편 벌 째 번째 단계 "
    "킬로 키로 종 척 골 표 파운드 가구 세대"
)
# These can replace a unit of any kind: 킬로 is km or kg.
OF_ANY_KIND = word_set("째 번째 킬로 키로 파운드")
# Words that hold both a number and its unit.
WHOLE_WORDS = {
    word: (value, unit)
    for unit, words in {
        "일": "하루=1 이틀=2 사흘=3 나흘=4 닷새=5 엿새=6 열흘=10 보름=15",
        "월": "유월=6 시월=10",
        "%": "절반=50",
        "시": "정오=12 자정=12",
        "년": "반년=.5",
    }.items()
    for word, value in table(words).items()
}
CURRENCY_SIGNS = {"$": "달러", "€": "유로", "₩": "원", "£": "파운드"}
