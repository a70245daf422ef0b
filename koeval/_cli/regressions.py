"""--fail-if-worse: a run against a saved one, system by system."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from koeval._errors import InputError, first_few
from koeval._output.score_grids import p_number
from koeval._pandas import pd
from koeval._record import SIGNIFICANT, Record, Score
from koeval._run.settings import Settings
from koeval._saved.comparison import compare_records
from koeval._stats.resampling import holm

_SAVED, _RUN = "the saved result", "this run"
_ROWS_NAMED = 5
_RESAMPLES_A_METRIC = 100  # with too few, no p could pass the correction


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
