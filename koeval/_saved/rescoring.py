"""Rebuilds the rows of a saved metric, so that it can be tested."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from koeval._arrays import Floats
from koeval._corpus import Row
from koeval._errors import InputError
from koeval._pandas import pd
from koeval._record import TEXT_COLUMNS, Record, Score, signature_fields
from koeval._run import tasks
from koeval._run.chunks import ChunkOutput
from koeval._run.engine import prepare_and_measure
from koeval._run.measured import Collector, MeasuredCorpus
from koeval._run.plan import Job, usable_places
from koeval._run.settings import Settings
from koeval._text.analyzer import AnalysisCache
from koeval._text.tokenizer import CAP_OPTIONS, Tokenizer
from koeval.metrics._base import Additive, Card, Metric, RowMean
from koeval.metrics._batch import Batch
from koeval.metrics._card import Need
from koeval.metrics._options import option_types, parse_option
from koeval.metrics._registry import request, spec_of

_CHEAP_FAMILIES = ("overlap", "edit", "diversity", "label")


def statistic_table(measured: MeasuredCorpus) -> pd.DataFrame:
    """The counts behind scores such as BLEU, which are not the mean of their rows' values."""
    return pd.DataFrame(
        {
            f"{job.key}#{place}": column
            for job in measured.jobs
            if isinstance(job.metric, Additive) and not _is_mean(job.metric)
            for place, column in enumerate(measured.statistics[job.key].T)
        }
    )


class Recall:
    """Rebuilds a metric's rows in the first way that gives the saved scores. No model runs."""

    def __init__(self, record: Record, settings: Settings) -> None:
        self._record = record
        self._settings = settings
        cells = record.table("rows").reindex(columns=TEXT_COLUMNS).to_numpy(dtype=object)
        self.rows = [_row(*each) for each in cells.tolist()]
        collector = Collector([])
        collector.add(self.rows, ChunkOutput({}, {}, []))
        self._bare = collector.finish(None, self.rows, AnalysisCache(), [])
        has_counts = "statistics" in record.table_names
        self._counts = record.table("statistics") if has_counts else None

    def measured(self, key: str) -> MeasuredCorpus | None:
        saved = self._record.by_key()[key]
        metric = self._metric_of(saved[0])
        for way in (self._from_counts, self._from_row_values, self._from_texts):
            # Counts may have been edited, and a user's formula may need what `prepare` found.
            with suppress(ValueError, LookupError, TypeError, AttributeError):
                if measured := way(saved[0], metric):
                    values = [measured.by_system[score.system, key].value for score in saved]
                    if np.allclose(values, [s.value for s in saved], 1e-9, 1e-12, equal_nan=True):
                        return measured
        return None

    def _metric_of(self, score: Score) -> Metric | None:
        for given in self._settings.metrics or ():
            if isinstance(given, Metric) and spec_of(given) == score.metric:
                return given
        try:
            return request(score.metric).metric
        except InputError:
            return None

    def _columns_of(self, key: str) -> list[str]:
        names = [] if self._counts is None else list(map(str, self._counts))
        found = [name for name in names if name.rpartition("#")[0] == key]
        return [f"{key}#{place}" for place in range(len(found))]

    def _from_counts(self, score: Score, metric: Metric | None) -> MeasuredCorpus | None:
        names = self._columns_of(score.key)
        if not isinstance(metric, Additive) or self._counts is None or not names:
            return None
        return self._with(score, metric, self._counts[names].fillna(0).to_numpy())

    def _from_row_values(self, score: Score, metric: Metric | None) -> MeasuredCorpus | None:
        if metric is None:  # it would have counts if it were no mean; older files cannot tell
            is_mean = self._counts is not None and not self._columns_of(score.key)
            ends = (0, 1) if score.percent else (-math.inf, math.inf)
            card = Card(name=score.metric, summary="", needs=(), range=ends, percent=score.percent)
        else:
            is_mean, card = _is_mean(metric), metric.describe()
        if not is_mean:
            return None
        values = self._record.table("rows")[score.key].to_numpy(dtype=float)
        statistics = np.column_stack([np.nan_to_num(values), ~np.isnan(values)])
        return self._with(score, _SavedMean(state=card), statistics)

    def _from_texts(self, score: Score, metric: Metric | None) -> MeasuredCorpus | None:
        """Our own metrics that only count tokens or labels can count them again."""
        if metric is None or not type(metric).__module__.startswith("koeval."):
            return None
        card, signed = metric.describe(), signature_fields(score.signature)
        if card.family not in _CHEAP_FAMILIES or Need.MODEL in card.needs:
            return None
        types = option_types(Tokenizer)
        options: dict[str, Any] = {
            name: parse_option(name, signed[name], types[name])
            for name in signed.keys() & CAP_OPTIONS
        }
        options["analyzer"] = "mecab" if "mecab_ko" in signed else "kiwi"
        options["unwrap"] = signed.get("unwrap", "none") != "none"
        if signed.get("dictionary", "none") != "none":
            options["user_dictionary"] = self._settings.tokenizer.get("user_dictionary")
        mode = score.mode if card.mode else "pretokenized" if "cleaned" in signed else "morpheme"
        task = tasks.UNFRAMED[0] if "framing" in signed.get("unwrap", "") else None
        job = Job(score.metric, score.key, metric, Tokenizer(mode, **options), task)
        return prepare_and_measure([job], self.rows, self._settings, self._bare.cache, [])

    def _with(self, score: Score, metric: Additive, statistics: Floats) -> MeasuredCorpus:
        usable = np.asarray(statistics.any(axis=1))  # it may have used a history, which is not kept
        usable[usable_places(metric, self.rows)] = True
        job = Job(score.metric, score.key, metric, Tokenizer("word"))
        return replace(
            self._bare, jobs=[job], statistics={job.key: statistics}, usable={job.key: usable}
        )


@dataclass(frozen=True, kw_only=True)
class _SavedMean(RowMean):
    """Stands for a mean whose rows' values are known. Its `state` is that metric's card."""

    def describe(self) -> Card:
        card: Card = self.state
        return card

    def values(self, batch: Batch) -> Floats:
        raise NotImplementedError


def _is_mean(metric: Metric) -> bool:
    names = ("formula", "row_values")
    return all(getattr(type(metric), name, None) is getattr(RowMean, name) for name in names)


def _row(system: str, id: str, prediction: str, references: object, *others: object) -> Row:
    source, group = (each if isinstance(each, str) else None for each in others)
    wanted = tuple(references) if isinstance(references, list) else ()
    return Row(system, id, prediction, wanted, source, group)
