"""The work on one chunk of rows, which is the same here and on a cluster's worker."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from koeval._arrays import Floats, Ints
from koeval._corpus import Row
from koeval._errors import InputError
from koeval._run.plan import Job, unmet_need
from koeval._text.analyzer import AnalysisCache
from koeval._text.clean import clean
from koeval._text.contest import MALPYEONG_WORDS
from koeval._text.patterns import LEFTOVER
from koeval._text.tokenizer import UNCLEANED_MODES, TextView, Tokenizer
from koeval.metrics._base import Additive, Note, SetMetric
from koeval.metrics._batch import Batch

_DECOMPOSED = re.compile("[\u1100-\u1112][\u1161-\u1175]")
_VISIBLE = re.compile("[!-~가-힣]")


class Problem(NamedTuple):
    """Something to warn of, in some rows. `job` is a key, or empty if all jobs share it."""

    job: str
    text: str
    rows: Ints


class ChunkOutput(NamedTuple):
    by_job: list[Any]  # statistics or features
    notes: dict[str, dict[int, Sequence[Note]]]  # of checks, by key and row
    problems: list[Problem]


def measure_chunk(jobs: Sequence[Job], rows: Sequence[Row], cache: AnalysisCache) -> ChunkOutput:
    _require_inputs(jobs, rows)
    output = ChunkOutput([], {}, list(_problems_of_texts(jobs, rows)))
    batches: dict[Tokenizer, Batch] = {}
    for job in jobs:
        if job.tokenizer not in batches:
            batches[job.tokenizer] = Batch(rows, TextView(job.tokenizer, cache))
        batch, metric = batches[job.tokenizer], job.metric
        if isinstance(metric, SetMetric):
            output.by_job.append(metric.features(batch))
        elif isinstance(metric, Additive):
            output.by_job.append(_checked(metric.statistics(batch), job, len(rows)))
        output.problems.extend(Problem(job.key, *each) for each in batch._take_warnings())
        if metric.card.family == "check":
            output.notes[job.key] = {r: n for r, n in enumerate(metric.notes(batch)) if n}
            batch._take_warnings()
    for batch in batches.values():
        output.problems.extend(_problems_of_tokens(batch))
    return output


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


def _is_blank(text: str) -> bool:
    return not _VISIBLE.search(text) and not clean(text).strip()


def _problems_of_texts(jobs: Sequence[Job], rows: Sequence[Row]) -> Iterator[Problem]:
    predictions = [row.prediction for row in rows]
    masks: dict[str, Iterable[object]] = {
        "have an empty prediction, which is scored as such and stays in": map(
            _is_blank, predictions
        ),
        "hold decoder leftovers such as </s>, which count as text": map(
            LEFTOVER.search, predictions
        ),
    }
    if any("references" in need for job in jobs for need in job.metric.describe().needs):
        masks["have an empty reference"] = (any(map(_is_blank, r.references)) for r in rows)
    if any("sources" in need for job in jobs for need in job.metric.describe().needs):
        masks["have an empty source"] = (r.source is not None and _is_blank(r.source) for r in rows)
    if any(job.tokenizer.mode in UNCLEANED_MODES for job in jobs):
        texts = (row.prediction + "".join(row.references) for row in rows)
        masks["hold decomposed Hangul, which this mode does not compose"] = map(
            _DECOMPOSED.search, texts
        )
    if any(job.tokenizer.mode == "malpyeong" for job in jobs):
        longest = (max(len(t.split()) for t in (row.prediction, *row.references)) for row in rows)
        problem = f"are truncated to {MALPYEONG_WORDS:,} words, as the contest does"
        masks[problem] = (words > MALPYEONG_WORDS for words in longest)
    for text, mask in masks.items():
        if found := [place for place, hit in enumerate(mask) if hit]:
            yield Problem("", text, np.array(found))


def _problems_of_tokens(batch: Batch) -> Iterator[Problem]:
    """Texts, such as "...", that are not empty but leave no token."""
    for side in ("prediction", "reference"):
        texts = vars(batch).get(f"{side}s")
        if texts is None or "forms" not in vars(texts):  # no metric asked for these tokens
            continue
        lost = [n for n, forms in enumerate(texts.forms) if not forms and texts.cleaned[n].strip()]
        if lost:
            rows = np.unique(batch.owner[lost]) if side == "reference" else np.array(lost)
            yield Problem("", f"have a {side} with no token in {batch.mode} mode", rows)
