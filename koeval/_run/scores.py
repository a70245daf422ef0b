"""From measured rows to scores."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from koeval._arrays import Floats
from koeval._record import Score
from koeval._run.measured import Measured
from koeval._run.plan import Job
from koeval._run.settings import Settings
from koeval._run.uncertainty import Resampled
from koeval._stats.holm import holm

_TIE = 1e-9


def scores(measured: Measured, settings: Settings, baseline: str | None) -> list[Score]:
    """Job by job, and in each job system by system, the baseline first."""
    systems = sorted(measured.systems, key=lambda system: system != baseline)
    resampled = {system: Resampled(measured, system, settings) for system in systems}
    found: list[Score] = []
    for job in measured.jobs:
        of_job = [_score(measured, job, system) for system in systems]
        has_interval = job.metric.describe().has_interval
        if settings.intervals and has_interval:
            bounds = [resampled[system].interval(job) for system in systems]
            of_job = [
                replace(s, low=lo, high=hi) for s, (lo, hi) in zip(of_job, bounds, strict=True)
            ]
        if baseline is not None:
            of_job = list(_compared(of_job, measured, job, resampled, settings.intervals))
        found += of_job
    return found


def _score(measured: Measured, job: Job, system: str) -> Score:
    card, rows = job.metric.describe(), measured.systems[system]
    measurement = measured.by_system[system, job.key]
    return Score(
        system=system,
        metric=job.spec,
        key=job.key,
        mode=job.mode,
        n=len(rows),
        value=float(measurement.value),
        parts=dict(measurement.parts),
        signature=job.signature(measured.reference_counts[rows]),
        remark=job.metric.remark(measurement.parts),
        family=card.family,
        percent=card.percent,
        higher_is_better=card.higher_is_better,
    )


def _compared(
    of_job: list[Score],
    measured: Measured,
    job: Job,
    resampled: dict[str, Resampled],
    intervals: bool,
) -> Iterator[Score]:
    first, *others = of_job
    baseline = resampled[first.system]
    testable = job.metric.describe().has_interval
    p_values = [resampled[s.system].p_value(job, baseline) if testable else np.nan for s in others]
    yield replace(first, delta=first.value - first.value)
    for score, p_value in zip(others, holm(np.array(p_values)).tolist(), strict=True):
        score = replace(score, delta=score.value - first.value, p_value=p_value)
        if intervals and testable:
            low, high = resampled[score.system].difference_interval(job, baseline)
            score = replace(score, delta_low=low, delta_high=high)
        if job.key in measured.row_values and score.higher_is_better is not None:
            ours, theirs = (_by_id(measured, job, each.system) for each in (score, first))
            gain = (ours - theirs) * (1 if score.higher_is_better else -1)
            wins, ties, losses = map(
                np.count_nonzero, (gain > _TIE, abs(gain) <= _TIE, gain < -_TIE)
            )
            score = replace(score, wins=int(wins), ties=int(ties), losses=int(losses))
        yield score


def _by_id(measured: Measured, job: Job, system: str) -> Floats:
    rows = sorted(measured.systems[system].tolist(), key=measured.ids.__getitem__)
    return measured.row_values[job.key][rows]
