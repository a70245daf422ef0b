"""Chooses and computes each score's interval and each paired test."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, reduce
from itertools import product
from operator import sub

import numpy as np

from koeval._run.measured import MeasuredCorpus
from koeval._run.plan import Job
from koeval._run.settings import Settings
from koeval._stats import jackknife, rates, resampling
from koeval._stats.resampling import Units
from koeval._util.arrays import Floats, Ints
from koeval.metrics._base import Additive, Measurement

Interval = tuple[float, float]

_NONE = math.nan, math.nan
_NO_WIDTH = 1e-9


class Sample:
    """Some rows of one system. The additive jobs in `keys` are resampled together, for speed."""

    def __init__(
        self, measured: MeasuredCorpus, rows: Ints, keys: list[str], settings: Settings
    ) -> None:
        self.rows = rows
        self._statistics = {
            key: measured.statistics[key] for key in keys if key in measured.statistics
        }
        self._measured = measured
        self._settings = settings
        self._scores: dict[str, Measurement] = {}
        self._left_out: dict[str, jackknife.LeftOut] = {}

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
        ours, theirs = (each._totals[job.key] for each in (self, baseline))
        moved = self._swapped_totals[job.key] - baseline._swapped_totals[job.key]
        return job.metric.formula(ours - moved) - job.metric.formula(theirs + moved)

    @cached_property
    def _sums(self) -> Floats:
        """Each unit's summed statistics, with the columns of all the jobs side by side."""
        units = self.units.at_most(resampling.MAX_UNITS, self._settings.seed)
        return np.hstack([units.sums(each[self.rows]) for each in self._statistics.values()])

    @cached_property
    def _totals(self) -> dict[str, Floats]:
        return self._by_job(self._sums.sum(axis=0, keepdims=True))

    @cached_property
    def _resampled_totals(self) -> dict[str, Floats]:
        settings = self._settings
        return self._by_job(
            resampling.bootstrap_totals(self._sums, settings.resamples, settings.seed)
        )

    @cached_property
    def _swapped_totals(self) -> dict[str, Floats]:
        """Kept for each system and not for each pair, so memory grows with the systems alone."""
        settings = self._settings
        return self._by_job(resampling.swap_totals(self._sums, settings.resamples, settings.seed))

    def _by_job(self, columns: Floats) -> dict[str, Floats]:
        statistics = self._statistics
        ends = np.cumsum([each.shape[1] for each in statistics.values()])
        return dict(zip(statistics, np.split(columns, ends[:-1], axis=1), strict=True))


