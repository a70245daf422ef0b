"""Finds numbers and dates that were changed, attached to the wrong thing, or invented."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import pairwise

from koeval._korean.comparing.derived import is_derived
from koeval._korean.comparing.mentions import QUANTITY, Mention, Mentions, find_conflict
from koeval._korean.findings import Finding
from koeval._korean.reading.quantities import Quantity, quantities
from koeval._korean.reading.text import Reading

_MARGIN = 0.3  # how much closer a rival must be, if the evidence has the number elsewhere
_SAME_CONTEXT = 0.15  # from this closeness, a rival is taken as the correct number
# Confidences for a number that the evidence lacks.
_LOW_CONFIDENCE = 0.4
_HIGH_CONFIDENCE = 0.9
_OF_TIME = ("time", "months", "month", "clock")
_MOST_OPERANDS = 200
_CHANGES_TO = re.compile(r"에서 | ?(?:→|->|⇒) ?")
_FEW = 5
_ROUNDING_ERROR = 0.03  # the relative error of a number that is rounded without 약
_NEIGHBOURS = 12  # numbers of the nearest values that are compared


def number_faults(prediction: Reading, evidence: Sequence[Reading]) -> list[Finding]:
    if not prediction.once(quantities):
        return []
    own, others = prediction.once(_mentions), [text.once(_mentions) for text in evidence]
    in_document = any(text.is_long for text in evidence)
    opposes = _could_replace_in_document if in_document else _could_replace
    faults = []
    for mention in own.all:
        quantity = mention.value
        found = find_conflict(mention, own, others, Quantity.restates, opposes)
        rival = found.rival
        if any(_has(text, quantity) for text in evidence):
            strength = 0 if quantity.is_article else found.strength(_MARGIN)
        elif in_document:
            rival = rival if found.closeness >= _SAME_CONTEXT else None
            strength = _absent_confidence(quantity, rival, found.strength(_MARGIN), others)
        else:  # in a short text, a number that the prediction lacks is the likely original
            rival = rival or _dropped(quantity, prediction, others)
            counted = bool(rival and (quantity.unit or found.rival))
            strength = float(counted) if quantity.is_article else 1 if rival else _HIGH_CONFIDENCE
        derived = (is_derived(mention, text.once(_mentions), text, rival) for text in evidence)
        if strength and not any(derived):
            fault = Finding(quantity.start, quantity.end, "", strength)
            if rival:
                expected = rival.reading.text[rival.value.start : rival.value.end]
                fault = fault._replace(expected=expected, evidence=rival.span())
            faults.append(fault)
    return faults


def _absent_confidence(
    quantity: Quantity, rival: Mention | None, by_closeness: float, others: Sequence[Mentions]
) -> float:
    """The confidence that a number is wrong, when the document does not have it."""
    if quantity.is_article or (quantity.value == 1 and quantity.unit != "시간"):  # 1인당, 1년 전
        alike = rival and (rival.value.unit, rival.value.month) == (quantity.unit, quantity.month)
        return by_closeness if alike else 0
    if not rival:
        figures = (each.value for text in others for each in text.all[:_MOST_OPERANDS])
        return _LOW_CONFIDENCE if _may_be_calculated(quantity, figures) else _HIGH_CONFIDENCE
    off = abs(quantity.amount - rival.value.amount) / (abs(quantity.amount) or 1)
    is_round = quantity.value >= 1000 and quantity.precision >= 0.01 and not quantity.is_moment
    return _LOW_CONFIDENCE if is_round and off < min(_ROUNDING_ERROR, quantity.precision / 2) else 1


def _may_be_calculated(quantity: Quantity, figures: Iterable[Quantity]) -> bool:
    """Whether it may come from a longer calculation than `is_derived` tries."""
    if quantity.is_moment and quantity.unit != "시":
        return False
    if quantity.value <= _FEW and quantity.kind in ("", "people"):
        return True
    if quantity.kind in ("share", "multiple"):
        return sum(not each.is_moment for each in figures) > 1
    if quantity.kind in _OF_TIME:
        return sum(each.kind in _OF_TIME for each in figures) > 1
    return any(quantity.measures_as(each) for each in figures)


def _mentions(reading: Reading) -> Mentions:
    """All quantities are one topic, since a wrong unit is a fault too."""
    found = [each for each in reading.once(quantities) if each.certain]
    ends: dict[int, str] = {}  # the direction of a change: 14개에서 20개로 is not 20개 → 14개
    for old, new in pairwise(found):
        if _CHANGES_TO.fullmatch(reading.text, old.end, new.start) and old.measures_as(new):
            ends |= {old.start: "from", new.start: "to"}
    return Mentions(
        Mention(
            QUANTITY, each, reading, first, reading.place(each.end - 1), ends.get(each.start, "")
        )
        for each in found
        for first in [reading.place(each.start)]
    )


def _could_replace(quantity: Quantity, other: Quantity) -> bool:
    if other.is_article and not other.unit and not quantity.spelled:
        return False
    return quantity.measures_as(other) or (quantity.value == other.value and not other.is_article)


def _could_replace_in_document(quantity: Quantity, other: Quantity) -> bool:
    return quantity.measures_as(other) and (quantity.is_article or not other.is_article)


def _dropped(quantity: Quantity, prediction: Reading, others: Sequence[Mentions]) -> Mention | None:
    for other in (each for text in others for each in text.all[:_NEIGHBOURS]):
        alike = _could_replace(quantity, other.value) or not (quantity.unit or quantity.is_article)
        if (
            alike
            and (other.value.unit or not other.value.is_article)
            and not _has(prediction, other.value)
        ):
            return other
    return None


def _has(reading: Reading, quantity: Quantity) -> bool:
    """Whether the text has this quantity. For speed, only the nearest values are compared."""
    by_size = reading.once(_by_size)
    sizes = {("", quantity.value), (quantity.kind, quantity.amount)}
    if quantity.unit in ("시", "년"):
        sizes |= {("", quantity.value + step) for step in (-12, 12, 2000, -2000, 1900, -1900)}
    for size in sizes if len(by_size) > 2 * _NEIGHBOURS else [("", -float("inf"))]:
        at = max(0, bisect_left(by_size, size, key=lambda each: each[0]) - _NEIGHBOURS)
        if any(quantity.restates(each) for _, each in by_size[at : at + 3 * _NEIGHBOURS]):
            return True
    return False


def _by_size(reading: Reading) -> list[tuple[tuple[str, float], Quantity]]:
    distinct = {
        (each.value, each.unit, each.month, each.sense): each for each in reading.once(quantities)
    }
    sized = [(("", each.value), each) for each in distinct.values()]
    if len(sized) > 2 * _NEIGHBOURS:
        sized += [((each.kind, each.amount), each) for each in distinct.values() if each.kind]
    return sorted(sized, key=lambda each: each[0])
