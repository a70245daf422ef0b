"""A quantity, and when two of them say the same."""

import math
from typing import Literal, NamedTuple

from koeval._korean.reading.units import NOT_METRIC, OF_ANY_KIND, UNITS

Bound = Literal["", "about", "over", "under"]

_YEARS = (1000, 2200)
_CONVERTED = 0.04
_CALENDAR = 0.09  # 12주 is 석 달
_ABOUT = 0.09
_FURTHEST = 0.35  # 100명 넘게 may be 130, but not 190


class Quantity(NamedTuple):
    value: float
    unit: str
    start: int
    numeral_end: int
    end: int
    certain: bool  # 이 and 한 are numerals only sometimes
    spelled: bool = True
    bound: Bound = ""
    month: int = 0  # of a day

    @property
    def is_article(self) -> bool:
        """한 남자, 첫 만남, 두 사람 and 하루 평균 come and go in faithful rewording."""
        few = self.value in (1, 2) and self.kind in ("", "people", "times")
        return self.spelled and (few or (self.value, self.unit) == (1, "일"))

    @property
    def is_year(self) -> bool:
        return self.unit == "년" and _YEARS[0] < self.value < _YEARS[1]

    @property
    def is_moment(self) -> bool:
        """It names a time, and so is neither rounded nor added up."""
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
        """Of a length of time."""
        return self.amount * 30.4 if self.kind == "months" else self.amount / 86400

    def measures_as(self, other: "Quantity") -> bool:
        """Whether one could stand in the other's place."""
        if self.month or other.month:
            return self.unit == other.unit and not (self.spelled or other.spelled)
        if self.kind == other.kind == "time" and self.unit != other.unit:
            return max(self.amount, other.amount) <= 10 * min(self.amount, other.amount)
        if self.kind or other.kind:
            return self.kind == other.kind and self.is_year == other.is_year
        return self.unit == other.unit

    def restates(self, other: "Quantity") -> bool:
        kind, other_kind = self.kind, other.kind
        if not kind or not other_kind:
            countable = {kind, other_kind} <= {"", "people", "times"}
            plain = countable or not (self.unit and other.unit)
            return (plain or not OF_ANY_KIND.isdisjoint((self.unit, other.unit))) and self.admits(
                other.value, self.value
            )
        if {kind, other_kind} == {"time", "months"} and not (self.is_moment or other.is_moment):
            return math.isclose(self.days, other.days, rel_tol=_CALENDAR)
        if kind != other_kind or (self.month and other.month and self.month != other.month):
            return False
        if kind == "clock":  # 15시 30분 is 3시 반, or loosely 3시
            return round(self.value % 12, 6) in (round(other.value % 12, 6), other.value // 1 % 12)
        if self.is_year != other.is_year:  # '26년
            return self.unit == other.unit and self.value % 100 == other.value % 100
        if self.unit != other.unit and not NOT_METRIC.isdisjoint((self.unit, other.unit)):
            return math.isclose(self.amount, other.amount, rel_tol=_CONVERTED)
        return self.admits(other.amount, self.amount)

    def admits(self, exact: float, own: float) -> bool:
        """Whether this is a fair way to give `exact`. `own` is its value on the same scale."""
        if math.isclose(own, exact, rel_tol=1e-9):
            return True
        if not self.bound or self.is_moment or own * exact <= 0:
            return False
        excess, step = exact / own - 1, min(self.precision, _FURTHEST)
        if self.bound == "over":
            return 0 < excess < max(step, _ABOUT)
        if self.bound == "under":
            return 0 < -excess < max(step / 2, _ABOUT)
        return -max(step / 2, _ABOUT) <= excess < max(step, _ABOUT)

    @property
    def precision(self) -> float:
        """Its last digit that counts, as a share of it: 1,000 in 15,000."""
        digits = f"{abs(self.value):.9e}".partition("e")[0].replace(".", "").rstrip("0")
        return 1 / int(digits) if digits else 0.0
