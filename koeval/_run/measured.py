"""What is left of a corpus once its chunks are measured, with rows in their original order."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from koeval._arrays import Bools, Floats, Ints
from koeval._corpus import Row
from koeval._run.chunks import ChunkOutput, Problem
from koeval._run.plan import Job
from koeval._stats.resampling import ranks_of
from koeval._text.analyzer import AnalysisCache
from koeval.metrics._base import Additive, Measurement, Note, Scorer, SetMetric

_ROUNDING = 1e-5  # models work in single precision


@dataclass(eq=False)
class MeasuredCorpus:
    jobs: list[Job]
    systems: dict[str, Ints]  # each system's rows, in the order of their ids
    ids: list[str]
    units: Ints  # the number of each row's group, or else of its id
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
        """Those of the rows that have what the job needs."""
        return rows[self.usable[job.key][rows]]

    def score(self, job: Job, rows: Ints) -> Measurement:
        """A job's score on any choice of rows."""
        if not len(rows := self.counted(job, rows)):
            return Measurement(math.nan)
        if not isinstance(job.metric, Additive):
            return self.scorers[job.key](rows)
        totals = self.statistics[job.key][rows].sum(axis=0)
        return Measurement(float(job.metric.formula(totals[None])[0]), job.metric.parts(totals))

    def signature(self, job: Job, rows: Ints) -> str:
        return job.signature(self.reference_counts[self.counted(job, rows)])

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
                for slab in (
                    np.array_split(usable, 1 + len(usable) // 100_000) if len(usable) else ()
                ):
                    found[job.key][slab] = job.metric.row_values(self.statistics[job.key][slab])
                continue
            for system, rows in self.systems.items():
                if (values := self.by_system[system, job.key].row_values) is not None:
                    column = found.setdefault(job.key, np.full(len(self.ids), np.nan))
                    column[self.counted(job, rows)] = values
        return found

    def range_of(self, job: Job) -> tuple[float, float]:
        """The card's; or no bounds, if a score or a row's value shows that the card is wrong."""
        lowest, highest = job.metric.describe().range
        scores = np.array([self.by_system[system, job.key].value for system in self.systems])
        for values in (scores, self.row_values.get(job.key, scores)):
            if ((values < lowest - _ROUNDING) | (values > highest + _ROUNDING)).any():
                return -math.inf, math.inf
        return lowest, highest

    def paired_rows(self, job: Job, system: str, baseline: str) -> tuple[Ints, Ints]:
        """The rows of both, less the ids that count on one side only."""
        ours, theirs = self.systems[system], self.systems[baseline]
        kept = self.usable[job.key][ours] & self.usable[job.key][theirs]
        if job.key in self.statistics:
            # A row with no value may still add to the totals, as an empty reference does to WER's.
            undefined = np.isnan(self.row_values[job.key])
            absent = undefined & ~self.statistics[job.key].any(axis=1)
            kept &= ~(absent[ours] & ~undefined[theirs] | absent[theirs] & ~undefined[ours])
        return ours[kept], theirs[kept]


class Collector:
    """Gathers the chunks' outputs, and of their rows only what the scores need."""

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
        """`order` gives the original place of each row as it came, if they were reordered."""
        order = np.arange(len(self._ids)) if order is None else order
        came = np.argsort(order)
        system, characters, reference_counts = np.hstack(self._numbers)[:, came]
        ranks = ranks_of(self._ids)[came]
        by_id = np.argsort(ranks, kind="stable")
        systems = {name: by_id[system[by_id] == code] for name, code in self._systems.items()}
        statistics, scorers, usable = {}, {}, {}
        for job in self._jobs:
            outputs, mask = self._outputs.pop(job.key), np.concatenate(self._usable[job.key])
            usable[job.key] = mask[came]
            if not isinstance(job.metric, SetMetric):
                statistics[job.key] = _stacked(outputs, order[mask], len(order))
            elif outputs:
                numbers = (np.cumsum(mask) - 1)[came]
                scorers[job.key] = _renumbered(job.metric.scorer(outputs), numbers)
        return MeasuredCorpus(
            jobs=self._jobs,
            systems=dict(sorted(systems.items(), key=lambda item: item[1].min())),
            ids=np.array(self._ids, dtype=object)[came].tolist(),
            units=ranks if self._units == self._ids else ranks_of(self._units)[came],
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
