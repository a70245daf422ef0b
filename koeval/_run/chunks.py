"""Measures one chunk of rows and collects its warnings. A cluster's worker runs the same code."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from koeval._corpus import Row
from koeval._run.plan import Job, one_of_each_kind, unmet_need, usable_places
from koeval._text.analyzer import AnalysisCache, Unwrapper
from koeval._text.clean import LEFTOVER, clean
from koeval._text.modes import MALPYEONG_WORDS
from koeval._text.tokenizer import UNCLEANED_MODES, TextView
from koeval._text.unwrapping import (
    Unwrapped,
    Wrapping,
    quick_test,
    reasoning_is_unclosed,
)
from koeval._util.arrays import Floats, Ints
from koeval._util.errors import InputError
from koeval._util.messages import _
from koeval.metrics._base import Additive, Note, SetMetric
from koeval.metrics._batch import Batch

# Each of these ends a warning that begins "3 of 120 rows".
_UNWRAPPED = {
    Wrapping.REASONING: _("have a reasoning block, which is not scored"),
    Wrapping.MARKUP: _("have Markdown or citation marks, which the analyser and the checks skip"),
    Wrapping.FRAMING: _("announce the answer or offer more help, which is not scored"),
    Wrapping.TRANSCRIPT: _("have punctuation or noise marks, which the asr task does not score"),
}
_UNCLOSED = _("have a reasoning block that is never closed, so their answer is empty")
EMPTY_PREDICTION = _("have an empty prediction, which is scored as such and stays in")
_EMPTY_REFERENCE = _("have an empty reference")
_EMPTY_SOURCE = _("have an empty source")
_LEFTOVERS = _("hold decoder leftovers such as </s>, which count as text")
_UNCOMPOSED = _("hold decomposed Hangul, which this mode does not compose")
GRAVE = (_UNCLOSED, EMPTY_PREDICTION, _EMPTY_REFERENCE, _EMPTY_SOURCE, _LEFTOVERS, _UNCOMPOSED)
_DECOMPOSED = re.compile("[\u1100-\u1112][\u1161-\u1175]")
_VISIBLE = re.compile("[!-~가-힣]")


class Problem(NamedTuple):
    """A warning about some rows. `job` is a job's key, or empty if it concerns all jobs."""

    job: str
    text: str
    rows: Ints


def _is_blank(text: str) -> bool:
    return not _VISIBLE.search(text) and not clean(text).strip()


def problems_of_texts(
    jobs: Sequence[Job], rows: Sequence[Row], views: Iterable[TextView]
) -> Iterator[Problem]:
    predictions = [row.prediction for row in rows]
    view = max(views, key=lambda view: view.wrapping.value)
    unwrapping: dict[str, list[int]] = {}
    suspect = quick_test(view.wrapping)
    wrapped = {place: text for place, text in enumerate(predictions) if suspect(text)}
    for place, answer in zip(wrapped, view.all_unwrapped(list(wrapped.values())), strict=True):
        predictions[place] = answer.text
        found: list[str] = [text for kind, text in _UNWRAPPED.items() if kind in answer.removed]
        if found and reasoning_is_unclosed(answer.given):
            found = [_UNCLOSED]
        for text in found:
            unwrapping.setdefault(text, []).append(place)
    yield from (Problem("", text, np.array(places)) for text, places in unwrapping.items())
    masks: dict[str, Iterable[object]] = {
        EMPTY_PREDICTION: map(_is_blank, predictions),
        _LEFTOVERS: map(LEFTOVER.search, predictions),
    }
    if any(job.metric.describe().reads_references for job in jobs):
        masks[_EMPTY_REFERENCE] = (any(map(_is_blank, r.references)) for r in rows)
    if any(job.metric.describe().reads_sources for job in jobs):
        masks[_EMPTY_SOURCE] = (r.source is not None and _is_blank(r.source) for r in rows)
    if any(job.tokenizer.mode in UNCLEANED_MODES for job in jobs):
        texts = (row.prediction + "".join(row.references) for row in rows)
        masks[_UNCOMPOSED] = map(_DECOMPOSED.search, texts)
    if any(job.tokenizer.mode == "malpyeong" for job in jobs):
        longest = (max(len(t.split()) for t in (row.prediction, *row.references)) for row in rows)
        problem = _("are truncated to {count:,} words, as the contest does", count=MALPYEONG_WORDS)
        masks[problem] = (words > MALPYEONG_WORDS for words in longest)
    for text, mask in masks.items():
        if places := [place for place, hit in enumerate(mask) if hit]:
            yield Problem("", text, np.array(places))


def problems_of_tokens(batch: Batch) -> Iterator[Problem]:
    """Texts, such as "...", that are not empty but leave no token."""
    problems = {
        "prediction": _("have a prediction with no token in {mode} mode", mode=batch.mode),
        "reference": _("have a reference with no token in {mode} mode", mode=batch.mode),
    }
    for side, problem in problems.items():
        texts = vars(batch).get(f"{side}s")
        if texts is None or "forms" not in vars(texts):  # no metric asked for these tokens
            continue
        lost = [n for n, forms in enumerate(texts.forms) if not forms and texts.cleaned[n].strip()]
        if lost:
            rows = np.unique(batch.owner[lost]) if side == "reference" else np.array(lost)
            yield Problem("", problem, rows)


class ChunkOutput(NamedTuple):
    by_job: dict[str, tuple[Ints, Any]]  # the rows scored, and their statistics or features
    notes: dict[str, dict[int, Sequence[Note]]]  # by key and row
    problems: list[Problem]
    usage: Mapping[str, int] = {}  # by judges


def measure_chunk(jobs: Sequence[Job], rows: Sequence[Row], cache: AnalysisCache) -> ChunkOutput:
    unwrap = Unwrapper(on_disk=cache.on_disk)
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
    return output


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
    """Moves the notes' spans from the unwrapped answer back to the text that the user gave."""
    if not prediction.removed:
        return notes
    placed = []
    for note in notes:
        start, end = prediction.in_given(note.start, note.end)
        quotes = note.text == prediction.text[note.start : note.end]
        text = prediction.given[start:end] if quotes else note.text
        placed.append(Note(note.kind, text, note.reference, start, end, confidence=note.confidence))
    return placed


def _checked(statistics: Floats, job: Job, rows: int) -> Floats:
    statistics = np.asarray(statistics, dtype=float)
    if statistics.ndim != 2 or len(statistics) != rows:
        message = _(
            "{spec} gave statistics of shape {shape} for {rows} rows.",
            spec=job.spec,
            shape=statistics.shape,
            rows=rows,
        )
        raise InputError(message)
    return statistics
