"""--fail-under and --fail-over, and the systems that gates hold."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from koeval._cli.options import GateOptions
from koeval._errors import InputError, shortened, unknown
from koeval._record import Record, Score
from koeval._saved.storage import read_record
from koeval.metrics._registry import request, with_mode


class Gate(NamedTuple):
    spec: str
    side: str  # "under" or "over": where a score fails
    limit: float


def parse(under: list[str], over: list[str]) -> list[Gate]:
    return [*(_gate(text, "under") for text in under), *(_gate(text, "over") for text in over)]


def saved_result(gating: GateOptions) -> Record | None:
    """It is read before the work, which may be long."""
    if gating.gate_system and not (gating.fail_under or gating.fail_over or gating.fail_if_worse):
        raise InputError("--gate-system needs --fail-under, --fail-over or --fail-if-worse.")
    if gating.fail_if_worse is None:
        return None
    record = read_record(gating.fail_if_worse)
    if "rows" not in record.table_names:
        raise InputError(f"{gating.fail_if_worse} holds no rows. Save a result with --save.")
    return record


def systems(named: list[str] | None, known: list[str]) -> list[str]:
    for name in named or ():
        if name not in known:  # its gates would always pass
            raise unknown("system for --gate-system", name, known)
    return named or known


def failures(gates: list[Gate], scores: list[Score]) -> Iterator[str]:
    """A gate holds in every mode. An undefined score fails it."""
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
