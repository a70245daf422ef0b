"""Numbers that were changed or invented."""

from collections.abc import Sequence

from koeval._korean import slots
from koeval._korean.numerals import Quantity, quantities
from koeval._korean.reading import Fault, Reading

_ANY_KIND = "any"
_Key = tuple[str, float]


def number_faults(prediction: Reading, evidence: Sequence[Reading]) -> list[Fault]:
    own = [each for each in prediction.once(quantities) if each.certain]
    if not own:
        return []
    unused: dict[str, str] = {}  # by unit and by kind: what the evidence has and the prediction not
    for text in evidence:
        for other in text.once(quantities):
            if other.certain and not _supported(other, [prediction]):
                spelling = text.text[other.start : other.end]
                unused.setdefault(other.kind or other.unit, spelling)
                if not other.is_article:
                    unused.setdefault(_ANY_KIND, spelling)
    faults = []
    for quantity in own:
        if _supported(quantity, evidence):
            if len(own) > 1 and (expected := _displaced(quantity, prediction, evidence)):
                faults.append(Fault(quantity.start, quantity.end, expected))
            continue
        expected = unused.get(quantity.kind or quantity.unit, "")
        if not quantity.is_article:
            faults.append(
                Fault(quantity.start, quantity.end, expected or unused.get(_ANY_KIND, ""))
            )
        elif expected and (
            (quantity.unit and not any(text.is_long for text in evidence))
            or _displaced(quantity, prediction, evidence)
        ):
            faults.append(Fault(quantity.start, quantity.end, expected))
    return faults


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
