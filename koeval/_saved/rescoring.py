"""Measures a saved result again: from its saved values, or from its texts with today's code."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from koeval._corpus import History, Row, Turn
from koeval._explain.rows import finding_table, row_table
from koeval._explain.slices import usual_slices
from koeval._record import (
    METRIC_SUFFIXES,
    TEXT_COLUMNS,
    Record,
    Score,
    frame_of_lines,
    signature_fields,
)
from koeval._run import tasks
from koeval._run.chunks import ChunkOutput
from koeval._run.engine import prepare_and_measure
from koeval._run.measured import Collector, MeasuredCorpus
from koeval._run.plan import Job, one_of_each_kind, unmet_need, usable_places, with_checker
from koeval._run.scores import scores
from koeval._run.settings import Settings
from koeval._text.tokenizer import CAP_OPTIONS, Tokenizer
from koeval._text.validation import is_missing
from koeval._util import cache as disk_cache
from koeval._util.arrays import Floats, pd
from koeval._util.errors import InputError
from koeval._util.messages import _
from koeval.metrics._base import Additive, Card, Metric, Need, RowMean
from koeval.metrics._batch import Batch
from koeval.metrics._options import option_types, parse_option
from koeval.metrics._registry import Request, is_built_in, request

_CHEAP_FAMILIES = ("overlap", "edit", "diversity", "label")
_PASSAGE_COLUMNS = ("system", "id", "passages", "is_question")
_OF_JUDGE = ("judge", "temperature", "max_tokens", "reasoning_effort", "extra", "max_source")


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


def passage_table(measured: MeasuredCorpus) -> pd.DataFrame:
    """For the rows whose source was a list of passages, or a question."""
    rows = [row for row in measured.rows or [] if row.source_items or row.source_is_question]
    lines = [(row.system, row.id, list(row.source_items), row.source_is_question) for row in rows]
    return frame_of_lines(_PASSAGE_COLUMNS, lines)


def saved_rows(record: Record) -> list[Row]:
    """The rows that a result was made from."""
    table = record.table("rows")
    scored = [key + end for key in record.by_key() for end in METRIC_SUFFIXES]
    others = [name for name in table if name not in (*TEXT_COLUMNS, "previous_turn", *scored)]
    extras = {str(name).removeprefix("input."): table[name].tolist() for name in others}
    histories = _histories(record)
    sources = {
        (system, id): (tuple(passages), bool(is_question))
        for system, id, passages, is_question in _lines(record, "passages", _PASSAGE_COLUMNS)
    }
    lines = _lines(record, "rows", TEXT_COLUMNS)
    return [
        Row(
            system,
            id,
            prediction,
            tuple(references) if isinstance(references, list) else (),
            source if isinstance(source, str) else None,
            group if isinstance(group, str) else None,
            {name: cells[n] for name, cells in extras.items() if not is_missing(cells[n])},
            histories.get((system, id), ()),
            *sources.get((system, id), ((), False)),
        )
        for n, (system, id, prediction, references, source, group) in enumerate(lines)
    ]


def _lines(record: Record, table: str, columns: Sequence[str]) -> list[Any]:
    if table not in record.table_names:
        return []
    return list(record.table(table).reindex(columns=list(columns)).to_numpy(dtype=object).tolist())


def _histories(record: Record) -> dict[tuple[str, str], History]:
    """A saved row holds only its turns `after` an earlier row's. Such rows share one list."""
    found: dict[tuple[str, str], tuple[list[Turn], int]] = {}
    columns = ["system", "id", "after", "roles", "texts"]
    for system, row, after, roles, texts in _lines(record, "turns", columns):
        turns, length = found.get((system, after), ([], 0))
        turns = turns if len(turns) == length else turns[:length]
        turns += map(Turn, roles, texts)
        found[system, row] = turns, len(turns)
    lists = {id(turns): turns for turns, length in found.values()}
    shared = {key: tuple(turns) for key, turns in lists.items()}
    return {row: History(shared[id(turns)], length) for row, (turns, length) in found.items()}


def metric_of(score: Score, settings: Settings) -> Metric:
    """Raises InputError if the metric is neither registered nor passed, or its file is gone."""
    given = (request(each) for each in settings.metrics or () if not isinstance(each, str))
    wanted = next((each for each in given if each.spec == score.metric), None)
    metric = (wanted or request(score.metric)).metric
    # A function may have had the name of a built-in metric. `describe` may read a file.
    if not metric.describe().name.startswith(signature_fields(score.signature)["metric"]):
        raise InputError(_("Today, {name} names another metric.", name=score.metric))
    return metric


def job_of(score: Score, settings: Settings) -> Job:
    """The job that the score's signature describes."""
    metric = metric_of(score, settings)
    card, signed = metric.describe(), signature_fields(score.signature)
    # --judge and --nli add a checker that the spec does not name.
    if "judge" in signed or signed.get("model", "none") != "none":
        of_judge = ",".join(f"{name}={signed[name]}" for name in signed if name in _OF_JUDGE)
        checker = of_judge if "judge" in signed else "model=nli"
        metric = with_checker([Request(score.metric, metric, {})], checker, [])[0].metric
    types = option_types(Tokenizer)
    options: dict[str, Any] = {
        name: parse_option(name, signed[name], types[name]) for name in signed.keys() & CAP_OPTIONS
    }
    options["analyzer"] = "mecab" if "mecab_ko" in signed else "kiwi"
    options["unwrap"] = signed.get("unwrap", "none") != "none"
    if signed.get("dictionary", "none") != "none":
        options["user_dictionary"] = settings.tokenizer.get("user_dictionary")
    if card.mode:
        metric = replace(metric, mode=score.mode)
    mode = score.mode if card.mode else "pretokenized" if "cleaned" in signed else "morpheme"
    task = tasks.UNFRAMED[0] if "framing" in signed.get("unwrap", "") else None
    task = "asr" if "transcript" in signed.get("unwrap", "") else task
    tokenizer = Tokenizer(mode, **options)
    return Job(score.metric, score.key, metric, tokenizer, task, card.reports_findings)


