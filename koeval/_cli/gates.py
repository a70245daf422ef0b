"""--fail-under and --fail-over."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from koeval._errors import InputError, shortened
from koeval._record import Score
from koeval.metrics._spec import request, with_mode


class Gate(NamedTuple):
    spec: str
    side: str  # "under" or "over": where a score fails
    limit: float


def parse(under: list[str], over: list[str]) -> list[Gate]:
    return [*(_gate(text, "under") for text in under), *(_gate(text, "over") for text in over)]


def failures(gates: list[Gate], scores: list[Score]) -> Iterator[str]:
    """A gate holds for every system and mode. An undefined score fails it."""
    for spec, side, limit in gates:
        for score in scores:
            passes = score.value >= limit if side == "under" else score.value <= limit
            if (
                score.key in (spec, with_mode(spec, request(spec).metric.mode or score.mode))
                and not passes
            ):
                value = f"{score.value:.6g}"
                yield f"Failed: {score.key} of {score.system} is {value}, {side} {limit:g}."


def _gate(text: str, side: str) -> Gate:
    spec, _, number = text.rpartition("=")
    try:
        limit = float(number)
    except ValueError:
        limit = math.nan
    if not spec or not math.isfinite(limit):
        raise InputError(
            f"--fail-{side} takes SPEC=VALUE, as in rouge1=0.4, not {shortened(text)}."
        )
    card = request(spec).metric.describe()
    low, high = card.range
    if not low <= limit <= high:
        raise InputError(f"--fail-{side} {text}: {spec} runs from {low:g} to {high:g}, not × 100.")
    if card.higher_is_better is (side == "over"):
        other = "under" if side == "over" else "over"
        raise InputError(f"--fail-{side} would fail a better {spec}. Use --fail-{other}.")
    return Gate(spec, side, limit)
