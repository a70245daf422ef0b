"""The functions that users call."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from os import PathLike
from typing import Any, Literal, NamedTuple, TypeVar, Union

from koeval._corpus import ONLY_SYSTEM, Corpus
from koeval._explain.agreement import agreement_table, ratings, worth_scoring
from koeval._explain.correction import uncorrected
from koeval._input import (
    Origin,
    ReadOptions,
    are_columns,
    as_name,
    corpus_of,
    corpus_of_lists,
    frame_of,
    read_corpus,
    system_names,
)
from koeval._labels.reading import Sheet, read_sheets, with_labels
from koeval._labels.sampling import draw, masked_sample
from koeval._masking import known_in, mask_token, mask_value
from koeval._result import Comparison, Result, result_of
from koeval._run.engine import paired, run
from koeval._run.measured import MeasuredCorpus
from koeval._run.plan import wants_labels
from koeval._run.settings import Options, Settings, non_defaults, public_function
from koeval._run.warnings import grave_warnings, warnings_of
from koeval._saved.comparison import compare_records
from koeval._saved.storage import is_result, read_record
from koeval._text.validation import one_or_more
from koeval._util.arrays import pd
from koeval._util.errors import InputError, ScoreWarning, checked_language, hide
from koeval._util.messages import _, translate
from koeval.metrics._base import Metric, Note

Table = Union["pd.DataFrame", PathLike[str], Mapping[str, Iterable[Any]]]
Messages = Sequence[Mapping[str, Any]]
Predictions = Iterable[str] | Iterable[float] | Table  # numbers are class labels
References = Iterable[str | Sequence[str] | None] | Iterable[float] | Table
Sources = Iterable[str | Sequence[str] | None] | Table
Names = Iterable[str | int]
RowFunction = Callable[[Mapping[str, Any]], float | None]
Metrics = str | Metric | RowFunction | Iterable[str | Metric | RowFunction] | None
Labels = Table | str | Sequence[Table | str] | None
Expect = Mapping[str, Any] | str | PathLike[str] | None
Turns = Literal["last", "all"]

_R = TypeVar("_R", bound=Result)
_HUMAN = "human"
_OPTIONS = tuple(Options.__annotations__)


@public_function
def evaluate(
    predictions: Predictions | Mapping[str, Predictions],
    references: References | None = None,
    metrics: Metrics = None,
    *,
    sources: Sources | None = None,
    ids: Names | None = None,
    groups: Names | None = None,
    columns: Mapping[str, Iterable[object]] | None = None,
    histories: Iterable[Messages] | None = None,
    turns: Turns = "last",
    labels: Labels = None,
    lang: str = "en",
    task: str | None = None,
    profile: str | None = None,
    mode: str | Sequence[str] | None = None,
    particle_cap: int | None = 1,
    ending_cap: int | None = 1,
    cap_by: Literal["class", "form"] = "class",
    analyzer: Literal["kiwi", "mecab"] = "kiwi",
    user_dictionary: str | PathLike[str] | None = None,
    unwrap: bool = True,
    nli: bool = False,
    judge: str | None = None,
    expect: Expect = None,
    mask: bool = False,
    cache: bool | None = None,
    intervals: bool = True,
    resamples: int = 1000,
    seed: int = 0,
    executor: Executor | None = None,
    chunk_size: int = 20_000,
) -> Result:
    """Score texts by one or more metrics.

    Args:
        predictions: A list of texts, a table, or a mapping from system names to either. A table
            is a data frame, a dict of columns or the `Path` of a file.
        references: For each prediction, one text or a list of texts.
        metrics: Specs such as "rouge1@word", metric objects, or functions of one row.
        sources: For each prediction, the document or question that it was made from.
        ids: A name for each row.
        groups: Rows with the same group share a document, and are resampled together.
        columns: Anything else to keep, by name: a list, or a list for each system.
        histories: For each prediction, the chat messages before it.
        turns: "all" scores every reply of a conversation, and "last" only the last.
        labels: A filled sheet from `sample`, its file, or a list of either. They correct the
            scores of the metrics that they label.
        lang: "ko" gives the verdict, tables, report, warnings and errors in Korean.
        task: A set of metrics: "summarization", "dialog", "qa", "translation", "asr" or
            "classification".
        profile: Another tool's scoring, such as "sacrebleu-ko-mecab".
        mode: How texts become tokens, such as "word" or "morpheme". A list runs each.
        particle_cap: In capped mode, how many particles a text keeps. None keeps all.
        ending_cap: The same for endings.
        cap_by: With "form", a cap counts each form and not the whole class.
        analyzer: The morphological analyser.
        user_dictionary: A file of words in Kiwi's format.
        unwrap: False keeps a chat model's reasoning block and Markdown marks.
        nli: True adds an inference model to the metrics that can use one.
        judge: A language model that checks claims and key points. The texts go to its server.
        mask: True hides personal data in the result, and in warnings and errors. Scores use the
            full text.
        expect: Expectations for all rows: a mapping, or a TOML file. A row's own keys win.
        cache: By default, only judges' answers and models' outputs are kept on disk. True keeps
            the analyses of texts too, as the command does. False keeps nothing.
        intervals: False skips the 95% intervals.
        resamples: How many resamples an interval or a test takes.
        seed: The seed of the resampling.
        executor: A `concurrent.futures` or Dask executor that scores the chunks.
        chunk_size: The most rows in one chunk.

    Returns:
        A `Result`. `result["bleu"]` is a `Score`, and `result.rows` has each row's values.

    Raises:
        InputError: If the input cannot be scored. Serious doubts give a `ScoreWarning`.

    Example:
        >>> result = koeval.evaluate(["오늘 비가 많이 온다"], ["오늘 눈이 많이 온다"], ["wer"])
        >>> result["wer"].value
        0.25
    """
    settings = Settings.of(metrics, non_defaults(evaluate, locals(), _OPTIONS))
    checked_language(lang)
    corpus = _corpus(
        predictions, references, settings, sources, ids, groups, columns, histories, turns
    )
    input_warnings, sheets = list(corpus.warnings), read_sheets(labels)
    result = result_of(run(corpus, settings), settings)
    _warn(input_warnings + apply_labels(result, sheets, settings), result._measured)
    return _finished(result, lang, mask)


@public_function
def compute(
    metric: str | Metric,
    predictions: str | Predictions,
    references: str | References | None = None,
    *,
    sources: str | Sources | None = None,
    histories: Iterable[Messages] | None = None,
    mode: str | None = None,
    particle_cap: int | None = 1,
    ending_cap: int | None = 1,
    cap_by: Literal["class", "form"] = "class",
    analyzer: Literal["kiwi", "mecab"] = "kiwi",
    user_dictionary: str | PathLike[str] | None = None,
    unwrap: bool = True,
    nli: bool = False,
    judge: str | None = None,
    mask: bool = False,
    cache: bool | None = None,
) -> float:
    """One metric's score as a number. It is NaN, with a `ScoreWarning`, if it is undefined.

    Args:
        metric: A spec such as "wer" or "rouge1@word", or a metric object.
        predictions: A list of texts, a table, or one text.
        references: For each prediction, one text or a list of texts. With one text as the
            prediction, give just its reference or its list of references.
        sources: For each prediction, the document or question that it was made from.

    The other arguments are those of `evaluate`, which also gives the interval and the signature.

    Example:
        >>> koeval.compute("wer", ["오늘 비가 많이 온다"], ["오늘 눈이 많이 온다"])
        0.25
    """
    options = non_defaults(compute, locals(), _OPTIONS)
    settings = Settings.of([metric], {**options, "intervals": False})
    given: list[Any] = [predictions, references, sources]
    if isinstance(predictions, str):
        given = [None if each is None else [each] for each in given]
    corpus = _corpus(given[0], given[1], settings, given[2], None, None, None, histories, "last")
    input_warnings = list(corpus.warnings)
    measured = run(corpus, settings)
    if len(measured.by_system) > 1:
        raise InputError(_("compute gives one score, of one system in one mode. Use evaluate."))
    _warn(input_warnings, measured)
    [score] = measured.by_system.values()
    return float(score.value)


@public_function
def compare(
    systems: Table | Mapping[str, Predictions | Result] | Sequence[Result],
    references: References | None = None,
    metrics: Metrics = None,
    *,
    baseline: str | None = None,
    sources: Sources | None = None,
    ids: Names | None = None,
    groups: Names | None = None,
    columns: Mapping[str, Iterable[object]] | None = None,
    histories: Iterable[Messages] | None = None,
    turns: Turns = "last",
    labels: Labels = None,
    lang: str = "en",
    task: str | None = None,
    profile: str | None = None,
    mode: str | Sequence[str] | None = None,
    particle_cap: int | None = 1,
    ending_cap: int | None = 1,
    cap_by: Literal["class", "form"] = "class",
    analyzer: Literal["kiwi", "mecab"] = "kiwi",
    user_dictionary: str | PathLike[str] | None = None,
    unwrap: bool = True,
    nli: bool = False,
    judge: str | None = None,
    expect: Expect = None,
    mask: bool = False,
    cache: bool | None = None,
    intervals: bool = True,
    resamples: int = 1000,
    seed: int = 0,
    executor: Executor | None = None,
    chunk_size: int = 20_000,
) -> Comparison:
    """Score several systems, and test each against a baseline.

    Args:
        systems: A mapping from names to predictions, or a table with a system column. It may also
            map names to results, or to the `Path`s of saved ones. Their signatures must be equal,
            and `metrics` chooses among the metrics that they hold.
        baseline: The system to test the others against. By default it is the first.

    The other arguments are those of `evaluate`.

    Returns:
        A `Comparison`. Each `Score` also has a `delta` from the baseline and a `p_value`.

    Example:
        >>> systems = {"base": ["눈이 온다"], "tuned": ["비가 온다"]}
        >>> koeval.compare(systems, ["비가 온다"], ["wer"])["tuned", "wer"].delta
        -0.5
    """
    settings = Settings.of(metrics, non_defaults(compare, locals(), _OPTIONS))
    checked_language(lang)
    sheets = read_sheets(labels)
    if (results := results_among(systems)) is not None:
        if any(each is not None for each in (references, sources, ids, groups, columns, histories)):
            raise InputError(_("Results hold their own references, sources, ids and columns."))
        if turns != "last":
            raise InputError(_("Results are compared as they were scored, so turns cannot apply."))
        comparison = compare_results(results, settings, baseline)
        _warn(apply_labels(comparison, sheets, settings), None)
        return _finished(comparison, lang, mask)
    corpus = _corpus(systems, references, settings, sources, ids, groups, columns, histories, turns)
    input_warnings = list(corpus.warnings)
    comparison = compare_corpus(corpus, settings, baseline)
    _warn(input_warnings + apply_labels(comparison, sheets, settings), comparison._measured)
    return _finished(comparison, lang, mask)


def apply_labels(result: Result, sheets: Sequence[Sheet], settings: Settings) -> list[str]:
    """Corrects the result in place, and returns the warnings that this added."""
    known = len(result.warnings)
    result._record = with_labels(result._record, sheets, settings)
    return result.warnings[known:]


@public_function
def sample(
    predictions: Predictions | Mapping[str, Predictions],
    references: References | None = None,
    metrics: Metrics = "unsupported",
    *,
    n: int = 100,
    seed: int = 0,
    add_to: Labels = None,
    sources: Sources | None = None,
    ids: Names | None = None,
    groups: Names | None = None,
    histories: Iterable[Messages] | None = None,
    turns: Turns = "last",
    lang: str = "en",
    mask: bool = False,
) -> pd.DataFrame:
    """Draw rows at random into a sheet. Fill it in, and pass it to `evaluate` as `labels`.

    Args:
        metrics: The metrics to label. Each gets an empty column, and none is run.
        n: How many items to draw. Each has a line for every system. Groups are drawn whole.
        seed: The seed of the draw.
        add_to: An earlier sheet. Its lines and labels are kept, and `n` other items are added.
        lang: "ko" asks the questions in Korean.

    The other arguments are those of `evaluate`.

    Example:
        >>> sheet = koeval.sample(["비가 온다", "눈이 온다"], sources=["비가 온다"] * 2, n=1)
        >>> list(sheet)
        ['id', 'system', 'source', 'prediction', 'guide', 'unsupported']
    """
    checked_language(lang)
    settings = Settings.of(metrics, {})
    corpus = _corpus(
        predictions, references, settings, sources, ids, groups, None, histories, turns
    )
    drawn = draw(corpus, settings.metrics or [], n, seed, read_sheets(add_to))
    _warn(corpus.warnings, None)
    return (masked_sample(drawn) if mask else drawn).table


def results_among(systems: Any) -> dict[str, Result] | None:
    """The results by name, or None if the caller gave predictions."""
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
        raise InputError(_("Give each result a name of its own."))
    if others:
        raise InputError(
            _("Results and predictions do not mix, and {name} is no result.", name=others[0])
        )
    return {name: each if isinstance(each, Result) else load(each) for name, each in named.items()}


def compare_results(
    results: Mapping[str, Result], settings: Settings, baseline: str | None
) -> Comparison:
    records = {name: uncorrected(result._record) for name, result in results.items()}
    baseline = None if baseline is None else as_name(baseline)
    return Comparison(compare_records(records, settings, baseline))


def compare_corpus(corpus: Corpus, settings: Settings, baseline: str | None) -> Comparison:
    corpus, baseline = paired(corpus, None if baseline is None else as_name(baseline))
    comparison = result_of(run(corpus, settings, baseline=baseline), settings, baseline)
    assert isinstance(comparison, Comparison)
    return comparison


@public_function
def correlate(
    predictions: Predictions | Mapping[str, Predictions],
    references: References | None = None,
    metrics: Metrics = None,
    *,
    human: str | Iterable[float] | Mapping[str, Iterable[float]],
    sources: Sources | None = None,
    ids: Names | None = None,
    groups: Names | None = None,
    columns: Mapping[str, Iterable[object]] | None = None,
    histories: Iterable[Messages] | None = None,
    turns: Turns = "last",
    task: str | None = None,
    profile: str | None = None,
    mode: str | Sequence[str] | None = None,
    particle_cap: int | None = 1,
    ending_cap: int | None = 1,
    cap_by: Literal["class", "form"] = "class",
    analyzer: Literal["kiwi", "mecab"] = "kiwi",
    user_dictionary: str | PathLike[str] | None = None,
    unwrap: bool = True,
    nli: bool = False,
    judge: str | None = None,
    expect: Expect = None,
    mask: bool = False,
    cache: bool | None = None,
    intervals: bool = True,
    resamples: int = 1000,
    seed: int = 0,
    executor: Executor | None = None,
    chunk_size: int = 20_000,
) -> pd.DataFrame:
    """Pearson, Spearman and Kendall correlations of each metric's row values with ratings.

    Args:
        human: A list of ratings, such a list for each system, or the name of their column.

    The other arguments are those of `evaluate`.

    Returns:
        A data frame with a row for each metric. Its `attrs` hold `warnings` and `layout`.

    Example:
        >>> texts = ["비가 온다", "비가 그쳤다", "날이 맑다"]
        >>> table = koeval.correlate(texts, ["비가 온다"] * 3, ["rouge1@word"], human=[5, 3, 1])
        >>> round(float(table["spearman"][0]), 2)
        1.0
    """
    settings = Settings.of(metrics, non_defaults(correlate, locals(), _OPTIONS))
    if not isinstance(human, str):
        by_system = isinstance(predictions, Mapping) and not are_columns(predictions)
        if by_system and not isinstance(human, Mapping):
            raise InputError(_("With predictions by system, give the ratings by system too."))
        columns, human = {**({} if columns is None else columns), _HUMAN: human}, _HUMAN
    corpus = _corpus(
        predictions, references, settings, sources, ids, groups, columns, histories, turns
    )
    input_warnings = list(corpus.warnings)
    table, measured = _correlated(corpus, settings, human)
    _warn(input_warnings, measured)
    return table


def correlate_corpus(corpus: Corpus, settings: Settings, human: str) -> pd.DataFrame:
    return _correlated(corpus, settings, human)[0]


def _correlated(
    corpus: Corpus, settings: Settings, human: str
) -> tuple[pd.DataFrame, MeasuredCorpus]:
    corpus = worth_scoring(corpus, settings, human)
    rated = ratings(list(corpus.rows), human)
    measured = run(corpus, settings)
    said = warnings_of(measured, [], intervals=False)
    table = agreement_table(measured, rated, settings, said)
    table.attrs |= {"warnings": list(map(hide.get(), said)), "layout": hide.get()(measured.layout)}
    return table, measured


class Explanation(NamedTuple):
    """One row's score: its `value`, the `parts` that make it, and the `notes` on its words."""

    value: float
    parts: dict[str, Any]
    notes: list[Note]
    signature: str


