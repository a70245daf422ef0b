"""The functions that users call."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

import pandas as pd

from koeval._corpus import ONLY_SYSTEM, Corpus
from koeval._errors import InputError
from koeval._explain.agreement import agreement_table, ratings
from koeval._input.arguments import are_columns, corpus_of
from koeval._input.files import read_corpus, system_names
from koeval._input.frames import frame_of
from koeval._input.layout import Layout
from koeval._input.lists import corpus_of_lists
from koeval._input.tables import Origin
from koeval._input.values import as_name
from koeval._output.language import checked_language
from koeval._output.storage import is_result, read_record
from koeval._result import Comparison, Result, result_of
from koeval._run.cautions import warnings_of
from koeval._run.engine import run
from koeval._run.pairing import paired
from koeval._run.plan import wants_labels
from koeval._run.saved import compare_records
from koeval._run.settings import Options, Settings
from koeval._text.checks import one_or_more
from koeval.metrics._base import Metric, Note

if TYPE_CHECKING:
    from typing_extensions import Unpack

Metrics = str | Metric | Iterable[str | Metric] | None
Column = Iterable[Any] | None
Turns = Literal["last", "all"]

_R = TypeVar("_R", bound=Result)
_HUMAN = "human"


def evaluate(
    predictions: Any,
    references: Any = None,
    metrics: Metrics = None,
    *,
    sources: Any = None,
    ids: Column = None,
    groups: Column = None,
    columns: Mapping[str, Any] | None = None,
    histories: Column = None,
    turns: Turns = "last",
    lang: str = "en",
    **options: Unpack[Options],
) -> Result:
    """Score `predictions`: a list of texts, a table, or a mapping from systems to either.

    `references[i]` is one text or a list of texts for `predictions[i]`. `metrics` are specs such
    as "rouge1@word", or metric objects. `ids` name the rows, `groups` say which rows share a
    document, and `columns` holds anything else to keep: a list by name, or one for each system.

    A table is a data frame or a dict of columns. `histories[i]` is the list of chat messages before
    `predictions[i]`; with `turns="all"`, every reply of a conversation is scored.

    With `lang="ko"`, the verdict, tables and report are in Korean.

    Options: `task`, `profile`, `mode` (one or several), the keywords of `Tokenizer`, `nli`,
    `cache`, `intervals`, `resamples`, `seed`, `executor` and `chunk_size`.
    """
    settings, lang = Settings.of(metrics, options), checked_language(lang)
    corpus = _corpus(
        predictions, references, settings, sources, ids, groups, columns, histories, turns
    )
    return _speaking(result_of(run(corpus, settings), settings), lang)


def compare(
    systems: Any,
    references: Any = None,
    metrics: Metrics = None,
    *,
    baseline: str | None = None,
    sources: Any = None,
    ids: Column = None,
    groups: Column = None,
    columns: Mapping[str, Any] | None = None,
    histories: Column = None,
    turns: Turns = "last",
    lang: str = "en",
    **options: Unpack[Options],
) -> Comparison:
    """Test each system against the baseline, which is the first unless named.

    `systems` maps names to predictions, or is a data frame with a system column. The other
    arguments are those of `evaluate`.

    It may also map names to results, or to the `Path`s of saved ones. Their signatures must be
    equal, and `metrics` chooses among the metrics that they hold.
    """
    settings, lang = Settings.of(metrics, options), checked_language(lang)
    if (results := results_among(systems)) is not None:
        if any(each is not None for each in (references, sources, ids, groups, columns, histories)):
            raise InputError("Results hold their own references, sources, ids and columns.")
        if turns != "last":
            raise InputError("Results are compared as they were scored, so turns cannot apply.")
        return _speaking(compare_results(results, settings, baseline), lang)
    corpus = _corpus(systems, references, settings, sources, ids, groups, columns, histories, turns)
    return _speaking(compare_corpus(corpus, settings, baseline), lang)


def results_among(systems: Any) -> dict[str, Result] | None:
    """The results by name, if results and not predictions are what was given."""
    if isinstance(systems, Mapping):
        named = {as_name(name): each for name, each in systems.items()}
    elif isinstance(systems, list | tuple):
        if not any(isinstance(each, Result) for each in systems[:2]):
            return None
        named = {str(number): each for number, each in enumerate(systems, 1)}
    else:
        named = {ONLY_SYSTEM: systems}
    others = [
        name
        for name, each in named.items()
        if not (isinstance(each, Result) or (isinstance(each, PathLike) and is_result(each)))
    ]
    if len(others) == len(named):
        return None
    if isinstance(systems, Mapping) and len(named) < len(systems):
        raise InputError("Give each result a name of its own.")
    if others:
        raise InputError(f"Results and predictions do not mix, and {others[0]} is no result.")
    return {name: each if isinstance(each, Result) else load(each) for name, each in named.items()}


def compare_results(
    results: Mapping[str, Result], settings: Settings, baseline: str | None
) -> Comparison:
    records = {name: result._record for name, result in results.items()}
    baseline = None if baseline is None else as_name(baseline)
    return Comparison(compare_records(records, settings, baseline))


def compare_corpus(corpus: Corpus, settings: Settings, baseline: str | None) -> Comparison:
    corpus, baseline = paired(corpus, None if baseline is None else as_name(baseline))
    comparison = result_of(run(corpus, settings, baseline=baseline), settings, baseline)
    assert isinstance(comparison, Comparison)
    return comparison


def correlate(
    predictions: Any,
    references: Any = None,
    metrics: Metrics = None,
    *,
    human: str | Iterable[float] | Mapping[str, Iterable[float]],
    sources: Any = None,
    ids: Column = None,
    groups: Column = None,
    columns: Mapping[str, Any] | None = None,
    histories: Column = None,
    turns: Turns = "last",
    **options: Unpack[Options],
) -> pd.DataFrame:
    """Pearson, Spearman and Kendall correlations of each metric's row values with `human`.

    `human` is a list of ratings, such a list for each system, or the name of their column.
    The other arguments are those of `evaluate`. The frame's `attrs` hold `warnings` and `layout`.
    """
    settings = Settings.of(metrics, options)
    if not isinstance(human, str):
        by_system = isinstance(predictions, Mapping) and not are_columns(predictions)
        if by_system and not isinstance(human, Mapping):
            raise InputError("With predictions by system, give the ratings by system too.")
        columns, human = {**({} if columns is None else columns), _HUMAN: human}, _HUMAN
    corpus = _corpus(
        predictions, references, settings, sources, ids, groups, columns, histories, turns
    )
    return correlate_corpus(corpus, settings, human)


def correlate_corpus(corpus: Corpus, settings: Settings, human: str) -> pd.DataFrame:
    rows = list(corpus.rows)
    rated = ratings(rows, human)
    measured = run(replace(corpus, rows=rows), settings)
    warnings = warnings_of(measured, [], intervals=False)
    table = agreement_table(measured, rated, settings, warnings)
    table.attrs |= {"warnings": warnings, "layout": measured.layout}
    return table


class Explanation(NamedTuple):
    value: float
    parts: dict[str, Any]
    notes: list[Note]
    signature: str


def explain(
    prediction: str,
    references: str | Sequence[str] | None = None,
    metric: str | Metric | None = None,
    *,
    source: str | None = None,
    history: Any = None,
    **options: Unpack[Options],
) -> Explanation:
    """One row's score, with what lies behind it: edits, matches or the words that a check flags.

    The metric is `koscore`; or, with a source alone, `faithfulness`, whose notes are the claims.
    `history` is the list of chat messages before the prediction.
    """
    metric = metric or explained_by_default(references, source)
    settings = replace(Settings.of([metric], {**options, "intervals": False}), all_notes=True)
    corpus = corpus_of_lists(
        {ONLY_SYSTEM: [prediction]},
        None if references is None else [references],
        sources=None if source is None else [source],
        histories=None if history is None else [history],
    )
    measured = run(corpus, settings)
    if len(measured.jobs) > 1:
        raise InputError("explain takes one metric in one mode.")
    [job], [score] = measured.jobs, measured.by_system.values()
    notes = measured.notes[job.key].get(0, ())
    signature = job.signature(measured.reference_counts)
    return Explanation(score.value, dict(score.parts), list(notes), signature)


def explained_by_default(references: object, source: str | None) -> str:
    return "faithfulness" if references is None and source is not None else "koscore"


def read(
    *files: Origin,
    references: Origin | Sequence[Origin] = (),
    sources: Origin | None = None,
    prediction_column: str | Sequence[str] = (),
    reference_column: str | Sequence[str] = (),
    source_column: str | None = None,
    id_column: str | None = None,
    system_column: str | None = None,
    group_column: str | None = None,
    records: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    turns: Turns = "last",
) -> pd.DataFrame:
    """Read files, folders or data frames as the command does, into one frame for `evaluate`."""
    layout = Layout(
        prediction=one_or_more(prediction_column),
        reference=one_or_more(reference_column),
        source=source_column,
        id=id_column,
        system=system_column,
        group=group_column,
        records=records,
        sheet=sheet,
        encoding=encoding,
        turns=turns,
    )
    return frame_of(read_corpus(system_names(files), one_or_more(references), sources, layout))


def load(path: str | PathLike[str], *, lang: str = "en") -> Result:
    """Open a result that `save`, `--save` or `--format json` wrote."""
    record = replace(read_record(path), lang=checked_language(lang))
    return Result(record) if record.baseline is None else Comparison(record)


def _speaking(result: _R, lang: str) -> _R:
    result._record.lang = lang
    return result


def _corpus(
    predictions: Any,
    references: Any,
    settings: Settings,
    sources: Any,
    ids: Column,
    groups: Column,
    columns: Mapping[str, Any] | None,
    histories: Column,
    turns: Turns,
) -> Corpus:
    return corpus_of(
        predictions,
        references,
        sources=sources,
        ids=ids,
        groups=groups,
        columns=columns,
        histories=histories,
        turns=turns,
        labels=wants_labels(settings),
    )
