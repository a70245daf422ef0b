"""The work on one chunk of rows, which is the same here and on a cluster's worker."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from koeval._arrays import Floats
from koeval._corpus import Row
from koeval._errors import InputError
from koeval._run.plan import Job, unmet_need
from koeval._run.problems import Problem, problems_of_texts, problems_of_tokens
from koeval._text.analyzer import AnalysisCache
from koeval._text.tokenizer import TextView
from koeval._text.unwrapping import Unwrapped, unwrapped
from koeval.metrics._base import Additive, Note, SetMetric
from koeval.metrics._batch import Batch


class ChunkOutput(NamedTuple):
    by_job: list[Any]  # statistics or features
    notes: dict[str, dict[int, Sequence[Note]]]  # by key and row
    problems: list[Problem]


def measure_chunk(jobs: Sequence[Job], rows: Sequence[Row], cache: AnalysisCache) -> ChunkOutput:
    _require_inputs(jobs, rows)
    unwrap = functools.cache(unwrapped)
    views = {
        (job.tokenizer, job.wrapping): TextView(job.tokenizer, cache, job.wrapping, unwrap)
        for job in jobs
    }
    batches = {key: Batch(rows, view) for key, view in views.items()}
    output = ChunkOutput([], {}, list(problems_of_texts(jobs, rows, views.values())))
    for job in jobs:
        batch, metric = batches[job.tokenizer, job.wrapping], job.metric
        if isinstance(metric, SetMetric):
            output.by_job.append(metric.features(batch))
        elif isinstance(metric, Additive):
            output.by_job.append(_checked(metric.statistics(batch), job, len(rows)))
        output.problems.extend(Problem(job.key, *each) for each in batch._take_warnings())
        if job.keeps_notes:
            output.notes[job.key] = {
                row: _placed(notes, batch.predictions.unwrapped(row))
                for row, notes in enumerate(metric.notes(batch))
                if notes
            }
            batch._take_warnings()
    for batch in batches.values():
        output.problems.extend(problems_of_tokens(batch))
    return output


def _placed(notes: Sequence[Note], prediction: Unwrapped) -> Sequence[Note]:
    """Metrics place notes in the answer that they read; users look in the text that they gave."""
    if not prediction.removed:
        return notes
    placed = []
    for note in notes:
        start, end = prediction.in_given(note.start, note.end)
        quotes = note.text == prediction.text[note.start : note.end]
        text = prediction.given[start:end] if quotes else note.text
        placed.append(note._replace(text=text, start=start, end=end))
    return placed


def _require_inputs(jobs: Sequence[Job], rows: Sequence[Row]) -> None:
    kinds = {(not row.references, row.source is None): row for row in reversed(rows)}
    for row in kinds.values():
        for job in jobs:
            if need := unmet_need(job.metric, row):
                raise InputError(f"{row.name()} has no {need}, which {job.spec} needs.")


def _checked(statistics: Floats, job: Job, rows: int) -> Floats:
    statistics = np.asarray(statistics, dtype=float)
    if statistics.ndim != 2 or len(statistics) != rows:
        raise InputError(f"{job.spec} gave statistics of shape {statistics.shape} for {rows} rows.")
    return statistics
