"""The warnings of a run, each said once however many metrics and systems it is true of."""

import math
from collections.abc import Iterator

import numpy as np

from koeval._errors import first_few
from koeval._record import Score
from koeval._run.measured import Measured
from koeval._run.problems import Problem

FEW_UNITS = 10
UNEQUAL_SIZE = 1.5


def warnings_of(measured: Measured, scores: list[Score], intervals: bool) -> list[str]:
    jobs_of: dict[str, dict[str, None]] = {}
    found = [(p.job, _about_rows(measured, p)) for p in _problems(measured)]
    found += [*_about_scores(measured, scores, intervals), *_about_sizes(measured, intervals)]
    for key, text in found:
        jobs_of.setdefault(text, {})[key] = None
    said = [text if "" in keys else f"{', '.join(keys)}: {text}" for text, keys in jobs_of.items()]
    return list(dict.fromkeys([*measured.warnings, *said]))


def _problems(measured: Measured) -> Iterator[Problem]:
    yield from measured.problems
    for job in measured.jobs:
        if job.key in measured.statistics:
            undefined = np.flatnonzero(np.isnan(measured.row_values[job.key]))
            if 0 < len(undefined) < len(measured.ids):
                reason = job.metric.describe().undefined_when
                yield Problem(job.key, f"have no value of their own, as {reason}", undefined)


def _about_rows(measured: Measured, problem: Problem) -> str:
    ids = list(dict.fromkeys(measured.ids[row] for row in problem.rows.tolist()))
    where = f"{'ids' if len(ids) > 1 else 'id'} {first_few(ids, 3)}"
    if len(measured.systems) > 1:
        counts = {s: np.isin(rows, problem.rows).sum() for s, rows in measured.systems.items()}
        where = ", ".join(f"{s}: {count:,}" for s, count in counts.items() if count) + f"; {where}"
    return f"{len(problem.rows):,} of {len(measured.ids):,} rows {problem.text} ({where})."


def _about_scores(
    measured: Measured, scores: list[Score], intervals: bool
) -> Iterator[tuple[str, str]]:
    cards = {job.key: job.metric.describe() for job in measured.jobs}
    several = len(measured.systems) > 1
    for score in scores:
        of_system = f" for {score.system}" if several else ""
        if math.isnan(score.value):
            yield score.key, f"Undefined{of_system}, as {cards[score.key].undefined_when}."
        elif intervals and cards[score.key].has_interval and math.isnan(score.low):
            yield score.key, "Too few rows or groups for an interval."
        for text in measured.by_system[score.system, score.key].warnings:
            yield score.key, f"{text.removesuffix('.')} ({score.system})." if several else text


def _about_sizes(measured: Measured, intervals: bool) -> Iterator[tuple[str, str]]:
    systems = [rows.tolist() for rows in measured.systems.values()]
    if intervals:
        units = min(len({measured.units[row] for row in rows}) for rows in systems)
        if 1 < units < FEW_UNITS:
            yield "", f"Intervals from {units} rows or groups are rough."
    if len(systems) == 1:
        return
    if len({frozenset(measured.ids[row] for row in rows) for rows in systems}) > 1:
        yield "", "The systems do not have the same ids, so their scores may not compare."
    if sizes := _unequal_sizes(measured):
        for job in measured.jobs:
            if job.metric.card.needs_equal_sizes:
                yield job.key, f"Diversity moves with sample size, which differs much ({sizes})."


def _unequal_sizes(measured: Measured) -> str:
    systems = measured.systems.values()
    sizes = {
        "rows": [len(rows) for rows in systems],
        "characters": [int(measured.characters[rows].sum()) for rows in systems],
    }
    for what, each in sizes.items():
        if max(each) > UNEQUAL_SIZE * min(each):
            return f"from {min(each):,} to {max(each):,} {what} a system"
    return ""
