"""Each score's interval, and each system's paired test against the baseline."""

import math
from functools import cached_property

import numpy as np

from koeval._arrays import Floats
from koeval._run.measured import Measured
from koeval._run.plan import Job
from koeval._run.settings import Settings
from koeval._stats import jackknife, resampling
from koeval._stats.units import Units
from koeval.metrics._base import Additive

Interval = tuple[float, float]


class Resampled:
    """One system's scores under resampling. All jobs share the draws."""

    def __init__(self, measured: Measured, system: str, settings: Settings) -> None:
        self._measured = measured
        self._system = system
        self._rows = measured.systems[system]
        self._settings = settings
        self._replicates: dict[str, Floats] = {}
        self._moved: dict[str, Floats] = {}

    @cached_property
    def units(self) -> Units:
        return Units.named([self._measured.units[row] for row in self._rows.tolist()])

    def value(self, job: Job) -> float:
        return self._measured.by_system[self._system, job.key].value

    def interval(self, job: Job) -> Interval:
        lowest, highest = job.metric.describe().range
        if isinstance(job.metric, Additive) or (lowest, highest) != (0, 1):
            low, high = self._interval(job, self.value(job), self._replicates_of(job))
        else:
            low, high = jackknife.rate_interval(self.value(job), self._replicates_of(job))
        return float(np.clip(low, lowest, highest)), float(np.clip(high, lowest, highest))

    def difference_interval(self, job: Job, baseline: "Resampled") -> Interval:
        differences = self._replicates_of(job) - baseline._replicates_of(job)
        return self._interval(job, self.value(job) - baseline.value(job), differences)

    def p_value(self, job: Job, baseline: "Resampled") -> float:
        if job.metric.card.reads_labels:
            return self._rescored_p_value(job, baseline)
        if not isinstance(job.metric, Additive):
            differences = self._replicates_of(job) - baseline._replicates_of(job)
            return jackknife.p_value(self.value(job) - baseline.value(job), differences)
        if not self._moved:
            gaps = self._sums - baseline._sums
            moved = resampling.swap_totals(gaps, self._settings.resamples, self._settings.seed)
            self._moved = self._by_job(moved)
        theirs, ours = (each._by_job(each._totals)[job.key] for each in (baseline, self))
        formula, moved = job.metric.formula, self._moved[job.key]
        real = (formula(ours) - formula(theirs))[0]
        return resampling.p_value(real, formula(ours - moved) - formula(theirs + moved))

    def _rescored_p_value(self, job: Job, baseline: "Resampled") -> float:
        """Labels often differ in a few rows only, where the jackknife's t-test is too bold."""
        ids = self._measured.ids
        ours, theirs = (np.argsort([ids[row] for row in each._rows]) for each in (self, baseline))
        units = self.units.of_row[ours]
        pairs = np.array([self._rows[ours], baseline._rows[theirs]])
        random = np.random.default_rng(self._settings.seed)
        gaps = []
        for _ in range(self._settings.resamples):
            sides = np.where((random.random(self.units.count) < 0.5)[units], pairs[::-1], pairs)
            one, other = (self._measured.score(job, rows).value for rows in sides)
            gaps.append(one - other)
        return resampling.p_value(self.value(job) - baseline.value(job), np.array(gaps))

    def _interval(self, job: Job, value: float, replicates: Floats) -> Interval:
        if math.isnan(value):
            return math.nan, math.nan
        if isinstance(job.metric, Additive):
            return resampling.percentile_interval(replicates, len(self._sums))
        return jackknife.interval(value, replicates)

    def _replicates_of(self, job: Job) -> Floats:
        if job.key in self._replicates:
            return self._replicates[job.key]
        if isinstance(job.metric, Additive):
            values = job.metric.formula(self._bootstrapped[job.key])
        else:
            groups = self.units.at_most(jackknife.GROUPS, self._settings.seed)
            left_out = range(groups.count) if groups.count > 1 else ()
            subsets = (self._rows[groups.of_row != group] for group in left_out)
            values = np.array([self._measured.score(job, rows).value for rows in subsets])
        self._replicates[job.key] = values
        return values

    @cached_property
    def _sums(self) -> Floats:
        """By unit, with the columns of all additive jobs side by side."""
        units = self.units.at_most(resampling.MAX_UNITS, self._settings.seed)
        statistics = self._measured.statistics.values()
        return np.hstack([units.sums(each[self._rows]) for each in statistics])

    @cached_property
    def _totals(self) -> Floats:
        return np.asarray(self._sums.sum(axis=0, keepdims=True))

    @cached_property
    def _bootstrapped(self) -> dict[str, Floats]:
        settings = self._settings
        return self._by_job(
            resampling.bootstrap_totals(self._sums, settings.resamples, settings.seed)
        )

    def _by_job(self, columns: Floats) -> dict[str, Floats]:
        statistics = self._measured.statistics
        ends = np.cumsum([each.shape[1] for each in statistics.values()])
        return dict(zip(statistics, np.split(columns, ends[:-1], axis=1), strict=True))
