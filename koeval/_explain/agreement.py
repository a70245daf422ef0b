"""How well each metric's row values agree with people's ratings."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from koeval._corpus import Corpus, Row
from koeval._run.measured import MeasuredCorpus
from koeval._run.plan import one_of_each_kind, plan
from koeval._run.settings import Settings
from koeval._stats import correlation
from koeval._stats.resampling import Units
from koeval._text.validation import is_missing
from koeval._util.arrays import Floats, pd
from koeval._util.errors import InputError, shortened, unknown
from koeval._util.messages import _
from koeval._util.progress import track


def ratings(rows: list[Row], column: str) -> Floats:
    """NaN where a row is not rated."""
    names = list(dict.fromkeys(name for row in rows for name in row.extras))
    alike = [name for name in names if name.casefold() == column.casefold()]
    if not alike:
        raise unknown(_("column of ratings"), column, names)
    name = column if column in names else alike[0]
    values = np.array([_rating(row, row.extras.get(name)) for row in rows])
    if np.isnan(values).all():
        raise InputError(_("No row has a rating in {column!r}.", column=column))
    return values


def worth_scoring(corpus: Corpus, settings: Settings, column: str) -> Corpus:
    """Only the rated rows if a judge is used, to save money. Other metrics may need all rows."""
    rows = list(corpus.rows)
    rated = [
        row
        for row, rating in zip(rows, ratings(rows, column), strict=True)
        if not math.isnan(rating)
    ]
    example, *others = one_of_each_kind(rows)
    if len(rated) < len(rows) and any(
        job.asks_a_judge for job in plan(settings, example, [], *others)
    ):
        corpus.warnings.append(_unrated(len(rows) - len(rated), len(rows)))
        rows = rated
    return replace(corpus, rows=rows)


def _unrated(count: int, total: int) -> str:
    return _(
        "{count:,} of {total:,} rows have no rating and are left out.", count=count, total=total
    )


def _rating(row: Row, value: Any) -> float:
    if is_missing(value) or (isinstance(value, str) and not value.strip()):
        return math.nan
    try:
        if math.isfinite(number := float(value)):
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(
        _(
            "{row} has the rating {value}. Write a number such as 3.5, or nothing.",
            row=row.name(),
            value=shortened(value),
        )
    )


def agreement_table(
    measured: MeasuredCorpus, human: Floats, settings: Settings, warnings: list[str]
) -> pd.DataFrame:
    """Over the rows of all systems. Intervals resample ids, or groups, with all their rows."""
    if unrated := int(np.isnan(human).sum()):
        warnings.append(_unrated(unrated, len(human)))
    jobs = [job for job in measured.jobs if job.key in measured.row_values]
    if len(jobs) < len(measured.jobs):
        names = ", ".join(job.key for job in measured.jobs if job.key not in measured.row_values)
        if not jobs:
            raise InputError(_("{names}: a row has no value of its own to correlate.", names=names))
        warnings.append(_("{names}: left out, as a row has no value of its own.", names=names))
    found = []
    for job in track(jobs, _("Correlating"), len(jobs)):
        values = measured.row_values[job.key]
        used = np.flatnonzero(~np.isnan(values + human))
        x, y = values[used], human[used]
        estimates = correlation.correlations(x, y)
        bounds = [(math.nan, math.nan)] * len(estimates)
        if math.isnan(estimates[0]):
            warnings.append(
                _("{key}: Undefined, as its values or the ratings never vary.", key=job.key)
            )
        elif settings.intervals:
            units = Units.numbered(measured.units[used])
            bounds = correlation.intervals(x, y, units, settings.resamples, settings.seed)
        line: dict[str, object] = {"metric": job.spec, "mode": job.mode, "n": len(used)}
        for method, value, (low, high) in zip(correlation.METHODS, estimates, bounds, strict=True):
            line |= {method: value, f"{method}_low": low, f"{method}_high": high}
        found.append(line | {"signature": measured.signature(job, np.arange(len(human)))})
    return pd.DataFrame(found)
