"""The measurements of a whole corpus, from which any choice of rows can be scored."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from koeval._corpus import Row
from koeval._run.chunks import EMPTY_PREDICTION, ChunkOutput, Problem
from koeval._run.plan import Job
from koeval._stats.resampling import ranks_of
from koeval._text.analyzer import AnalysisCache
from koeval._util.arrays import Bools, Floats, Ints
from koeval.metrics._base import Additive, Measurement, Note, Scorer, SetMetric

_ROUNDING = 1e-5  # models work in single precision


@dataclass(eq=False)
class MeasuredCorpus:
    jobs: list[Job]
    systems: dict[str, Ints]  # each system's rows, in the order of their ids
    ids: list[str]
    units: Ints  # what is resampled together: each row's group, or else its id, as a number
    usable: dict[str, Bools]  # by key: the rows that have what the job needs
    characters: Ints
    reference_counts: Ints
    statistics: dict[str, Floats]  # of additive jobs, by key
    scorers: dict[str, Scorer]  # of set jobs, by key
    notes: dict[str, dict[int, Sequence[Note]]]
    problems: list[Problem]
    warnings: list[str]
    rows: list[Row] | None  # None for a stream
    cache: AnalysisCache
    layout: str = ""

    def counted(self, job: Job, rows: Ints) -> Ints:
        """The rows that count towards the job's score. `n` is their number."""
        return rows[self.counts[job.key][rows]]

    def _usable(self, job: Job, rows: Ints) -> Ints:
        return rows[self.usable[job.key][rows]]

    def score(self, job: Job, rows: Ints) -> Measurement:
        """A job's score on any choice of rows."""
        if not len(rows := self._usable(job, rows)):
            return Measurement(math.nan)
        if not isinstance(job.metric, Additive):
            return self.scorers[job.key](rows)
        totals = self.statistics[job.key][rows].sum(axis=0)
        return Measurement(float(job.metric.formula(totals[None])[0]), job.metric.parts(totals))

    def signature(self, job: Job, rows: Ints) -> str:
        return job.signature(self.reference_counts[self._usable(job, rows)])

    @cached_property
    def by_system(self) -> dict[tuple[str, str], Measurement]:
        """By system and key."""
        return {
            (system, job.key): self.score(job, rows)
            for job in self.jobs
            for system, rows in self.systems.items()
        }

    @cached_property
    def row_values(self) -> dict[str, Floats]:
        """By key, for the jobs that give a row a value."""
        found = {}
        for job in self.jobs:
            if isinstance(job.metric, Additive):
                found[job.key] = np.full(len(self.ids), np.nan)
                usable = np.flatnonzero(self.usable[job.key])
                for block in (
                    np.array_split(usable, 1 + len(usable) // 100_000) if len(usable) else ()
                ):
                    found[job.key][block] = job.metric.row_values(self.statistics[job.key][block])
                continue
            for system, rows in self.systems.items():
                if (values := self.by_system[system, job.key].row_values) is not None:
                    column = found.setdefault(job.key, np.full(len(self.ids), np.nan))
                    column[self._usable(job, rows)] = values
        return found

    @cached_property
    def counts(self) -> dict[str, Bools]:
        """By key, a mask of the rows that count: those with a value, or that move the score.

        A row with an empty reference has no WER, but its insertions add to the corpus's WER.
        """
        found = dict(self.usable)
        for job in self.jobs:
            if isinstance(job.metric, Additive):
                statistics, formula = self.statistics[job.key], job.metric.formula
                found[job.key] = ~np.isnan(self.row_values[job.key])
                if len(rest := np.flatnonzero(~found[job.key] & statistics.any(axis=1))):
                    totals = statistics.sum(axis=0, keepdims=True)
                    without = formula(totals - statistics[rest])
                    found[job.key][rest] = ~np.isclose(without, formula(totals), 1e-12, 0, True)
        return found

    def missing(self, job: Job, rows: Ints) -> int:
        """How many of the rows should have a value, and have none.

        A check may not apply to every row, so for checks only empty predictions are counted.
        """
        rows = rows[self.usable[job.key][rows] & ~self.counts[job.key][rows]]
        if job.metric.describe().family == "check":
            empty = [problem.rows for problem in self.problems if problem.text == EMPTY_PREDICTION]
            return int(np.isin(rows, empty).sum())
        return len(rows)

    def range_of(self, job: Job) -> tuple[float, float]:
        """The range on the card, or no bounds if some value lies outside that range."""
        card = job.metric.describe()
        if card.family == "custom":  # its range is unknown, unless the values are yes or no
            values = self.row_values[job.key][self.counts[job.key]]
            return (0, 1) if np.isin(values, (0, 1)).all() else card.range
        lowest, highest = card.range
        scores = np.array([self.by_system[system, job.key].value for system in self.systems])
        for values in (scores, self.row_values.get(job.key, scores)):
            if ((values < lowest - _ROUNDING) | (values > highest + _ROUNDING)).any():
                return -math.inf, math.inf
        return lowest, highest

    def paired_rows(self, job: Job, system: str, baseline: str) -> tuple[Ints, Ints]:
        """The rows of both systems, without the ids that have a value on one side only."""
        pairs = np.array([self.systems[system], self.systems[baseline]])
        kept = self.usable[job.key][pairs].all(axis=0)
        if job.key in self.statistics:
            counts = self.counts[job.key][pairs]
            undefined = np.isnan(self.row_values[job.key][pairs]).all(axis=0)
            kept &= counts.all(axis=0) | (undefined & counts.any(axis=0))
        return pairs[0, kept], pairs[1, kept]


class Collector:
    """Joins the chunks' outputs. It keeps no texts, so a stream needs little memory."""

    def __init__(self, jobs: list[Job]) -> None:
        self._jobs = jobs
        self._outputs: dict[str, list[Any]] = {job.key: [] for job in jobs}
        self._usable: dict[str, list[Bools]] = {job.key: [] for job in jobs}
        self._systems: dict[str, int] = {}
        self._ids: list[str] = []
        self._units: list[str] = []
        self._numbers: list[Ints] = []
        self._notes: dict[str, dict[int, Sequence[Note]]] = {}
        self._problems: dict[tuple[str, str], list[Ints]] = {}

    def add(self, chunk: list[Row], output: ChunkOutput) -> None:
        done = len(self._ids)
        self._ids += [row.id for row in chunk]
        self._units += [row.id if row.group is None else row.group for row in chunk]
        systems = [self._systems.setdefault(row.system, len(self._systems)) for row in chunk]
        characters = [len(row.prediction) for row in chunk]
        self._numbers.append(np.array([systems, characters, [len(r.references) for r in chunk]]))
        for key, masks in self._usable.items():
            masks.append(np.zeros(len(chunk), dtype=bool))
            if key in output.by_job:
                places, new = output.by_job[key]
                masks[-1][places] = True
                self._outputs[key].append(new)
        for key, notes in output.notes.items():
            self._notes.setdefault(key, {}).update((done + r, n) for r, n in notes.items())
        for job, text, rows in output.problems:
            self._problems.setdefault((job, text), []).append(done + rows)

    def finish(
        self, order: Ints | None, rows: list[Row] | None, cache: AnalysisCache, warnings: list[str]
    ) -> MeasuredCorpus:
        """If the rows were measured in another order, `order` gives their original places."""
        order = np.arange(len(self._ids)) if order is None else order
        inverse = np.argsort(order)
        system, characters, reference_counts = np.hstack(self._numbers)[:, inverse]
        ranks = ranks_of(self._ids)[inverse]
        by_id = np.argsort(ranks, kind="stable")
        systems = {name: by_id[system[by_id] == code] for name, code in self._systems.items()}
        statistics, scorers, usable = {}, {}, {}
        for job in self._jobs:
            outputs, mask = self._outputs.pop(job.key), np.concatenate(self._usable[job.key])
            usable[job.key] = mask[inverse]
            if not isinstance(job.metric, SetMetric):
                statistics[job.key] = _stacked(outputs, order[mask], len(order))
            elif outputs:
                numbers = (np.cumsum(mask) - 1)[inverse]
                scorers[job.key] = _renumbered(job.metric.scorer(outputs), numbers)
        return MeasuredCorpus(
            jobs=self._jobs,
            systems=dict(sorted(systems.items(), key=lambda item: item[1].min())),
            ids=np.array(self._ids, dtype=object)[inverse].tolist(),
            units=ranks if self._units == self._ids else ranks_of(self._units)[inverse],
            usable=usable,
            characters=characters,
            reference_counts=reference_counts,
            statistics=statistics,
            scorers=scorers,
            notes={
                key: {int(order[row]): found for row, found in notes.items()}
                for key, notes in self._notes.items()
            },
            problems=[
                Problem(job, text, np.unique(order[np.concatenate(found)]))
                for (job, text), found in self._problems.items()
            ],
            warnings=warnings,
            rows=rows,
            cache=cache,
        )


def _renumbered(scorer: Scorer, numbers: Ints) -> Scorer:
    return lambda rows: scorer(numbers[rows])


def _stacked(chunks: list[Floats], places: Ints, rows: int) -> Floats:
    """A chunk is narrower if its rows have fewer references; zeros fill it out."""
    whole = np.zeros((rows, max((chunk.shape[1] for chunk in chunks), default=1)))
    done = 0
    for chunk in chunks:
        whole[places[done : done + len(chunk)], : chunk.shape[1]] = chunk
        done += len(chunk)
    return whole
