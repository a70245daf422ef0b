"""What is left of a corpus once its chunks are measured, with rows in their original order."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from koeval._arrays import Floats, Ints
from koeval._corpus import Row
from koeval._run.chunk import ChunkOutput
from koeval._run.plan import Job
from koeval._run.problems import Problem
from koeval._text.analyzer import AnalysisCache
from koeval.metrics._base import Additive, Measurement, Note, Scorer, SetMetric


@dataclass(eq=False)
class Measured:
    jobs: list[Job]
    systems: dict[str, Ints]  # each system's rows
    ids: list[str]
    units: list[str]  # each row's group, or else its id
    characters: Ints
    reference_counts: Ints
    statistics: dict[str, Floats]  # of additive jobs, by key
    scorers: dict[str, Scorer]  # of set jobs, by key
    notes: dict[str, dict[int, Sequence[Note]]]
    problems: list[Problem]
    warnings: list[str]
    rows: list[Row] | None  # None for a stream
    cache: AnalysisCache

    def score(self, job: Job, rows: Ints) -> Measurement:
        """A job's score on any choice of rows."""
        if not isinstance(job.metric, Additive):
            return self.scorers[job.key](rows)
        totals = self.statistics[job.key][rows].sum(axis=0)
        return Measurement(float(job.metric.formula(totals[None])[0]), job.metric.parts(totals))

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
                statistics = self.statistics[job.key]
                slabs = np.array_split(statistics, 1 + len(statistics) // 100_000)
                found[job.key] = np.concatenate(list(map(job.metric.row_values, slabs)))
                continue
            for system, rows in self.systems.items():
                if (values := self.by_system[system, job.key].row_values) is not None:
                    found.setdefault(job.key, np.full(len(self.ids), np.nan))[rows] = values
        return found


class Collector:
    """Gathers the chunks' outputs, and of their rows only what the scores need."""

    def __init__(self, jobs: list[Job]) -> None:
        self._jobs = jobs
        self._outputs: list[list[Any]] = [[] for _ in jobs]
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
        for outputs, new in zip(self._outputs, output.by_job, strict=True):
            outputs.append(new)
        for key, notes in output.notes.items():
            self._notes.setdefault(key, {}).update((done + r, n) for r, n in notes.items())
        for job, text, rows in output.problems:
            self._problems.setdefault((job, text), []).append(done + rows)

    def finish(
        self, order: Ints | None, rows: list[Row] | None, cache: AnalysisCache, warnings: list[str]
    ) -> Measured:
        """`order` gives the original place of each row as it came, if they were reordered."""
        order = np.arange(len(self._ids)) if order is None else order
        came = np.argsort(order)
        system, characters, reference_counts = np.hstack(self._numbers)[:, came]
        systems = {name: np.flatnonzero(system == code) for name, code in self._systems.items()}
        statistics, scorers = {}, {}
        for job, outputs in zip(self._jobs, self._outputs, strict=True):
            if isinstance(job.metric, SetMetric):
                scorers[job.key] = _renumbered(job.metric.scorer(outputs), came)
            else:
                statistics[job.key] = _stacked(outputs, order)
            outputs.clear()
        return Measured(
            jobs=self._jobs,
            systems=dict(sorted(systems.items(), key=lambda item: item[1][0])),
            ids=np.array(self._ids, dtype=object)[came].tolist(),
            units=np.array(self._units, dtype=object)[came].tolist(),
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


def _renumbered(scorer: Scorer, came: Ints) -> Scorer:
    return lambda rows: scorer(came[rows])


def _stacked(chunks: list[Floats], order: Ints) -> Floats:
    """A chunk is narrower if its rows have fewer references; zeros fill it out."""
    whole = np.zeros((len(order), max(chunk.shape[1] for chunk in chunks)))
    done = 0
    for chunk in chunks:
        whole[order[done : done + len(chunk)], : chunk.shape[1]] = chunk
        done += len(chunk)
    return whole
