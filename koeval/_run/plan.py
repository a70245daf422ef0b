"""Turns the metrics that were asked for into jobs: one metric in one mode each."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import IO, Any

from koeval._corpus import Row
from koeval._input import PASSED_OVER
from koeval._run import tasks
from koeval._run.settings import Settings
from koeval._text import REVISION as TEXT_REVISION
from koeval._text.analyzer import AnalysisCache
from koeval._text.tokenizer import CAP_OPTIONS, MORPHEME_MODES, TextView, Tokenizer
from koeval._text.unwrapping import EVERYTHING, Wrapping
from koeval._util.arrays import Ints
from koeval._util.errors import InputError, unknown
from koeval._util.messages import _, join
from koeval._version import __version__
from koeval.metrics._base import NEEDS, Metric, Need
from koeval.metrics._judge import Judge
from koeval.metrics._options import as_written, options_of
from koeval.metrics._registry import Request, borrows_its_name, parse_options, request, with_mode

_UNWRAPPED = {
    "nothing": Wrapping.NONE,
    "markup": Wrapping.REASONING | Wrapping.MARKUP,
    "everything": EVERYTHING,
}


@dataclass(frozen=True)
class Job:
    spec: str  # as written
    key: str  # the spec, with the mode added if a run has several
    metric: Metric
    tokenizer: Tokenizer
    task: str | None = None
    keeps_notes: bool = False
    optional: bool = False  # a task chose it, and drops it if no row has a value

    @property
    def wrapping(self) -> Wrapping:
        """What to take off a chat model's answer, unless the tokenizer says not to."""
        card = self.metric.describe()
        if card.unwraps != "usual":
            return _UNWRAPPED[card.unwraps]
        kinds = Wrapping.REASONING
        is_check = card.reports_findings and not isinstance(self.metric, Judge)
        if card.analysed or is_check or self.mode in MORPHEME_MODES:
            kinds |= Wrapping.MARKUP
        if self.task == "asr":
            kinds |= Wrapping.TRANSCRIPT
        return kinds | Wrapping.FRAMING if self.task in tasks.UNFRAMED else kinds

    @property
    def asks_a_judge(self) -> bool:
        return isinstance(self.metric, Judge) or bool(getattr(self.metric, "judge", None))

    def view(self, cache: AnalysisCache) -> TextView:
        return TextView(self.tokenizer, cache, self.wrapping)

    @property
    def mode(self) -> str:
        """The mode, or the unit of a metric that has no mode."""
        card = self.metric.describe()
        return self.tokenizer.mode if card.mode else card.unit

    def signature(self, reference_counts: Ints) -> str:
        card = self.metric.describe()
        fields: dict[str, object] = {"mode": self.mode}
        view = self.view(AnalysisCache())
        if card.mode or card.analysed:
            fields |= view.identity(analysed=card.analysed)
        if not card.mode and not view.cleans:
            fields["cleaned"] = False
        fields["unwrap"] = view.wrapping.names()
        if borrows_its_name(type(self.metric)):
            fields["class"] = type(self.metric).__name__
        fields |= options_of(self.metric)
        fields.update(self.metric.identity())
        if card.reads_references:
            counts = set(reference_counts.tolist()) or {0}
            fields["nrefs"] = "-".join(map(str, sorted({min(counts), max(counts)})))
        fields |= {"rev": card.revision, "text_rev": TEXT_REVISION, "koeval": __version__}
        listed = [f"{name}:{as_written(value)}" for name, value in fields.items()]
        return "|".join([card.name.removesuffix("N") if card.numbered else card.name, *listed])


def wants_labels(settings: Settings) -> bool:
    """Whether all the metrics are for classification, where numbers may be given as labels."""
    wanted = [*_listed(_("task"), settings.task, tasks.TASKS), *(settings.metrics or ())]
    return bool(wanted) and all(request(each).metric.card.reads_labels for each in wanted)


def candidates(settings: Settings) -> list[Metric]:
    """The metrics that would run if the rows had everything."""
    full = [Row("", "", "", ("",), "")]
    named = map(request, [*(settings.metrics or ()), *settings.also])
    return [each.metric for each in (*_chosen_by_name(settings, full, []), *named)]


