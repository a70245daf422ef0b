"""The warnings of a run. Each is given once, for all the metrics and systems that it concerns."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from koeval._record import Score
from koeval._run.chunks import GRAVE, Problem
from koeval._run.measured import MeasuredCorpus
from koeval._run.plan import Job
from koeval._util.errors import first_few
from koeval._util.messages import _, join
from koeval.metrics._base import NEEDS, Need

FEW_UNITS = 10
UNEQUAL_SIZE = 1.5


def warnings_of(
    measured: MeasuredCorpus, scores: list[Score], intervals: bool, baseline: str | None = None
) -> list[str]:
    found = [(p.job, _about_rows(measured, p)) for p in _problems(measured)]
    found += [*_about_scores(measured, scores, intervals), *_about_sizes(measured, intervals)]
    found += [*_about_ranges(measured), *(about_pairs(measured, baseline) if baseline else ())]
    return list(dict.fromkeys([*measured.warnings, *grouped(found)]))


def grave_warnings(measured: MeasuredCorpus) -> list[str]:
    """The warnings that say that a score is missing, or may be about the wrong texts."""
    problems = [p for p in measured.problems if p.text in GRAVE]
    problems += [p for job in measured.jobs for p in _left_out(measured, job)]
    found = [(p.job, _about_rows(measured, p)) for p in problems]
    found += [
        (job.key, _undefined(measured, job, system))
        for job in measured.jobs
        for system in measured.systems
        if math.isnan(measured.by_system[system, job.key].value)
    ]
    return grouped([*found, *_about_ids(measured)])


def grouped(found: Iterable[tuple[str, str]]) -> list[str]:
    """From pairs of a key and a warning: each warning once, after all its keys."""
    jobs_of: dict[str, dict[str, None]] = {}
    for key, text in found:
        jobs_of.setdefault(text, {})[key] = None
    return [text if "" in keys else ", ".join(keys) + ": " + text for text, keys in jobs_of.items()]


def _problems(measured: MeasuredCorpus) -> Iterator[Problem]:
    yield from measured.problems
    for job in measured.jobs:
        usable = measured.usable[job.key]
        yield from _left_out(measured, job)
        if job.key in measured.statistics:
            undefined = np.flatnonzero(np.isnan(measured.row_values[job.key]) & usable)
            if 0 < len(undefined) < usable.sum():
                reason = job.metric.describe().undefined_when
                text = _("have no value of their own, as {reason}", reason=reason)
                yield Problem(job.key, text, undefined)


def _left_out(measured: MeasuredCorpus, job: Job) -> Iterator[Problem]:
    if not (usable := measured.usable[job.key]).all():
        needs = (NEEDS[need] for need in job.metric.describe().needs if need != Need.MODEL)
        text = _("lack {needs} and are left out", needs=join(_(" or "), needs))
        yield Problem(job.key, text, np.flatnonzero(~usable))


def _undefined(measured: MeasuredCorpus, job: Job, system: str) -> str:
    has_rows = measured.usable[job.key][measured.systems[system]].any()
    reason = job.metric.describe().undefined_when if has_rows else _("every row is left out")
    if len(measured.systems) > 1:
        return _("Undefined for {system}, as {reason}.", system=system, reason=reason)
    return _("Undefined, as {reason}.", reason=reason)


def _about_ids(measured: MeasuredCorpus) -> Iterator[tuple[str, str]]:
    systems = measured.systems.values() if len(measured.systems) > 1 else ()
    if len({frozenset(measured.ids[row] for row in rows.tolist()) for rows in systems}) > 1:
        yield "", _("The systems do not have the same ids, so their scores may not compare.")


def _about_rows(measured: MeasuredCorpus, problem: Problem) -> str:
    ids = list(dict.fromkeys(measured.ids[row] for row in problem.rows.tolist()))
    named = first_few(ids, 3)
    where: str = _("ids {ids}", ids=named) if len(ids) > 1 else _("id {id}", id=named)
    if len(measured.systems) > 1:
        counts = Counter(
            {s: np.isin(rows, problem.rows).sum() for s, rows in measured.systems.items()}
        )
        most = [f"{system}: {count:,}" for system, count in (+counts).most_common()]
        where = ", ".join(most[:3] + ["…"] * (len(most) > 3)) + "; " + where
    return _(
        "{count:,} of {total:,} rows {problem} ({where}).",
        count=len(problem.rows),
        total=len(measured.ids),
        problem=problem.text,
        where=where,
    )


def _about_scores(
    measured: MeasuredCorpus, scores: list[Score], intervals: bool
) -> Iterator[tuple[str, str]]:
    jobs = {job.key: job for job in measured.jobs}
    cards = {key: job.metric.describe() for key, job in jobs.items()}
    several = len(measured.systems) > 1
    for score in scores:
        if math.isnan(score.value):
            yield score.key, _undefined(measured, jobs[score.key], score.system)
        elif intervals and cards[score.key].has_interval and math.isnan(score.low):
            yield score.key, _("Too few rows or groups for an interval.")
        for text in measured.by_system[score.system, score.key].warnings:
            yield score.key, text + f" ({score.system})" if several else text


def _about_ranges(measured: MeasuredCorpus) -> Iterator[tuple[str, str]]:
    for job in measured.jobs:
        low, high = job.metric.describe().range
        if measured.range_of(job) == (-math.inf, math.inf) != (low, high):
            yield (
                job.key,
                _(
                    "Some values are outside its card's range, {low:g} to {high:g}.",
                    low=low,
                    high=high,
                ),
            )


def about_pairs(measured: MeasuredCorpus, baseline: str) -> Iterator[tuple[str, str]]:
    for job in measured.jobs:
        partial = {}
        for system, rows in measured.systems.items():
            either = measured.counts[job.key][[rows, measured.systems[baseline]]].any(axis=0)
            if (shared := len(measured.paired_rows(job, system, baseline)[0])) < either.sum():
                partial[system] = shared
        if len(partial) == 1:
            [(system, shared)] = partial.items()
            text = _(
                "The difference of {system} is taken on the {count:,} rows that count for "
                "{baseline} too, so it is not the difference of the two scores.",
                system=system,
                count=shared,
                baseline=baseline,
            )
            yield job.key, text
        elif partial:
            text = _(
                "Each difference is taken on the rows that count for {baseline} too, "
                "so it is not the difference of the two scores.",
                baseline=baseline,
            )
            yield job.key, text


def _about_sizes(measured: MeasuredCorpus, intervals: bool) -> Iterator[tuple[str, str]]:
    systems = list(measured.systems.values())
    for job in measured.jobs if intervals else ():
        units = min(
            np.count_nonzero(np.bincount(measured.units[measured.counted(job, rows)]))
            for rows in systems
        )
        if 1 < units < FEW_UNITS:
            key = "" if measured.counts[job.key].all() else job.key
            yield key, _("Intervals from {count} rows or groups are rough.", count=units)
    if len(systems) == 1:
        return
    yield from _about_ids(measured)
    if sizes := _unequal_sizes(measured):
        for job in measured.jobs:
            if job.metric.card.needs_equal_sizes:
                yield (
                    job.key,
                    _(
                        "Diversity moves with sample size, which differs much ({sizes}).",
                        sizes=sizes,
                    ),
                )


def _unequal_sizes(measured: MeasuredCorpus) -> str:
    systems = measured.systems.values()
    rows = [len(each) for each in systems]
    if max(rows) > UNEQUAL_SIZE * min(rows):
        return _("from {low:,} to {high:,} rows a system", low=min(rows), high=max(rows))
    sizes = [int(measured.characters[each].sum()) for each in systems]
    if max(sizes) > UNEQUAL_SIZE * min(sizes):
        return _("from {low:,} to {high:,} characters a system", low=min(sizes), high=max(sizes))
    return ""
