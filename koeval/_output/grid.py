"""A table for people, before it is set in any format."""

import math
from typing import NamedTuple


class Grid(NamedTuple):
    """The first `labels` columns are text and the rest are numbers. An empty row is a rule."""

    header: list[str]
    rows: list[list[str]]
    labels: int = 1


def number(value: float, percent: bool, sign: str = "") -> str:
    if math.isnan(value):
        return "–"
    if percent:
        return f"{100 * value:{sign}.1f}"
    return f"{value:{sign},.{0 if abs(value) >= 1000 else 1 if abs(value) >= 100 else 3}f}"


def with_interval(value: float, low: float, high: float, percent: bool, sign: str = "") -> str:
    text = number(value, percent, sign)
    if math.isnan(low):
        return text
    return f"{text} [{number(low, percent, sign)}, {number(high, percent, sign)}]"
