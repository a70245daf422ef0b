"""Finds a text's quantities, dates and ranges, and says when two of them agree."""

import math
import re
from typing import Literal, NamedTuple

from koeval._korean.reading.numerals import (
    COUNTERS,
    CURRENCY_SIGNS,
    NOT_METRIC,
    NUMERAL_TAGS,
    NUMERAL_WORDS,
    OF_ANY_KIND,
    SINO,
    SPELLED,
    UNITS,
    WHOLE_WORDS,
    any_of,
    ends_morpheme,
    numeral_at,
)
from koeval._korean.reading.text import Reading
from koeval._text.clean import MASK

Bound = Literal["", "about", "over", "under"]

Sense = Literal["", "am", "pm", "percent", "points"]

_YEARS = (1000, 2200)
# Relative tolerances.
_CONVERSION_ERROR = 0.04  # between metric and other units
_CALENDAR_ERROR = 0.09  # 12주 is 석 달
_ROUNDING_ERROR = 0.09  # after 약, 여 and the like
_MAX_ERROR = 0.35  # 100명 넘게 may be 130, but not 190


class Quantity(NamedTuple):
    value: float
    unit: str
    start: int
    numeral_end: int
    end: int
    certain: bool  # 이 and 한 are numerals only sometimes
    spelled: bool = True
    bound: Bound = ""
    month: int = 0  # if this is a day of a month
    # Tells 오전 3시 from 15시, and 2%p from 2%. It is empty if the text does not say.
    sense: Sense = ""

    @property
    def is_article(self) -> bool:
        """Whether a paraphrase may add or drop it, like an article: 한 남자, 첫 만남."""
        few = self.value in (1, 2) and self.kind in ("", "people", "times")
        return self.spelled and (few or (self.value, self.unit) == (1, "일"))

    @property
    def is_year(self) -> bool:
        return self.unit == "년" and _YEARS[0] < self.value < _YEARS[1]

    @property
    def is_moment(self) -> bool:
        """Whether it is a date or a time of day, which is never rounded or added."""
        return bool(self.month) or self.unit in ("월", "시") or self.is_year

    @property
    def kind(self) -> str:
        return UNITS.get(self.unit, ("", 1))[0]

    @property
    def amount(self) -> float:
        """The value in the smallest unit of its kind."""
        return round(self.value * UNITS.get(self.unit, ("", 1))[1], 9)

    @property
    def days(self) -> float:
        """A duration in days."""
        return self.amount * 30.4 if self.kind == "months" else self.amount / 86400

    def measures_as(self, other: "Quantity") -> bool:
        """Whether both measure the same kind of thing, so that one could replace the other."""
        if self.month or other.month:
            return self.unit == other.unit and not (self.spelled or other.spelled)
        if self.kind == other.kind == "time" and self.unit != other.unit:
            return max(self.amount, other.amount) <= 10 * min(self.amount, other.amount)
        if self.kind or other.kind:
            return self.kind == other.kind and self.is_year == other.is_year
        return self.unit == other.unit

    def restates(self, other: "Quantity") -> bool:
        """Whether this gives the same quantity, perhaps rounded or in another unit."""
        kind, other_kind = self.kind, other.kind
        if self.sense and other.sense and self.sense != other.sense:
            return False
        if not kind or not other_kind:
            countable = {kind, other_kind} <= {"", "people", "times"}
            plain = countable or not (self.unit and other.unit)
            return (plain or not OF_ANY_KIND.isdisjoint((self.unit, other.unit))) and self.admits(
                other.value, self.value
            )
        if {kind, other_kind} == {"time", "months"} and not (self.is_moment or other.is_moment):
            return math.isclose(self.days, other.days, rel_tol=_CALENDAR_ERROR)
        if kind != other_kind or (self.month and other.month and self.month != other.month):
            return False
        if kind == "clock":  # 15시 30분 is 3시 반, or loosely 3시
            return round(self.value % 12, 6) in (round(other.value % 12, 6), other.value // 1 % 12)
        if self.is_year != other.is_year:  # '26년
            return self.unit == other.unit and self.value % 100 == other.value % 100
        if self.unit != other.unit and not NOT_METRIC.isdisjoint((self.unit, other.unit)):
            return math.isclose(self.amount, other.amount, rel_tol=_CONVERSION_ERROR)
        return self.admits(other.amount, self.amount)

    def admits(self, exact: float, own: float) -> bool:
        """Whether `own`, the value of this quantity, equals `exact` or is a fair rounding."""
        # A relative tolerance alone would miss the last digits of a long tracking number.
        if math.isclose(own, exact, rel_tol=1e-9) and abs(own - exact) < 0.5:
            return True
        if not self.bound or self.is_moment or own * exact <= 0:
            return False
        excess, step = exact / own - 1, min(self.precision, _MAX_ERROR)
        if self.bound == "over":
            return 0 < excess < max(step, _ROUNDING_ERROR)
        if self.bound == "under":
            return 0 < -excess < max(step / 2, _ROUNDING_ERROR)
        return -max(step / 2, _ROUNDING_ERROR) <= excess < max(step, _ROUNDING_ERROR)

    @property
    def precision(self) -> float:
        """The last significant digit as a share of the value: 1,000 / 15,000 for 15,000."""
        digits = f"{abs(self.value):.9e}".partition("e")[0].replace(".", "").rstrip("0")
        return 1 / int(digits) if digits else 0.0


_ANY_UNIT = any_of({*UNITS, *COUNTERS})
_FIRST_SYLLABLES = "".join(word[0] for word in (*NUMERAL_WORDS, *WHOLE_WORDS))
# Many words begin with 이, 사 or 오. The lookaheads skip them, for speed only.
_START = re.compile(
    rf"(?=[\d{_FIRST_SYLLABLES}])(?:\d|(?<![가-힣])(?:{any_of(WHOLE_WORDS)}"
    rf"|(?!(?:{any_of(SINO)})(?!곱|흔| ?(?:[십백천만억조]|{_ANY_UNIT}))){SPELLED}))"
)
_UNIT = re.compile(rf"여? ?({_ANY_UNIT})(?![a-z])( ?반(?![대응복드납영품환]))?", re.I)
_BOUND_BEFORE = re.compile(r"(?:(?P<about>약|대략)|(?P<under>거의|근)) ?$")
_BOUND_AFTER = re.compile(
    r"(?P<over>여(?![자성학행])|\S{0,4}? ?(?:이상|넘|남짓|웃[도돌]|초과|상회)|대(?![비한해]))"
    r"|(?P<under>\S{0,4}? ?(?:가까[이운워웠]|육박|미만|[안못] ?[되돼됐미]|밑[도돌]))"
    r"|(?P<about>\S{0,4}? ?(?:가량|정도|쯤|안팎|내외|수준|꼴))"
)
# Digits that are not quantities: in masks, speaker ids and list markers.
_LABEL = re.compile(
    MASK.pattern + r"|(?<![A-Za-z])[A-Z]{1,3}\d{6,}|^[ #*(]{0,8}\d{1,2}[.)] (?!\d)", re.MULTILINE
)
_MONTH, _DAY = r"(?P<month>0?[1-9]|1[0-2])", r"(?P<day>0?[1-9]|[12]\d|3[01])(?!\d)"
_YEAR = r"(?P<year>(?:19|20)\d\d|(?<=['’‘])\d\d|\d\d(?=\.\d\d?\.\d\d?(?!\d|\.\d)))"
_DATES = (
    re.compile(rf"{_YEAR}(?P<mark>[./-]) ?{_MONTH}(?P=mark) ?{_DAY}"),
    re.compile(rf"{_YEAR}[./-] ?{_MONTH}(?![\d.]?\d| ?(?:{_ANY_UNIT}))"),
    re.compile(rf"{_MONTH}[./] ?{_DAY}(?=\.? ?\([월화수목금토일]|\.(?:에|까지|부터| ?~))"),
    re.compile(rf"{_MONTH}/{_DAY}(?=에 |까지|부터| ?~|일)"),
    # Not 1/3, 3/4 or 8/10점.
    re.compile(rf"(?!1/\d(?!\d)|1/10|[2-4]/[3-5](?!\d)){_MONTH}/{_DAY}(?!/| ?(?:{_ANY_UNIT}))"),
)
_SLASHED = re.compile(r"(\d{1,2})/([1-9]\d?)(?![\d/])")  # a day, or a fraction
_FRACTION = re.compile(r"([1-9]\d{0,3}) ?분의 ?(\d{1,4})")
_NATIVE = re.compile("[한두세네]|다섯|여[섯덟]|일곱|아홉|열")
_RANGE = re.compile(r" ?[~∼–-] ?|에서 | 내지 ")
_LEADING = re.compile(r"\d{1,15}(?:\.\d{1,9})?")
# The 만 of 만 18세 is not a numeral.
_FULL_YEARS = re.compile(r"만 ?\d{1,3}(?: ?~ ?\d{1,3})? ?(?:세|살|년|개월)")
_RATES = ("일", "주", "주일")
_LARGEST_JOINED = 999  # 2024년 3개월 is a year and a length of time


def quantities(reading: Reading) -> list[Quantity]:
    text = reading.text
    if not _START.search(text):
        return []
    skipped = {at for label in _LABEL.finditer(text) for at in range(*label.span())}
    found: list[Quantity] = []
    position = 0
    while match := _START.search(text, position):
        position = match.end()
        if match.start() in skipped or _FULL_YEARS.match(text, match.start()):
            continue
        if match[0] in WHOLE_WORDS:
            certain = reading.forms[reading.place(match.start())] == match[0]
            value, unit = WHOLE_WORDS[match[0]]
            bound = _bound(text, *match.span()) or ("about" if unit == "%" else "")
            found.append(Quantity(value, unit, *match.span(), position, certain, True, bound))
        elif match[0].isdigit() and (
            parts := _date(text, match.start()) or _fraction(text, match.start())
        ):
            found += parts
            position = parts[-1].end
        elif quantity := _quantity(reading, match.start()):
            found[-1:] = _combined(found[-1], quantity, text) if found else [quantity]
            position = quantity.end
    return [each._replace(sense=_sense(text, each)) if each.unit else each for each in found]


def _sense(text: str, quantity: Quantity) -> Sense:
    if quantity.kind == "share":
        is_points = quantity.unit.endswith(("p", "포인트")) or text.startswith(
            " 포인트", quantity.end
        )
        return "points" if is_points else "percent"
    if quantity.kind != "clock" or 12 <= quantity.value < 13 or quantity.value >= 24:
        return ""
    before = text[max(0, quantity.start - 3) : quantity.start].rstrip()
    if quantity.value >= 13 or before.endswith(("오후", "저녁")):
        return "pm"
    return "am" if before.endswith(("오전", "새벽", "아침")) else ""


def _date(text: str, start: int) -> list[Quantity]:
    if not (date := next(filter(None, (each.match(text, start) for each in _DATES)), None)):
        return []
    found = []
    for part, unit in (("year", "년"), ("month", "월"), ("day", "일")):
        if digits := date.groupdict().get(part):
            value = int(digits) + (2000 if part == "year" and len(digits) == 2 else 0)
            month = int(date["month"]) if part == "day" else 0
            found.append(
                Quantity(value, unit, *date.span(part), date.end(part), True, False, "", month)
            )
    return found


def _fraction(text: str, start: int) -> list[Quantity]:
    if fraction := _FRACTION.match(text, start):
        value, end = 100 * int(fraction[2]) / int(fraction[1]), fraction.end()
        return [
            Quantity(value, "%", start, end, end, True, False, _bound(text, start, end) or "about")
        ]
    if not (slashed := _SLASHED.match(text, start)):
        return []
    # 3/4 is a date or a fraction. Both readings count as evidence, and neither is flagged.
    one, other, end = int(slashed[1]), int(slashed[2]), slashed.end()
    either = Quantity(one, "월", start, end, end, False, False)
    day = either._replace(value=other, unit="일", month=one)
    return [either, day, either._replace(value=100 * one / other, unit="%")]


def _combined(first: Quantity, second: Quantity, text: str) -> list[Quantity]:
    """Combines two adjacent quantities that form a date, a compound or a range."""
    between = text[first.end : min(second.start, first.end + 5)]
    if (first.unit, second.unit) == ("월", "일") and between in ("", " "):
        return [first, second._replace(month=int(first.value))]
    if whole := _compound(first, second, between):
        return [whole]
    if first.unit or first.spelled or not _RANGE.fullmatch(between):
        return [first, second]
    value = first.value  # in 2~3만 원, the 2 means 2만 원
    leading = _LEADING.match(text, second.start)
    if leading and value < float(leading[0]) and text[first.end - 1].isdigit():
        value *= second.value / float(leading[0])
    return [first._replace(value=round(value, 9), unit=second.unit), second]


def _compound(first: Quantity, second: Quantity, between: str) -> Quantity | None:
    """1시간 30분, 3시 30분 and 3:30 are each one quantity. 하루 6시간 and 5일 3시간 are two."""
    on_clock = between == ":" and second.end - second.start == 2 and not first.unit
    if (on_clock or (first.unit, second.unit) == ("시", "분")) and second.value < 60:
        unit, part = "시", second.value / 60
    elif first.kind and first.kind == second.kind and first.unit not in (*_RATES, second.unit):
        unit, part = first.unit, second.amount / UNITS[first.unit][1]
    else:
        return None
    if part >= 1 or not (on_clock or between in ("", " ")) or first.value > _LARGEST_JOINED:
        return None
    bound, value = first.bound or second.bound, first.value + part
    return Quantity(
        value,
        unit,
        first.start,
        second.numeral_end,
        second.end,
        first.certain,
        first.spelled,
        bound,
    )


def _quantity(reading: Reading, start: int) -> Quantity | None:
    text = reading.text
    value, end = numeral_at(reading, start)
    unit = _UNIT.match(text, end)
    if unit and not ends_morpheme(reading, unit.end(1)) and text[end] == " ":
        unit = None  # the 시 of "3 시장"
    in_digits = text[start].isdigit()
    if unit and unit[1] == "할" and (text[end] == " " or not in_digits):
        unit = None
    tag = reading.tags[reading.place(start)]
    certain = in_digits or (
        tag in NUMERAL_TAGS
        and ends_morpheme(reading, end)
        and (tag == "NR" or text[start] not in "이일")
        and bool(unit or _stands_alone(reading, start, end))
    )
    if not certain and not unit:
        return None
    if in_digits and reading.forms[reading.place(start)].startswith("-"):
        value, start = -value, start - 1
    elif text.endswith(("영하 ", "영하", "마이너스 "), 0, start):
        value = -value
    if not unit:
        sign = CURRENCY_SIGNS.get(text[start - 1 : start], "")
        return Quantity(
            value, sign, start, end, end, certain, not in_digits, _bound(text, start, end)
        )
    value += 0.5 if unit[2] else 0
    bound: Bound = "over" if text[end] == "여" else _bound(text, start, unit.end())
    name = "명" if unit[1] == "분" and _NATIVE.match(text, start) else unit[1].lower()  # 세 분
    return Quantity(value, name, start, end, unit.end(), certain, not in_digits, bound)


def _bound(text: str, start: int, end: int) -> Bound:
    word = _BOUND_BEFORE.search(text, max(0, start - 3), start) or _BOUND_AFTER.match(text, end)
    bounds: tuple[Bound, ...] = ("about", "over", "under")
    return next((each for each in bounds if word and word.lastgroup == each), "")


def _stands_alone(reading: Reading, start: int, end: int) -> bool:
    """Whether a spelled numeral with no unit is more than the first syllable of a word."""
    if reading.text[start:end] in SINO:
        return False
    return not reading.text[end : end + 1].isalpha() or reading.tags[reading.place(end)][0] != "N"