@public_function
def explain(
    prediction: str,
    references: str | Sequence[str] | None = None,
    metric: str | Metric | None = None,
    *,
    source: str | None = None,
    history: Messages | None = None,
    task: str | None = None,
    profile: str | None = None,
    mode: str | Sequence[str] | None = None,
    particle_cap: int | None = 1,
    ending_cap: int | None = 1,
    cap_by: Literal["class", "form"] = "class",
    analyzer: Literal["kiwi", "mecab"] = "kiwi",
    user_dictionary: str | PathLike[str] | None = None,
    unwrap: bool = True,
    nli: bool = False,
    judge: str | None = None,
    expect: Expect = None,
    mask: bool = False,
    cache: bool | None = None,
    intervals: bool = True,
    resamples: int = 1000,
    seed: int = 0,
    executor: Executor | None = None,
    chunk_size: int = 20_000,
) -> Explanation:
    """One row's score, with its edits, its matches or the words that a check flags.

    Args:
        prediction: One text.
        references: Its reference, or a list of them.
        metric: By default `koscore`. With a source alone it is `faithfulness`, whose notes are
            the claims. With `expect` it is `expectation_error`.
        source: The document or question that the prediction was made from.
        history: The chat messages before the prediction.

    The other arguments are those of `evaluate`.

    Example:
        >>> koeval.explain("비가 온다", "눈이 온다", "wer").value
        0.5
    """
    options = non_defaults(explain, locals(), _OPTIONS)
    metric = metric or ("expectation_error" if expect else explained_by_default(references, source))
    settings = replace(Settings.of([metric], {**options, "intervals": False}), all_notes=True)
    corpus = corpus_of_lists(
        {ONLY_SYSTEM: [prediction]},
        None if references is None else [references],
        sources=None if source is None else [source],
        histories=None if history is None else [history],
    )
    measured = run(corpus, settings)
    if len(measured.jobs) > 1:
        raise InputError(_("explain takes one metric in one mode."))
    _warn([], measured)
    [job], [score] = measured.jobs, measured.by_system.values()
    notes = measured.notes[job.key].get(0, ())
    signature = job.signature(measured.reference_counts)
    found = Explanation(score.value, dict(score.parts), list(notes), signature)
    if not mask:
        return found
    known = known_in([prediction, references, source, history])
    hidden = []
    for note in notes:
        text, reference = mask_token(note.text, known), mask_token(note.reference, known)
        hidden.append(Note(note.kind, text, reference, *note[3:], confidence=note.confidence))
    return found._replace(parts=mask_value(found.parts), notes=hidden)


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
    """Read files, folders or data frames as the command does, into one frame for `evaluate`.

    Args:
        files: The predictions. Each file is a system, unless it has a system column.
        references: A file of references, or several, if they are not in `files`.
        sources: The same for sources.
        prediction_column: The column of predictions, if it is not found by its name. The other
            `_column` arguments work in the same way.
        records: The path to the list of rows inside a JSON file.
        sheet: The sheet of a workbook.
        encoding: The files' encoding, if it is not detected.
        turns: "all" makes a row of every reply of a conversation.

    Example:
        frame = koeval.read("answers.csv", prediction_column="output")
        result = koeval.evaluate(frame, metrics=["chrf"])
    """
    options = ReadOptions(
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
    return frame_of(read_corpus(system_names(files), one_or_more(references), sources, options))


@public_function
def load(path: str | PathLike[str], *, lang: str = "en", mask: bool = False) -> Result:
    """Open a result that `save`, `--save` or `--format json` wrote.

    Args:
        path: The JSON file.
        lang: "ko" gives the verdict, tables and report in Korean.
        mask: True hides personal data.

    Example:
        print(koeval.load("result.json").verdict())
    """
    record = read_record(path)
    result = Result(record) if record.baseline is None else Comparison(record)
    return _finished(result, checked_language(lang), mask)


def _warn(input_warnings: list[str], measured: MeasuredCorpus | None) -> None:
    """Few callers look at `result.warnings`, so serious ones are also Python warnings."""
    for text in dict.fromkeys([*input_warnings, *(grave_warnings(measured) if measured else ())]):
        warnings.warn(hide.get()(translate(text)), ScoreWarning, stacklevel=4)


def _finished(result: _R, lang: str, mask: bool) -> _R:
    result._record.lang = lang
    if mask:
        result._mask()
    return result


def _corpus(
    predictions: Any,
    references: Any,
    settings: Settings,
    sources: Any,
    ids: object,
    groups: object,
    columns: Mapping[str, Any] | None,
    histories: object,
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
