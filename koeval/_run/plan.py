"""From what was asked for to jobs: each a metric in one mode."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from koeval._arrays import Ints
from koeval._corpus import Row
from koeval._errors import InputError, unknown
from koeval._run import tasks
from koeval._run.settings import Settings
from koeval._text.analyzer import AnalysisCache
from koeval._text.tokenizer import CAP_OPTIONS, TextView, Tokenizer
from koeval._version import __version__
from koeval.metrics._base import Metric
from koeval.metrics._options import as_written, options_of
from koeval.metrics._spec import Request, request, with_mode


@dataclass(frozen=True)
class Job:
    spec: str  # as written
    key: str  # the spec, with the mode added if a run has several
    metric: Metric
    tokenizer: Tokenizer

    @property
    def mode(self) -> str:
        """The mode, or the units of a metric that has none."""
        card = self.metric.describe()
        return self.tokenizer.mode if card.mode else card.unit

    def signature(self, reference_counts: Ints) -> str:
        card = self.metric.describe()
        fields: dict[str, object] = {"mode": self.mode}
        view = TextView(self.tokenizer, AnalysisCache())
        if card.mode or card.analysed:
            fields |= view.identity(analysed=card.analysed)
        if not card.mode and not view.cleans:
            fields["cleaned"] = False
        fields |= options_of(self.metric)
        fields.update(self.metric.identity())
        if any("references" in need for need in card.needs):
            extremes = sorted({reference_counts.min(), reference_counts.max()})
            fields["nrefs"] = "-".join(map(str, extremes))
        fields["koeval"] = __version__
        listed = [f"{name}:{as_written(value)}" for name, value in fields.items()]
        return "|".join([card.name.removesuffix("N") if card.numbered else card.name, *listed])


def unmet_need(metric: Metric, row: Row) -> str | None:
    has = {"references": bool(row.references), "sources": row.source is not None}
    for need in metric.describe().needs:
        if not any(has.get(kind, True) for kind in need.split(" or ")):
            return need
    return None


def wants_labels(settings: Settings) -> bool:
    """Whether every metric asked for is one of labels, for which numbers will do."""
    wanted = [*_listed("task", settings.task, tasks.TASKS), *(settings.metrics or ())]
    return bool(wanted) and all(request(each).metric.card.family == "label" for each in wanted)


def plan(settings: Settings, first: Row, warnings: list[str]) -> list[Job]:
    """The jobs for a corpus that begins with the row `first`."""
    modes = settings.modes
    tokenizers = _Tokenizers(settings.tokenizer)
    for mode in modes or ["capped"]:
        tokenizers.get(mode, {})
    jobs: dict[str, Job] = {}
    named = list(map(request, [*(settings.metrics or ()), *settings.also]))
    for wanted in [*_chosen_by_name(settings, first, warnings), *named]:
        if need := unmet_need(wanted.metric, first):
            raise InputError(f"{wanted.spec} needs {need}, which the input does not have.")
        for job in _jobs(wanted, modes, tokenizers):
            jobs.setdefault(job.key, job)
    if not jobs:
        raise InputError("No metric is named.")
    ignoring = [wanted.spec for wanted in named if not wanted.metric.describe().mode]
    if ignoring and set(modes) - {"pretokenized"}:
        warnings.append(
            f"{', '.join(ignoring)}: not defined on tokens, so the mode does not apply."
        )
    if settings.tokenizer.keys() & CAP_OPTIONS and all(j.mode != "capped" for j in jobs.values()):
        warnings.append("The caps change nothing here: no metric runs in capped mode.")
    return list(jobs.values())


def _chosen_by_name(settings: Settings, first: Row, warnings: list[str]) -> list[Request]:
    specs = _listed("profile", settings.profile, tasks.PROFILES)
    if settings.task is None and settings.profile is None and settings.metrics is None:
        specs = tasks.USUAL if first.references else tasks.USUAL_WITHOUT_REFERENCES
    usable = []
    left_out: dict[str, list[str]] = {}
    for wanted in map(request, _listed("task", settings.task, tasks.TASKS)):
        if need := unmet_need(wanted.metric, first):
            left_out.setdefault(need, []).append(wanted.spec)
        else:
            usable.append(wanted)
    if left_out and not usable:
        raise InputError(f"The {settings.task} task needs references, and there are none.")
    for need, names in left_out.items():
        warnings.append(f"With no {need}, the task leaves out {', '.join(names)}.")
    return usable + list(map(request, specs))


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
    """Such a metric sees cleaned text and its morphemes; or, if pretokenized, the text as it is."""
    card, mode = wanted.metric.describe(), wanted.metric.mode
    can_be_raw = not card.analysed and card.family != "check"
    if mode is not None and not (mode == "pretokenized" and can_be_raw):
        raise InputError(
            f"{wanted.spec}: {card.name} works on its own units ({card.unit}), "
            f"so the mode {mode!r} cannot apply."
        )
    is_raw = can_be_raw and (mode is not None or modes == ["pretokenized"])
    return "pretokenized" if is_raw else "morpheme"
