"""Some rows of one system, and their scores under resampling."""

from functools import cached_property

import numpy as np

from koeval._arrays import Floats, Ints
from koeval._run.measured import MeasuredCorpus
from koeval._run.plan import Job
from koeval._run.settings import Settings
from koeval._stats import jackknife, resampling
from koeval._stats.units import Units
from koeval.metrics._base import Additive, Measurement


class Sample:
    """All jobs that count these rows share the draws."""

    def __init__(self, measured: MeasuredCorpus, rows: Ints, settings: Settings) -> None:
        self.rows = rows
        self._measured = measured
        self._settings = settings
        self._scores: dict[str, Measurement] = {}
        self._left_out: dict[str, jackknife.LeftOut] = {}
        self._moved: dict[Sample, dict[str, Floats]] = {}

    @cached_property
    def units(self) -> Units:
        return Units.numbered(self._measured.units[self.rows])

    def score(self, job: Job) -> Measurement:
        if job.key not in self._scores:
            self._scores[job.key] = self._measured.score(job, self.rows)
        return self._scores[job.key]

    def bootstrapped(self, job: Job) -> Floats:
        assert isinstance(job.metric, Additive)
        return job.metric.formula(self._resampled_totals[job.key])

    def left_out(self, job: Job) -> jackknife.LeftOut:
        if job.key not in self._left_out:
            self._left_out[job.key] = jackknife.of_rows(
                lambda kept: self._measured.score(job, self.rows[kept]).value,
                self.score(job).value,
                self.units,
                self._settings.seed,
                interact=job.metric.describe().needs_equal_sizes,
            )
        return self._left_out[job.key]

    def swapped_gaps(self, job: Job, baseline: "Sample") -> Floats:
        """The differences from the baseline when units change sides at random."""
        resamples, seed = self._settings.resamples, self._settings.seed
        if not isinstance(job.metric, Additive):
            pairs, units = np.array([self.rows, baseline.rows]), self.units
            random, gaps = np.random.default_rng(seed), []
            for _ in range(resamples):
                sides = np.where(
                    (random.random(units.count) < 0.5)[units.of_row], pairs[::-1], pairs
                )
                one, other = (self._measured.score(job, rows).value for rows in sides)
                gaps.append(one - other)
            return np.array(gaps)
        if baseline not in self._moved:
            totals = resampling.swap_totals(self._sums - baseline._sums, resamples, seed)
            self._moved[baseline] = self._by_job(totals)
        ours, theirs = (each._totals[job.key] for each in (self, baseline))
        formula, moved = job.metric.formula, self._moved[baseline][job.key]
        return formula(ours - moved) - formula(theirs + moved)

    @cached_property
    def _sums(self) -> Floats:
        """By unit, with the columns of all additive jobs side by side."""
        units = self.units.at_most(resampling.MAX_UNITS, self._settings.seed)
        statistics = self._measured.statistics.values()
        return np.hstack([units.sums(each[self.rows]) for each in statistics])

    @cached_property
    def _totals(self) -> dict[str, Floats]:
        return self._by_job(self._sums.sum(axis=0, keepdims=True))

    @cached_property
    def _resampled_totals(self) -> dict[str, Floats]:
        settings = self._settings
        return self._by_job(
            resampling.bootstrap_totals(self._sums, settings.resamples, settings.seed)
        )

    def _by_job(self, columns: Floats) -> dict[str, Floats]:
        statistics = self._measured.statistics
        ends = np.cumsum([each.shape[1] for each in statistics.values()])
        return dict(zip(statistics, np.split(columns, ends[:-1], axis=1), strict=True))