class Uncertainty:
    """Intervals and tests. For a difference, both sets of rows hold the same ids in one order."""

    def __init__(
        self, measured: MeasuredCorpus, settings: Settings, jobs: Sequence[Job] = ()
    ) -> None:
        self._measured = measured
        self._settings = settings
        alike: dict[bytes, list[Job]] = {}  # jobs that count the same rows
        for job in jobs or measured.jobs:
            alike.setdefault(measured.counts[job.key].tobytes(), []).append(job)
        self._samples: dict[tuple[str, bytes], Sample] = {}
        for group, rows in product(alike.values(), measured.systems.values()):
            rows, keys = measured.counted(group[0], rows), [job.key for job in group]
            sample = Sample(measured, rows, keys, settings)
            self._samples |= dict.fromkeys(product(keys, [rows.tobytes()]), sample)

    @property
    def resamples(self) -> int:
        return self._settings.resamples

    def finer(self, job: Job, resamples: int) -> "Uncertainty":
        """For one job, with more resamples."""
        return Uncertainty(self._measured, replace(self._settings, resamples=resamples), [job])

    def interval(self, job: Job, rows: Ints) -> Interval:
        sample, ends = self._sample(job, rows), self._measured.range_of(job)
        value = sample.score(job).value
        if math.isnan(value) or sample.units.count < 2:
            return _NONE
        if (flags := self._flags(job, sample)) is not None:
            found = _of_flags(flags, sample.units)
        elif isinstance(job.metric, Additive):
            found = resampling.percentile_interval(sample.bootstrapped(job), sample.units.count)
        elif ends == (0, 1):
            unseen = _unseen_copies(value, len(rows)) if self._rows_interact(job) else 0
            found = jackknife.rate_interval(value, _left_out(job, sample), unseen)
        else:
            found = jackknife.interval(value, _left_out(job, sample))
        return _finished(found, value, sample.units, ends, _rate_ends(job, ends))

    def difference(self, job: Job, rows: Ints, of_baseline: Ints) -> float:
        return (
            self._sample(job, rows).score(job).value
            - self._sample(job, of_baseline).score(job).value
        )

    def difference_interval(self, job: Job, rows: Ints, of_baseline: Ints) -> Interval:
        ours, theirs = self._sample(job, rows), self._sample(job, of_baseline)
        gap = self.difference(job, rows, of_baseline)
        if math.isnan(gap) or ours.units.count < 2:
            return _NONE
        flags, their_flags = self._flags(job, ours), self._flags(job, theirs)
        if flags is not None and their_flags is not None:
            found = _of_flags(flags - their_flags, ours.units, paired=True)
        elif isinstance(job.metric, Additive):
            gaps = ours.bootstrapped(job) - theirs.bootstrapped(job)
            found = resampling.percentile_interval(gaps, ours.units.count)
        else:
            found = jackknife.interval(gap, _left_out(job, ours, theirs))
        ends = self._measured.range_of(job)
        rate = _rate_ends(job, ends)
        return _finished(found, gap, ours.units, _of_gaps(ends), rate and _of_gaps(rate))

    def p_value(
        self, job: Job, rows: Ints, of_baseline: Ints, *, beyond_draws: bool = False
    ) -> float:
        ours, theirs = self._sample(job, rows), self._sample(job, of_baseline)
        if math.isnan(gap := self.difference(job, rows, of_baseline)):
            return math.nan
        # Labels often differ in only a few rows, where the t-test gives too small a p-value.
        if isinstance(job.metric, Additive) or job.metric.describe().reads_labels:
            test = resampling.tail_p_value if beyond_draws else resampling.p_value
            return test(gap, ours.swapped_gaps(job, theirs))
        return jackknife.p_value(gap, _left_out(job, ours, theirs))

    def _sample(self, job: Job, rows: Ints) -> Sample:
        """Only a system's whole sample is kept. There could be a smaller one for every pair."""
        kept = self._samples.get((job.key, rows.tobytes()))
        return kept or Sample(self._measured, rows, [job.key], self._settings)

    def _rows_interact(self, job: Job) -> bool:
        """Whether a row's value depends on the other rows, as in Self-BLEU."""
        return job.key in self._measured.row_values and job.metric.describe().needs_equal_sizes

    def _flags(self, job: Job, sample: Sample) -> Floats | None:
        """The rows' values, if each is 0, 1 or undefined, and the score is their mean."""
        if job.key not in self._measured.row_values or self._measured.range_of(job) != (0, 1):
            return None
        values = self._measured.row_values[job.key][sample.rows]
        defined = values[~np.isnan(values)]
        if not len(defined) or not ((defined == 0) | (defined == 1)).all():
            return None
        return values if math.isclose(defined.mean(), sample.score(job).value) else None


def _unseen_copies(value: float, rows: int) -> float:
    """An upward standard error for near-copies, which a sample may happen to lack.

    One more row that scores 1 would add `(1 - value) / rows`. Texts that hardly overlap seldom
    have copies, so a low score caps it. benchmarks/calibration.py measures the coverage.
    """
    return min((1 - value) / rows, value / math.sqrt(rows))


def _of_flags(flags: Floats, units: Units, *, paired: bool = False) -> Interval:
    defined = ~np.isnan(flags)
    if (units := Units.numbered(units.of_row[defined])).count < 2:
        return _NONE
    return (rates.wilson_of_difference if paired else rates.wilson)(flags[defined], units)


def _left_out(job: Job, *samples: Sample) -> jackknife.LeftOut:
    """The jackknife values of one sample's score, or of the difference between two."""
    pieces = [found for each in samples if (found := each.score(job).pieces) is not None]
    if pieces:
        groups = min(jackknife.GROUPS, samples[0].units.count, *map(len, pieces))
        return reduce(sub, (jackknife.of_windows(each, groups) for each in pieces))
    return reduce(sub, (each.left_out(job) for each in samples))


def _rate_ends(job: Job, ends: Interval) -> Interval | None:
    """The usual range of a rate. An unbounded one, such as WER, is seldom above 1."""
    lowest, highest = ends
    if math.isfinite(highest - lowest):
        return ends
    is_rate = job.metric.describe().percent and (lowest == 0 or highest == 1)
    return (0, 1) if is_rate else None


def _of_gaps(ends: Interval) -> Interval:
    return ends[0] - ends[1], ends[1] - ends[0]


def _finished(
    found: Interval, value: float, units: Units, ends: Interval, rate: Interval | None
) -> Interval:
    """Makes the interval hold the value and stay in range. A rate's never has zero width."""
    low, high = found
    if math.isnan(low + high):
        return _NONE
    if rate and high - low < _NO_WIDTH:
        low, high = rates.unanimous(value, units, *rate)
    return float(min(value, max(low, ends[0]))), float(max(value, min(high, ends[1])))
