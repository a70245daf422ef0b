"""Turns measured rows into scores, with their differences and ranks."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from koeval._record import SIGNIFICANT, Score
from koeval._run.measured import MeasuredCorpus
from koeval._run.plan import Job
from koeval._run.settings import Settings
from koeval._run.uncertainty import Uncertainty
from koeval._stats.resampling import holm
from koeval._util.limits import MAX_RESAMPLES

_TIE = 1e-9
_MOST_PAIRS = 300  # 25 systems; above that, only the pairs with the best system are tested
_FEW_DRAWS = 5  # a p-value that rests on so few extreme draws is coarse
_DRAWS_A_PAIR = 200


def scores(measured: MeasuredCorpus, settings: Settings, baseline: str | None) -> list[Score]:
    """Job by job, and in each job system by system, the baseline first."""
    systems = sorted(measured.systems, key=lambda system: system != baseline)
    uncertainty = Uncertainty(measured, settings)
    found: list[Score] = []
    for job in measured.jobs:
        of_job = [score_of(measured, job, system) for system in systems]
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


def score_of(measured: MeasuredCorpus, job: Job, system: str) -> Score:
    card, rows = job.metric.describe(), measured.systems[system]
    measurement = measured.by_system[system, job.key]
    n = len(measured.counted(job, rows))
    return Score(
        system=system,
        metric=job.spec,
        key=job.key,
        mode=job.mode,
        n=n,
        missing=measured.missing(job, rows),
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
    """Adds each score's difference from the first, which is the baseline's, and its test."""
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


def ranked(
    of_job: list[Score], measured: MeasuredCorpus, job: Job, uncertainty: Uncertainty
) -> list[Score]:
    """Adds `p_best`. Any system might have come first, so Holm's correction covers all pairs."""
    card = job.metric.describe()
    of_job = [replace(score, p_best=math.nan) for score in of_job]  # a saved score may have one
    defined = [score for score in of_job if not math.isnan(score.value)]
    systems = [score.system for score in defined]
    higher_is_better = of_job[0].higher_is_better
    if len(systems) < 2 or higher_is_better is None or not card.has_interval:
        return of_job
    if not _share_rows(measured, systems):
        return of_job
    sign = 1 if higher_is_better else -1
    best = max(defined, key=lambda score: sign * score.value).system
    pairs = list(combinations(systems, 2))
    is_slow = card.reads_labels or len(pairs) > _MOST_PAIRS

    def p_value(earlier: str, later: str, tests: Uncertainty = uncertainty) -> float:
        if is_slow and best not in (earlier, later):
            return 1  # which can only make the correction stricter
        rows = measured.paired_rows(job, later, earlier)
        gain = sign * uncertainty.difference(job, *rows)
        # On the rows that count for both, the best system may be the one behind.
        if (best == earlier and gain > 0) or (best == later and gain < 0):
            return 1
        return tests.p_value(job, *rows, beyond_draws=True)

    raw = np.array([p_value(*pair) for pair in pairs], dtype=float)
    # With many pairs the correction needs very small p-values, which take more draws.
    coarse = (holm(raw) >= SIGNIFICANT) & (raw <= _FEW_DRAWS / uncertainty.resamples)
    draws = min(_DRAWS_A_PAIR * len(pairs), MAX_RESAMPLES)
    if len(pairs) > 1 and draws > uncertainty.resamples and not card.reads_labels:
        for place in np.flatnonzero(coarse):
            if best in pairs[place]:  # new for each pair, so that the draws do not pile up
                raw[place] = p_value(*pairs[place], uncertainty.finer(job, draws))
    corrected = holm(raw).tolist()
    found = {
        later if earlier == best else earlier: p
        for (earlier, later), p in zip(pairs, corrected, strict=True)
        if best in (earlier, later) and not math.isnan(p)
    }
    found |= {best: 1.0} if found else {}
    return [replace(score, p_best=found.get(score.system, math.nan)) for score in of_job]


def _share_rows(measured: MeasuredCorpus, systems: list[str]) -> bool:
    first, *others = (
        ([measured.ids[row] for row in rows.tolist()], measured.units[rows].tolist())
        for rows in map(measured.systems.__getitem__, systems)
    )
    return all(other == first for other in others)