def plan(settings: Settings, example: Row, warnings: list[str], *others: Row) -> list[Job]:
    """The jobs for a corpus with rows like `example`, and perhaps like the `others`."""
    examples, why = [example, *others], _reasons_of_reader(warnings)
    modes = settings.modes
    tokenizers = _Tokenizers(settings.tokenizer)
    for mode in modes or ["capped"]:
        tokenizers.get(mode, {})
    jobs: dict[str, Job] = {}
    expected = ["expectation_error"] if settings.expect else []
    named = list(map(request, [*(settings.metrics or ()), *settings.also, *expected]))
    requests = [*_chosen_by_name(settings, examples, warnings), *named]
    if settings.nli:
        requests = with_checker(requests, "model=nli", warnings)
    elif settings.judge is not None:
        requests = with_checker(requests, f"judge={settings.judge}", warnings)
    for wanted in requests:
        if need := unmet_need(wanted.metric, *examples):
            raise InputError(
                _(
                    "{spec} needs {need}, which the input does not have.",
                    spec=wanted.spec,
                    need=need,
                )
                + why
            )
        for job in _jobs(wanted, modes, tokenizers):
            card = job.metric.describe()
            job = replace(
                job,
                task=settings.task,
                keeps_notes=settings.all_notes or card.reports_findings,
                optional=card.optional and all(each.spec != job.spec for each in named),
            )
            jobs.setdefault(job.key, job)
            if _maker(jobs[job.key].metric) is not _maker(job.metric):
                raise InputError(
                    _("Two metrics are called {key}. Give each a name of its own.", key=job.key)
                )
    if not jobs:
        raise InputError(_("No metric is named."))
    ignoring = [wanted.spec for wanted in named if not wanted.metric.describe().mode]
    if ignoring and set(modes) - {"pretokenized"}:
        warnings.append(
            _(
                "{names}: not defined on tokens, so the mode does not apply.",
                names=", ".join(ignoring),
            )
        )
    if settings.tokenizer.keys() & CAP_OPTIONS and all(j.mode != "capped" for j in jobs.values()):
        warnings.append(_("The caps change nothing here: no metric runs in capped mode."))
    return list(jobs.values())


def _maker(metric: Metric) -> object:
    """The class or the function that gives the metric its values."""
    return getattr(metric, "function", type(metric))


def _chosen_by_name(settings: Settings, examples: list[Row], warnings: list[str]) -> list[Request]:
    if settings.task is None and settings.profile is None and settings.metrics is None:
        if settings.expect:
            return []
        has_references = any(row.references for row in examples)
        usual = tasks.USUAL if has_references else tasks.USUAL_WITHOUT_REFERENCES
        return list(map(request, usual))
    specs = _listed(_("task"), settings.task, tasks.TASKS)
    if all(row.source is None for row in examples):
        specs = sorted(specs, key=lambda spec: spec not in tasks.FIRST_WITHOUT_SOURCES)
    usable = []
    left_out: dict[str, list[str]] = {}
    for wanted in map(request, specs):
        if not (need := unmet_need(wanted.metric, *examples)):
            usable.append(wanted)
        elif not wanted.metric.card.optional:
            left_out.setdefault(need, []).append(wanted.spec)
    if left_out and not any(each.metric.card.needs or settings.task != "qa" for each in usable):
        raise InputError(
            _(
                "The {task} task needs {need}, and there are none.",
                task=settings.task,
                need=next(iter(left_out)),
            )
            + _reasons_of_reader(warnings)
        )
    for need, names in left_out.items():
        warnings.append(
            _("With no {need}, the task leaves out {names}.", need=need, names=", ".join(names))
        )
    of_profile = map(request, _listed(_("profile"), settings.profile, tasks.PROFILES))
    return usable + [
        Request(tasks.RELEASED_KEYS.get(each.spec, each.spec), each.metric, {"unwrap": False})
        for each in of_profile
    ]


def _reasons_of_reader(warnings: list[str]) -> str:
    """The reader's warnings about skipped columns, which may explain a missing input."""
    return join("", (" " + each for each in warnings if PASSED_OVER in each))


def with_checker(requests: list[Request], checker: str, warnings: list[str]) -> list[Request]:
    """Metrics that check claims, and name no checker, get the options in `checker`."""
    from koeval.metrics._claim_checking import ChecksClaims  # slow to import

    options = parse_options(checker, ChecksClaims)[0]
    if not any(isinstance(each.metric, ChecksClaims) for each in requests):
        name = "judge" if "judge" in options else "nli"
        warnings.append(_("{name} changes nothing here: no metric checks claims.", name=name))
    return [
        each._replace(metric=replace(metric, **options))
        if isinstance(metric := each.metric, ChecksClaims) and not (metric.model or metric.judge)
        else each
        for each in requests
    ]


