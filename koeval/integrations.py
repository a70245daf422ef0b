"""koeval in a training loop."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import dropwhile, takewhile
from typing import TYPE_CHECKING, Any

import numpy as np

from koeval._corpus import ONLY_SYSTEM, Row
from koeval._errors import InputError
from koeval._input.lists import corpus_of_lists
from koeval._result import result_of
from koeval._run.engine import run
from koeval._run.plan import plan
from koeval._run.settings import Options, Settings
from koeval._text.analyzer import AnalysisCache
from koeval._text.checks import as_list
from koeval._text.patterns import MASK
from koeval.metrics._base import Metric
from koeval.metrics._batch import Batch
from koeval.metrics._spec import request

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Reward", "compute_metrics"]

_IGNORED = -100


class _ComputeMetrics:
    def __init__(self, tokenizer: Any, settings: Settings) -> None:
        self._tokenizer = tokenizer
        self._settings = settings
        self._cache = AnalysisCache()
        self.warnings: list[str] = []

    def __call__(self, evaluation: Any) -> dict[str, float]:
        if hasattr(evaluation, "label_ids"):
            evaluation = evaluation.predictions, evaluation.label_ids
        if not isinstance(evaluation, tuple | list) or len(evaluation) < 2:
            raise InputError("compute_metrics takes an EvalPrediction, or (predictions, labels).")
        predicted, labels = map(_array, evaluation[:2])
        if predicted.ndim == 3:  # logits: what follows the label's end answers to nothing
            predicted = predicted.argmax(axis=-1)
            if predicted.shape == labels.shape:
                predicted = np.where(labels == _IGNORED, _IGNORED, predicted)
        if predicted.ndim != 2 or labels.ndim != 2:
            raise InputError("compute_metrics needs token ids or logits, and label ids, by row.")
        corpus = corpus_of_lists({ONLY_SYSTEM: self._decoded(predicted)}, self._decoded(labels))
        result = result_of(run(corpus, self._settings, self._cache), self._settings)
        self.warnings = result.warnings
        return result.to_flat_dict(intervals=self._settings.intervals)

    def _decoded(self, rows: np.ndarray) -> list[str]:
        tokenizer = self._tokenizer
        special = {
            n
            for n, token in getattr(tokenizer, "added_tokens_decoder", {}).items()
            if token.special
        }
        special.update(tokenizer.all_special_ids)
        dropped = {n for n in special if not MASK.fullmatch(tokenizer.convert_ids_to_tokens(n))}
        # An unknown token is text that the model could not spell; dropping it would join its sides.
        dropped.discard(tokenizer.unk_token_id)
        dropped.update((tokenizer.pad_token_id, tokenizer.eos_token_id))
        texts = []
        for row in rows.astype(int).tolist():
            # BART's output begins with the end token, so that ends a text only once it has begun.
            begun = dropwhile(lambda n: n < 0 or n in dropped, row)
            text = takewhile(lambda n: n != tokenizer.eos_token_id, begun)
            kept = [n for n in text if n >= 0 and n not in dropped]
            texts.append(tokenizer.decode(kept, skip_special_tokens=False).strip())
        return texts


def compute_metrics(
    tokenizer: Any,
    metrics: str | Metric | Iterable[str | Metric] | None = None,
    **options: Unpack[Options],
) -> _ComputeMetrics:
    """A picklable `compute_metrics` for transformers' Seq2SeqTrainer, which returns flat floats.

    Of the tokenizer's special tokens, masks such as #Person1# stay and control tokens go. The
    options are those of `koeval.evaluate`. After a call, its `warnings` holds that call's.
    """
    return _ComputeMetrics(tokenizer, _checked_settings(metrics, options))


class Reward:
    """One metric's row values as rewards: `Reward("rougeL")(predictions, references)`.

    Higher is always better, so a metric where lower is better is negated. References are analysed
    once, however often they come again.
    """

    def __init__(self, metric: str | Metric, **options: Unpack[Options]) -> None:
        self._settings = _checked_settings([metric], options, source="")
        self._needs_sources = "sources" in request(metric).metric.describe().needs
        self._cache = AnalysisCache()
        self.__name__ = re.sub(r"\W", "_", request(metric).spec)  # trainers log rewards by name

    def __call__(
        self, predictions: Any = None, references: Any = None, sources: Any = None, **columns: Any
    ) -> list[float]:
        """A trainer may pass `completions` and `prompts` instead, among a data set's columns."""
        predictions = columns.get("completions") if predictions is None else predictions
        references = columns.get("reference") if references is None else references
        if sources is None and self._needs_sources:
            sources = columns.get("prompts")
        given = {ONLY_SYSTEM: as_list(predictions, "predictions")}
        measured = run(
            corpus_of_lists(given, references, sources=sources), self._settings, self._cache
        )
        job = measured.jobs[0]
        if len(measured.jobs) > 1 or job.key not in measured.row_values:
            raise InputError("A reward needs one metric, in one mode, that gives each row a value.")
        values = measured.row_values[job.key]
        if len(undefined := np.flatnonzero(np.isnan(values))):
            reason = job.metric.describe().undefined_when
            raise InputError(f"predictions[{undefined[0]}] has no {job.spec}, as {reason}.")
        return list(
            (-values if job.metric.describe().higher_is_better is False else values).tolist()
        )


class _NeedsRowsError(Exception):
    pass


def _no_rows() -> Batch:
    raise _NeedsRowsError


def _checked_settings(metrics: Any, options: Options, source: str | None = None) -> Settings:
    """A misspelt spec or a missing file should fail now, and not after the first epoch."""
    settings = Settings.of(metrics, {"intervals": False, **options})
    for job in plan(settings, Row(ONLY_SYSTEM, "", "", ("",), source), []):
        with suppress(_NeedsRowsError):
            job.metric.prepare(_no_rows)
    return settings


def _array(value: Any) -> np.ndarray:
    """Some models give a tuple with the ids or logits first."""
    if isinstance(value, tuple):
        value = value[0]
    if value is None:
        raise InputError("compute_metrics needs labels, and the evaluation set has none.")
    try:
        if isinstance(value, list):  # rows may differ in length
            width = max(map(len, value), default=0)
            value = [[*row, *[_IGNORED] * (width - len(row))] for row in value]
        array = np.asarray(value.detach().cpu() if hasattr(value, "detach") else value)
    except (TypeError, ValueError) as error:
        raise InputError(f"compute_metrics needs token ids or logits, by row: {error}") from error
    if array.dtype.kind not in "iuf":
        raise InputError("compute_metrics needs token ids or logits. For texts, use evaluate.")
    return array
