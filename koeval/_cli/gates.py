"""Gates: --fail-under, --fail-over and --fail-if-worse."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from koeval._cli.options import GateOptions
from koeval._errors import InputError, first_few, shortened, unknown
from koeval._output.tables import p_number
from koeval._pandas import pd
from koeval._record import SIGNIFICANT, Record, Score
from koeval._run.settings import Settings
from koeval._saved.comparison import compare_records
from koeval._saved.storage import read_record
from koeval._stats.resampling import holm
from koeval.metrics._registry import request, with_mode

_SAVED, _RUN = "the saved result", "this run"
_ROWS_NAMED = 5
_RESAMPLES_A_METRIC = 100  # with too few, no p could pass the correction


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


class Outcome(NamedTuple):
    failures: list[str]
    warnings: list[str]


def against_saved(
    run: Record, saved: Record, systems: Sequence[str], settings: Settings
) -> Outcome:
    """Each of the `systems` against its namesake, or against the only saved one."""
    resamples = max(settings.resamples, _RESAMPLES_A_METRIC * len(run.by_key()))
    dictionary = {k: v for k, v in settings.tokenizer.items() if k == "user_dictionary"}
    plain = Settings(tokenizer=dictionary, resamples=resamples, seed=settings.seed, intervals=False)
    outcome = Outcome([], [])
    for system in systems:
        if len(saved.systems) > 1 and system not in saved.systems:
            raise InputError(
                f"The saved result has no system {system!r}, only {first_few(saved.systems)}. "
                "Choose with --gate-system."
            )
        earlier = system if system in saved.systems else saved.systems[0]
        pair = {_SAVED: _only(saved, earlier), _RUN: _only(run, system)}
        compared = compare_records(pair, plain, _SAVED)
        outcome.failures.extend(_failures(compared, system))
        outcome.warnings.extend(w for w in compared.warnings if w not in outcome.warnings)
    return outcome


def _only(record: Record, system: str) -> Record:
    """With no more than a test needs."""
    kept = (record.table("rows")["system"] == system).to_numpy()
    tables: dict[str, pd.DataFrame] = {
        name: record.table(name).reindex(range(len(kept)))[kept].reset_index(drop=True)
        for name in ("rows", "statistics")
        if name in record.table_names
    }
    scores = [score for score in record.scores if score.system == system]
    return replace(record, scores=scores, warnings=[], baseline=None, makers={}, tables=tables)


def _failures(compared: Record, system: str) -> Iterator[str]:
    """Holm's correction across metrics keeps a task of twenty from failing by chance."""
    pairs = [pair for pair in compared.by_key().values() if pair[0].higher_is_better is not None]
    lost = [new for old, new in pairs if math.isnan(new.value) and not math.isnan(old.value)]
    p_values = holm(np.array([new.p_value for _, new in pairs], dtype=float))
    if np.isnan(p_values).all() and not lost:
        raise InputError(
            "--fail-if-worse can test no metric that this run and the saved one share."
        )
    yield from (f"Failed: {new.key} of {system} is undefined, but was not before." for new in lost)
    for (old, new), p_value in zip(pairs, p_values, strict=True):
        if p_value < SIGNIFICANT and (new.delta < 0) == new.higher_is_better:
            yield (
                f"Failed: {new.key} of {system} is {new.value:.4g}, worse than the saved "
                f"{old.value:.4g} (p {p_number(p_value)}).{_worst_rows(compared, new)}"
            )


def _worst_rows(compared: Record, score: Score) -> str:
    rows = compared.table("rows")
    if score.key not in rows:
        return ""
    values = rows.pivot(index="id", columns="system", values=score.key)
    losses = (values[_SAVED] - values[_RUN]) * (1 if score.higher_is_better else -1)
    worst = values.loc[losses[losses > 0].nlargest(_ROWS_NAMED).index]
    named = [f"{id!r} ({row[_SAVED]:.3g} to {row[_RUN]:.3g})" for id, row in worst.iterrows()]
    return f" Worst rows: {', '.join(named)}." if named else ""