def _listed(kind: str, name: object, known: dict[str, list[str]]) -> list[str]:
    if name is None:
        return []
    if not isinstance(name, str) or name not in known:
        raise unknown(kind, name, known)
    return known[name]


class _Tokenizers:
    """One tokenizer for each setting, so that a dictionary is not read again for each metric."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._options = options
        self._made: dict[str, Tokenizer] = {}

    def get(self, mode: str, options: Mapping[str, Any]) -> Tokenizer:
        key = repr((mode, options))
        if key not in self._made:
            self._made[key] = Tokenizer(mode, **{**self._options, **options})
        return self._made[key]


def _jobs(wanted: Request, modes: list[str], tokenizers: _Tokenizers) -> Iterator[Job]:
    spec, metric, options = wanted
    card = metric.describe()
    if card.mode is None:
        yield Job(spec, spec, metric, tokenizers.get(_view_without_mode(wanted, modes), options))
        return
    chosen = [metric.mode] if metric.mode is not None else modes or [card.mode]
    for mode in chosen:
        key = with_mode(spec, mode) if len(chosen) > 1 else spec
        yield Job(spec, key, replace(metric, mode=mode), tokenizers.get(mode, options))


def _view_without_mode(wanted: Request, modes: list[str]) -> str:
    """A metric with no mode sees cleaned text, or raw text if the run is pretokenized."""
    card, mode = wanted.metric.describe(), wanted.metric.mode
    can_be_raw = not card.analysed and not card.reports_findings
    if mode is not None and not (mode == "pretokenized" and can_be_raw):
        raise InputError(
            _(
                "{spec}: {name} works on its own units ({unit}), so the mode {mode!r} cannot "
                "apply.",
                spec=wanted.spec,
                name=card.name,
                unit=card.unit,
                mode=mode,
            )
        )
    is_raw = can_be_raw and (mode is not None or modes == ["pretokenized"])
    return "pretokenized" if is_raw else "morpheme"


_ROWS_IN_MEMORY = 20_000


def kind_of(row: Row) -> tuple[bool, ...]:
    """Rows of one kind meet the same needs."""
    return bool(row.references), row.source is not None, bool(row.history)


def unmet_need(metric: Metric, *rows: Row) -> str | None:
    """What the metric needs and the rows lack. None if any row has all that it needs."""
    unmet = []
    for references, source, history in map(kind_of, rows):
        met: dict[str, bool] = {
            Need.REFERENCES: references,
            Need.SOURCES: source,
            Need.EITHER: references or source,
            Need.PROMPTS: source or history,
        }
        if not (lacking := [n for n in metric.describe().needs if not met.get(n, True)]):
            return None
        unmet += lacking
    return join(_(" and "), (NEEDS[need] for need in dict.fromkeys(unmet)))


def one_of_each_kind(rows: Iterable[Row]) -> list[Row]:
    return list({kind_of(row): row for row in rows}.values())


def usable_places(metric: Metric, rows: Sequence[Row]) -> list[int]:
    usable = {kind_of(row) for row in one_of_each_kind(rows) if not unmet_need(metric, row)}
    return [place for place, row in enumerate(rows) if kind_of(row) in usable]


def look_ahead(rows: Iterable[Row], metrics: Sequence[Metric]) -> tuple[list[Row], Iterable[Row]]:
    """Reads until every metric has a row that it can score. Returns example rows, and all rows.

    This may read a whole stream, so the rows are spilled to disk.
    """
    stream = iter(rows)
    examples: dict[tuple[bool, ...], Row] = {}
    held: list[Row] = []
    spilled: IO[bytes] | None = None
    for row in stream:
        held.append(row)
        if (kind := kind_of(row)) not in examples:
            examples[kind] = row
            if not any(unmet_need(metric, *examples.values()) for metric in metrics):
                break
        if len(held) == _ROWS_IN_MEMORY and not isinstance(rows, list):
            spilled = spilled or tempfile.TemporaryFile()  # noqa: SIM115 - _read_back closes it
            pickle.dump(held, spilled)
            held = []
    again = rows if isinstance(rows, list) else chain(_read_back(spilled), held, stream)
    return list(examples.values()), again


def _read_back(file: IO[bytes] | None) -> Iterator[Row]:
    if file is not None:
        with file:
            end = file.tell()
            file.seek(0)
            while file.tell() < end:
                yield from pickle.load(file)
