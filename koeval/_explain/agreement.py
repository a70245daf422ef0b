"""How well each metric's row values agree with people's ratings."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from koeval._arrays import Floats
from koeval._corpus import Row
from koeval._errors import InputError, shortened, unknown
from koeval._pandas import pd
from koeval._progress import track
from koeval._run.measured import MeasuredCorpus
from koeval._run.settings import Settings
from koeval._stats import correlation
from koeval._stats.resampling import Units
from koeval._text.validation import is_missing


def ratings(rows: list[Row], column: str) -> Floats:
    """NaN where a row is not rated."""
    names = list(dict.fromkeys(name for row in rows for name in row.extras))
    alike = [name for name in names if name.casefold() == column.casefold()]
    if not alike:
        raise unknown("column of ratings", column, names)
    name = column if column in names else alike[0]
    values = np.array([_rating(row, row.extras.get(name)) for row in rows])
    if np.isnan(values).all():
        raise InputError(f"No row has a rating in {column!r}.")
    return values


def _rating(row: Row, value: Any) -> float:
    if is_missing(value) or (isinstance(value, str) and not value.strip()):
        return math.nan
    try:
        if math.isfinite(number := float(value)):
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(
        f"{row.name()} has the rating {shortened(value)}. Write a number such as 3.5, or nothing."
    )


def agreement_table(
    measured: MeasuredCorpus, human: Floats, settings: Settings, warnings: list[str]
) -> pd.DataFrame:
    """Over the rows of all systems. Intervals resample ids, or groups, with all their rows."""
    if unrated := int(np.isnan(human).sum()):
        warnings.append(f"{unrated:,} of {len(human):,} rows have no rating and are left out.")
    jobs = [job for job in measured.jobs if job.key in measured.row_values]
    if len(jobs) < len(measured.jobs):
        names = ", ".join(job.key for job in measured.jobs if job.key not in measured.row_values)
        if not jobs:
            raise InputError(f"{names}: a row has no value of its own to correlate.")
        warnings.append(f"{names}: left out, as a row has no value of its own.")
    found = []
    for job in track(jobs, "Correlating", len(jobs)):
        values = measured.row_values[job.key]
        used = np.flatnonzero(~np.isnan(values + human))
        x, y = values[used], human[used]
        estimates = correlation.correlations(x, y)
        bounds = [(math.nan, math.nan)] * len(estimates)
        if math.isnan(estimates[0]):
            warnings.append(f"{job.key}: Undefined, as its values or the ratings never vary.")
        elif settings.intervals:
            units = Units.numbered(measured.units[used])
            bounds = correlation.intervals(x, y, units, settings.resamples, settings.seed)
        line: dict[str, object] = {"metric": job.spec, "mode": job.mode, "n": len(used)}
        for method, value, (low, high) in zip(correlation.METHODS, estimates, bounds, strict=True):
            line |= {method: value, f"{method}_low": low, f"{method}_high": high}
        found.append(line | {"signature": measured.signature(job, np.arange(len(human)))})
    return pd.DataFrame(found)
