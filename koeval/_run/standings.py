"""Which systems can be told from the best one."""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np

from koeval._limits import MAX_RESAMPLES
from koeval._record import SIGNIFICANT, Score
from koeval._run.measured import MeasuredCorpus
from koeval._run.plan import Job
from koeval._run.uncertainty import Uncertainty
from koeval._stats.holm import holm

_MOST_PAIRS = 300  # 25 systems
_FEW_DRAWS = 5  # a p that rests on so few is coarse
_DRAWS_A_PAIR = 200


def ranked(
    of_job: list[Score], measured: MeasuredCorpus, job: Job, uncertainty: Uncertainty
) -> list[Score]:
    """With `p_best`. Any system might have come first, so all pairs are corrected for."""
    card = job.metric.describe()
    of_job = [
        replace(score, p_best=math.nan) for score in of_job
    ]  # it may have been saved with one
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
    # A system must not count among the best just because the draws were too few for so many pairs.
    coarse = (holm(raw) >= SIGNIFICANT) & (raw <= _FEW_DRAWS / uncertainty.resamples)
    draws = min(_DRAWS_A_PAIR * len(pairs), MAX_RESAMPLES)
    if len(pairs) > 1 and draws > uncertainty.resamples and not card.reads_labels:
        finer = uncertainty.with_resamples(draws)
        for place in np.flatnonzero(coarse):
            if best in pairs[place]:
                raw[place] = p_value(*pairs[place], finer)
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
