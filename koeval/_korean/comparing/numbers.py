"""Numbers that were changed or invented."""

from collections.abc import Sequence

from koeval._korean.comparing import slots
from koeval._korean.reading.numerals import Quantity, quantities
from koeval._korean.reading.text import Fault, Reading

_ANY_KIND = "any"
_Key = tuple[str, float]


def number_faults(prediction: Reading, evidence: Sequence[Reading]) -> list[Fault]:
    own = [each for each in prediction.once(quantities) if each.certain]
    if not own:
        return []
    dropped = _dropped(prediction, evidence)
    in_document = any(text.is_long for text in evidence)
    faults = []
    for each in own:
        expected, invented = _displaced(each, prediction, evidence), False
        if not _supported(each, evidence):
            invented = not each.is_article
            # In a document, a number that went missing elsewhere is no sign of a change.
            if not expected and not in_document and (invented or each.unit):
                likes: list[str | float] = [each.kind or each.unit]
                likes += [each.value, "" if each.unit else _ANY_KIND] if invented else []
                expected = next((dropped[like] for like in likes if like in dropped), "")
        if expected or invented:
            faults.append(Fault(each.start, each.end, expected))
    return faults


def _dropped(prediction: Reading, evidence: Sequence[Reading]) -> dict[str | float, str]:
    """Quantities that the evidence has and the prediction lacks, by kind or unit and by value."""
    found: dict[str | float, str] = {}
    for text in evidence:
        for each in text.once(quantities):
            keys: list[str | float] = [each.kind or each.unit] if each.unit else []
            if not each.is_article:
                keys += [each.kind or each.unit, each.value, _ANY_KIND]
            if each.certain and not _supported(each, [prediction]):
                for key in keys:
                    found.setdefault(key, text.text[each.start : each.end])
    return found


def _supported(quantity: Quantity, evidence: Sequence[Reading]) -> bool:
    keys = [(quantity.kind, quantity.amount), ("", quantity.value)]
    if not quantity.kind:
        keys.append((_ANY_KIND, quantity.value))
    return any(
        not text.once(_readings).isdisjoint(keys)
        or (quantity.rough and quantity.value in text.once(_roundings))
        for text in evidence
    )


def _readings(reading: Reading) -> set[_Key]:
    """Every way in which another text could restate this one's quantities."""
    keys: set[_Key] = set()
    for each in reading.once(quantities):
        keys.update([(each.kind, each.amount), (_ANY_KIND, each.value)])
        if each.kind == "clock":  # 15시 30분 is 3시 반, or loosely 3시
            hours = (each.amount, each.amount // 1)
            keys.update(("clock", round(hour + n, 9)) for hour in hours for n in (-12, 0, 12))
    return keys


def _roundings(reading: Reading) -> set[float]:
    """What may follow 약: a value cut or rounded to one, two or three digits."""
    values = set()
    for each in reading.once(quantities):
        digits, _, exponent = f"{each.value:.14e}".partition("e")
        for kept in range(3):
            values.add(float(f"{each.value:.{kept}e}"))
            values.add(float(f"{digits[: kept + 2]}e{exponent}"))
    return values


def _displaced(quantity: Quantity, prediction: Reading, evidence: Sequence[Reading]) -> str:
    others = [text.once(_slots) for text in evidence]
    own = prediction.once(_slots)
    return slots.displaced(quantity.amount, _slot(quantity, prediction), own, others)


def _slots(reading: Reading) -> slots.Slots:
    return slots.index(
        (each.amount, reading.text[each.start : each.end], _slot(each, reading))
        for each in reading.once(quantities)
        if each.certain
    )


def _slot(quantity: Quantity, reading: Reading) -> slots.Slot:
    first, last = reading.place(quantity.start), reading.place(quantity.end - 1)
    return slots.slot_at(reading, quantity.kind or quantity.unit, first, last)