def rescored(
    record: Record, jobs: Sequence[Job], settings: Settings
) -> tuple[Record, dict[str, str]]:
    """The result with these jobs run on its texts, and the reason for each job that failed."""
    rows, cache = saved_rows(record), settings.new_analyses()
    examples = one_of_each_kind(rows)
    failed: dict[str, str] = {
        job.key: _("The saved rows have no {need}.", need=need)
        for job in jobs
        if (need := unmet_need(job.metric, *examples))
    }

    def measure(some: list[Job]) -> Iterator[MeasuredCorpus]:
        """Jobs share work if they run together. If that fails, each runs alone."""
        try:
            with disk_cache.using(settings.caches_models):
                yield prepare_and_measure(some, rows, settings, cache, [])
        except InputError as error:
            if len(some) == 1:
                failed[some[0].key] = str(error)
            for job in some if len(some) > 1 else ():
                yield from measure([job])

    able = [replace(j, metric=replace(j.metric, state=None)) for j in jobs if j.key not in failed]
    for measured in list(measure(able)) if able else ():
        record = _updated(record, measured, settings)
    return record, failed


def _updated(record: Record, measured: MeasuredCorpus, settings: Settings) -> Record:
    """The scores and tables of the measured jobs replace the saved ones."""
    keys = [job.key for job in measured.jobs]
    new = {(score.key, score.system): score for score in scores(measured, settings, None)}
    old = {(score.key, score.system): score for score in record.scores}

    def rows() -> pd.DataFrame:
        names = [key + end for key in keys for end in METRIC_SUFFIXES]
        kept = record.table("rows").drop(columns=names, errors="ignore")
        return pd.concat([kept, row_table(measured).filter(names)], axis=1)

    def statistics() -> pd.DataFrame:
        saved = record.table("statistics") if "statistics" in record.table_names else pd.DataFrame()
        kept = [name for name in saved if str(name).rpartition("#")[0] not in keys]
        return pd.concat([saved[kept], statistic_table(measured)], axis=1)

    def by_metric(name: str) -> pd.DataFrame:
        parts = [fresh[name]()] if name in fresh else []
        if name in record.table_names:
            saved = record.table(name)
            parts.insert(0, saved[~saved["metric"].isin(keys)])
        return joined(parts)

    fresh = {
        "findings": partial(finding_table, measured),
        "slices": partial(usual_slices, measured, ()),
    }
    makers = {name: partial(record.table, name) for name in record.table_names}
    makers |= {name: partial(by_metric, name) for name in [*fresh, *makers.keys() & {"floors"}]}
    return replace(
        record,
        scores=list((old | new).values()),
        makers={**makers, "rows": rows, "statistics": statistics},
        tables={},
        found_nothing=False,
    )


def joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Concatenates tables. Empty ones are skipped, as they would change the column types."""
    return pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)


class SavedMeasurements:
    """Rebuilds each metric's measurements, so that it can be tested. No model runs."""

    def __init__(self, record: Record, settings: Settings) -> None:
        self._record = record
        self._settings = settings
        self.rows = saved_rows(record)
        collector = Collector([])
        collector.add(self.rows, ChunkOutput({}, {}, []))
        self._bare = collector.finish(None, self.rows, settings.new_analyses(), [])
        has_counts = "statistics" in record.table_names
        self._counts = record.table("statistics") if has_counts else None

    def of(self, key: str) -> MeasuredCorpus | None:
        """Tries three methods, and takes the first that reproduces the saved scores."""
        saved = self._record.by_key()[key]
        metric = None
        with suppress(InputError):
            metric = metric_of(saved[0], self._settings)
        for method in (self._from_counts, self._from_row_values, self._from_texts):
            # Counts may have been edited, and a user's formula may need what `prepare` found.
            with suppress(ValueError, LookupError, TypeError, AttributeError):
                if measured := method(saved[0], metric):
                    values = [measured.by_system[score.system, key].value for score in saved]
                    if np.allclose(values, [s.value for s in saved], 1e-9, 1e-12, equal_nan=True):
                        return measured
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
        if metric is None:  # only a mean is saved without counts, but 0.1.0 saved none at all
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
        """Built-in metrics that only count tokens or labels can count them again."""
        if metric is None or not is_built_in(type(metric)):
            return None
        card = metric.describe()
        if card.family not in _CHEAP_FAMILIES or Need.MODEL in card.needs:
            return None
        job = job_of(score, self._settings)
        return prepare_and_measure([job], self.rows, self._settings, self._bare.cache, [])

    def _with(self, score: Score, metric: Additive, statistics: Floats) -> MeasuredCorpus:
        usable = np.asarray(statistics.any(axis=1))
        usable[usable_places(metric, self.rows)] = True
        job = Job(score.metric, score.key, metric, Tokenizer("word"))
        return replace(
            self._bare, jobs=[job], statistics={job.key: statistics}, usable={job.key: usable}
        )


@dataclass(frozen=True, kw_only=True)
class _SavedMean(RowMean):
    """Stands in for a mean whose rows' values are known. Its `state` is that metric's card."""

    def describe(self) -> Card:
        card: Card = self.state
        return card

    def values(self, batch: Batch) -> Floats:
        raise NotImplementedError


def _is_mean(metric: Metric) -> bool:
    names = ("formula", "row_values")
    return all(getattr(type(metric), name, None) is getattr(RowMean, name) for name in names)
