"""From measured rows to scores."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from koeval._record import Score
from koeval._run.measured import MeasuredCorpus
from koeval._run.plan import Job
from koeval._run.settings import Settings
from koeval._run.standings import ranked
from koeval._run.uncertainty import Uncertainty
from koeval._stats.holm import holm

_TIE = 1e-9


def scores(measured: MeasuredCorpus, settings: Settings, baseline: str | None) -> list[Score]:
    """Job by job, and in each job system by system, the baseline first."""
    systems = sorted(measured.systems, key=lambda system: system != baseline)
    uncertainty = Uncertainty(measured, settings)
    found: list[Score] = []
    for job in measured.jobs:
        of_job = [_score(measured, job, system) for system in systems]
        if settings.intervals and job.metric.describe().has_interval:
            rows = (measured.counted(job, measured.systems[system]) for system in systems)
            bounds = [uncertainty.interval(job, each) for each in rows]
            of_job = [
                replace(s, low=lo, high=hi) for s, (lo, hi) in zip(of_job, bounds, strict=True)
            ]
        if baseline is not None:
            of_job = list(compared(of_job, measured, job, uncertainty, settings.intervals))
        elif settings.intervals:
            of_job = ranked(of_job, measured, job, uncertainty)
        found += of_job
    return found


def _score(measured: MeasuredCorpus, job: Job, system: str) -> Score:
    card, rows = job.metric.describe(), measured.systems[system]
    measurement = measured.by_system[system, job.key]
    n = len(measured.counted(job, rows))
    return Score(
        system=system,
        metric=job.spec,
        key=job.key,
        mode=job.mode,
        n=n,
        value=float(measurement.value),
        parts=dict(measurement.parts),
        signature=measured.signature(job, rows),
        remark=job.metric.remark(measurement.parts) if n else "",
        summary=card.summary,
        family=card.family,
        percent=card.percent,
        higher_is_better=card.higher_is_better,
    )


def compared(
    of_job: list[Score],
    measured: MeasuredCorpus,
    job: Job,
    uncertainty: Uncertainty,
    intervals: bool,
) -> Iterator[Score]:
    """The scores, the baseline's first, with their differences on the rows that both count."""
    first, *others = ranked(of_job, measured, job, uncertainty)
    testable = job.metric.describe().has_interval
    pairs = [measured.paired_rows(job, score.system, first.system) for score in others]
    p_values = [uncertainty.p_value(job, *pair) if testable else np.nan for pair in pairs]
    yield replace(first, delta=first.value - first.value)
    for score, pair, p_value in zip(others, pairs, holm(np.array(p_values)).tolist(), strict=True):
        score = replace(score, delta=float(uncertainty.difference(job, *pair)), p_value=p_value)
        if intervals and testable:
            low, high = uncertainty.difference_interval(job, *pair)
            score = replace(score, delta_low=low, delta_high=high)
        if job.key in measured.row_values and score.higher_is_better is not None:
            ours, theirs = (measured.row_values[job.key][rows] for rows in pair)
            gain = (ours - theirs) * (1 if score.higher_is_better else -1)
            wins, ties, losses = map(
                np.count_nonzero, (gain > _TIE, abs(gain) <= _TIE, gain < -_TIE)
            )
            score = replace(score, wins=int(wins), ties=int(ties), losses=int(losses))
        yield score
