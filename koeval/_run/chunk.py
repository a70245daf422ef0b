"""The work on one chunk of rows, which is the same here and on a cluster's worker."""

import functools
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from koeval._arrays import Floats, Ints
from koeval._corpus import Row
from koeval._errors import InputError
from koeval._run.needs import one_of_each_kind, unmet_need, usable_places
from koeval._run.plan import Job
from koeval._run.problems import Problem, problems_of_texts, problems_of_tokens
from koeval._text.analyzer import AnalysisCache
from koeval._text.tokenizer import TextView
from koeval._text.unwrapping import Unwrapped, unwrapped
from koeval.metrics._base import Additive, Note, SetMetric
from koeval.metrics._batch import Batch
from koeval.metrics._judge import usage_of


class ChunkOutput(NamedTuple):
    by_job: dict[
        str, tuple[Ints, Any]
    ]  # the rows that it could score; their statistics or features
    notes: dict[str, dict[int, Sequence[Note]]]  # by key and row
    problems: list[Problem]
    usage: Mapping[str, int] = {}  # by judges


def measure_chunk(jobs: Sequence[Job], rows: Sequence[Row], cache: AnalysisCache) -> ChunkOutput:
    unwrap = functools.cache(unwrapped)
    views = {
        (job.tokenizer, job.wrapping): TextView(job.tokenizer, cache, job.wrapping, unwrap)
        for job in jobs
    }
    output = ChunkOutput({}, {}, list(problems_of_texts(jobs, rows, views.values())))
    examples = one_of_each_kind(rows)
    batches: dict[object, tuple[Batch, Ints]] = {}
    for job in jobs:
        lacks = [unmet_need(job.metric, row) for row in examples]
        if all(lacks):
            continue
        if (key := (job.tokenizer, job.wrapping, *map(bool, lacks))) not in batches:
            usable = usable_places(job.metric, rows) if any(lacks) else range(len(rows))
            view = views[job.tokenizer, job.wrapping]
            batches[key] = Batch([rows[place] for place in usable], view), np.array(usable)
        _measure(job, *batches[key], output)
    for batch, places in batches.values():
        output.problems.extend(p._replace(rows=places[p.rows]) for p in problems_of_tokens(batch))
    return output._replace(usage=sum((usage_of(each) for each, _ in batches.values()), Counter()))


def _measure(job: Job, batch: Batch, places: Ints, output: ChunkOutput) -> None:
    """`places` are those of the batch's rows in the chunk."""
    metric = job.metric
    if isinstance(metric, SetMetric):
        output.by_job[job.key] = places, metric.features(batch)
    elif isinstance(metric, Additive):
        output.by_job[job.key] = places, _checked(metric.statistics(batch), job, len(batch))
    output.problems.extend(Problem(job.key, text, places[n]) for text, n in batch._take_warnings())
    if job.keeps_notes:
        output.notes[job.key] = {
            int(places[row]): _placed(notes, batch.predictions.unwrapped(row))
            for row, notes in enumerate(metric.notes(batch))
            if notes
        }
        batch._take_warnings()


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


def _checked(statistics: Floats, job: Job, rows: int) -> Floats:
    statistics = np.asarray(statistics, dtype=float)
    if statistics.ndim != 2 or len(statistics) != rows:
        raise InputError(f"{job.spec} gave statistics of shape {statistics.shape} for {rows} rows.")
    return statistics
