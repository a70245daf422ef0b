"""Compares saved results metric by metric, after scoring outdated ones again."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from koeval._corpus import Corpus
from koeval._masking import masked
from koeval._record import METRIC_SUFFIXES, Record, Score, signature_fields
from koeval._run.engine import paired
from koeval._run.plan import Job
from koeval._run.scores import compared
from koeval._run.settings import Settings
from koeval._run.uncertainty import Uncertainty
from koeval._run.warnings import about_pairs, grouped
from koeval._saved.rescoring import SavedMeasurements, job_of, joined, rescored
from koeval._text import REVISION as TEXT_REVISION
from koeval._text.tokenizer import CAP_OPTIONS
from koeval._util.arrays import pd
from koeval._util.errors import InputError, unknown
from koeval._util.messages import _, join
from koeval.metrics._base import Need
from koeval.metrics._options import file_options, options_of
from koeval.metrics._registry import is_built_in, request

UNTESTED = _(
    "Not tested, as the results lack the counts behind it or its class is not at hand. "
    "Compare the predictions, or pass a metric of your own in metrics."
)

_REVISIONS = ("rev", "text_rev", "koeval")
_CHOICES = ("metric", "class", "mode", "cleaned", *CAP_OPTIONS)
_OPTIONAL_TABLES = ("turns", "passages", "labels")  # a result without them has no such rows

Keys = dict[str, dict[str, str]]  # for each shared metric, its key in each result


def compare_records(
    records: Mapping[str, Record], settings: Settings, baseline: str | None
) -> Record:
    """Each score gains its difference from the baseline, and a test."""
    chosen = settings.tokenizer.keys() - {"user_dictionary", "unwrap"}
    chosen |= {
        name
        for name in ("task", "profile", "modes", "nli", "judge", "expect")
        if getattr(settings, name)
    }
    if chosen or not settings.tokenizer.get("unwrap", True):
        option = min(chosen, default="unwrap").removesuffix("s")
        raise InputError(
            _("Results are compared as they were scored, so {option} cannot apply.", option=option)
        )
    wanted = [m if isinstance(m, str) else request(m).spec for m in settings.metrics or ()]
    for name, each in records.items():
        if "rows" not in each.table_names:
            raise InputError(
                _("{name} holds scores but no rows to pair. Save a result with --save.", name=name)
            )
    if settings.also:  # a limit on a metric that is not there would always pass
        _shared_keys(records, settings.also)
    record = merged(*comparable(records, [*wanted, *settings.also] if wanted else [], settings))
    for spec in settings.also:
        _shared_keys({"": record}, [spec])
    measurements = SavedMeasurements(record, settings)
    baseline = paired(Corpus(measurements.rows, record.warnings), baseline)[1]
    scores: list[Score] = []
    for key, saved in record.by_key().items():
        saved.sort(key=lambda score: score.system != baseline)
        if (measured := measurements.of(key)) is None:
            scores += [replace(score, delta=score.value - saved[0].value) for score in saved]
            record.warnings.append(f"{key}: " + UNTESTED)
            continue
        uncertainty = Uncertainty(measured, settings)
        scores += compared(saved, measured, measured.jobs[0], uncertainty, settings.intervals)
        record.warnings += grouped(about_pairs(measured, baseline))
    resampling = {"resamples": settings.resamples, "seed": settings.seed}
    return replace(record, scores=scores, baseline=baseline, resampling=resampling)


def comparable(
    records: Mapping[str, Record],
    wanted: Sequence[str],
    settings: Settings,
    jobs: Sequence[Job] = (),
) -> tuple[dict[str, Record], Keys, list[str]]:
    """The results with each shared metric scored in one way, those metrics, and warnings.

    The newest result decides how a metric is scored. `jobs` are those that made the last result,
    if it is from this run.
    """
    records, shared = dict(records), _shared_keys(records, wanted)
    warnings: list[str] = []
    for name, record in records.items() if not wanted else ():
        used = [theirs[name] for theirs in shared.values()]
        if extra := ", ".join(key for key in record.by_key() if key not in used):
            warnings.append(name + f": {extra}: " + _("left out, as not every result has it."))

    def first_scores(key: str) -> dict[str, Score]:
        return {name: records[name].by_key()[own][0] for name, own in shared[key].items()}

    reasons: dict[str, str] = {}
    work: dict[str, dict[str, Job]] = {name: {} for name in records}
    for key in shared:
        scores = first_scores(key)
        newest = max(reversed(scores.values()), key=_version)
        job, why_none = next((each for each in jobs if each.key == newest.key), None), ""
        try:
            job = job or job_of(newest, settings)
        except InputError as error:
            why_none = str(error)
        _require_same_choices(key, scores, job)
        if not (names := _to_score_again(scores, newest, job, records, settings)):
            continue
        if job is None:
            reasons[key] = why_none
        elif any(_may_cost_money(score, job) for score in scores.values()):
            reasons[key] = _("It could cost money.")
        elif any(records[name].masked for name in names):
            reasons[key] = _("The saved texts are masked.")
        else:
            for name in names:
                work[name][key] = replace(job, key=scores[name].key, spec=scores[name].metric)
    for name, own in work.items():
        if own:
            records[name], failed = rescored(records[name], list(own.values()), settings)
            reasons |= {key: failed[job.key] for key, job in own.items() if job.key in failed}
    for key in shared:
        if key not in reasons and (differences := _differences(*first_scores(key).values())):
            reasons[key] = _(
                "The signatures still differ in {names}.", names=", ".join(differences)
            )
    for name, own in work.items():
        if keys := ", ".join(key for key in own if key not in reasons):
            text = _("Scored again from the saved texts, as their revision or model differs.")
            warnings.append(name + f": {keys}: " + text)
    left_out = grouped(
        (
            key,
            _(
                "Left out. It was scored in two ways, and cannot be scored again. {reason}",
                reason=why,
            ),
        )
        for key, why in reasons.items()
    )
    if len(reasons) == len(shared):
        raise InputError(join(" ", left_out))
    kept = {key: theirs for key, theirs in shared.items() if key not in reasons}
    if any(record.masked for record in records.values()):  # so that their rows can be paired
        records = {name: masked(record) for name, record in records.items()}
    return records, kept, warnings + left_out


def _version(score: Score) -> tuple[int, int, str]:
    signed = signature_fields(score.signature)
    rev, text_rev = (signed.get(name, "") for name in ("rev", "text_rev"))
    numbers = (int(each) if each.isdecimal() else 0 for each in (rev, text_rev))
    return next(numbers), next(numbers), signed.get("koeval", "")


def _differences(*scores: Score) -> list[str]:
    """The fields in which the signatures differ.

    `nrefs` describes the rows, which are checked when they are paired. The release matters only
    in signatures from before revisions.
    """
    signed = [signature_fields(score.signature) for score in scores]
    ignored = ("nrefs", "koeval") if all("rev" in each for each in signed) else ("nrefs",)
    names = dict.fromkeys(name for each in signed for name in each if name not in ignored)
    return [name for name in names if len({each.get(name) for each in signed}) > 1]


def _require_same_choices(key: str, scores: Mapping[str, Score], job: Job | None) -> None:
    """Refuses scores of one revision that differ in a mode or an option."""
    (first, ours), *others = scores.items()
    for name, theirs in others:
        differences = _differences(ours, theirs)
        if set(differences) & set(_REVISIONS):
            continue
        here, there = signature_fields(ours.signature), signature_fields(theirs.signature)
        if job is not None:
            # An option that names a file or a model is signed by its contents, which may change.
            options = options_of(job.metric).keys() - file_options(type(job.metric))
            differences = [each for each in differences if each in (*_CHOICES, *options)]
        if differences:
            pairs = (
                _(
                    "{name} ({one} and {other})",
                    name=each,
                    one=here.get(each, "-"),
                    other=there.get(each, "-"),
                )
                for each in differences
            )
            message = _(
                "The signatures of {key} in {one} and {other} differ in {differences}. "
                "Score both in one way, or compare their predictions.",
                key=key,
                one=first,
                other=name,
                differences=join(", ", pairs),
            )
            raise InputError(message)


def _to_score_again(
    scores: Mapping[str, Score],
    newest: Score,
    job: Job | None,
    records: Mapping[str, Record],
    settings: Settings,
) -> list[str]:
    """The names of the results in which this metric must be scored again."""
    differing = [name for name, score in scores.items() if _differences(score, newest)]
    if job is None or _version(newest)[:2] == (job.metric.describe().revision, TEXT_REVISION):
        return differing
    # None is up to date. If they agree and can be tested, their saved scores stand.
    testable = (SavedMeasurements(records[name], settings).of(s.key) for name, s in scores.items())
    if differing or (
        Need.MODEL not in job.metric.describe().needs
        and is_built_in(type(job.metric))
        and not all(testable)
    ):
        return list(scores)
    return []


def _may_cost_money(score: Score, job: Job) -> bool:
    signed = signature_fields(score.signature)
    is_judged = signed["metric"] == "judge" or signed.get("judge", "none") != "none"
    has_own_model = Need.MODEL in job.metric.describe().needs and not is_built_in(type(job.metric))
    return is_judged or has_own_model


def _shared_keys(records: Mapping[str, Record], wanted: Sequence[str]) -> Keys:
    """The metrics that all results have, matched by key or by signature."""
    first_scores = {
        name: {key: of_key[0] for key, of_key in each.by_key().items()}
        for name, each in records.items()
    }
    ours = next(iter(first_scores.values()))
    for spec in wanted:
        if not any(spec in (key, score.metric) for key, score in ours.items()):
            raise unknown(_("metric in these results"), spec, ours)
    shared: Keys = {}
    for key, score in ours.items():
        if wanted and key not in wanted and score.metric not in wanted:
            continue
        theirs = {name: _counterpart(score, scores) for name, scores in first_scores.items()}
        if any(theirs[name] == each[name] for each in shared.values() for name in theirs):
            continue  # the same metric under a second name
        if not (lacking := [name for name, found in theirs.items() if not found]):
            shared[key] = theirs
        elif wanted:
            raise InputError(_("{name} has no {key}.", name=lacking[0], key=key))
    if not shared:
        if all(len(each) == 1 for each in first_scores.values()):  # then say what sets them apart
            only = {name: score for name, each in first_scores.items() for score in each.values()}
            _require_same_choices(key, only, None)
        listed = join("; ", (name + f" ({', '.join(each)})" for name, each in first_scores.items()))
        raise InputError(_("The results share no metric: {metrics}.", metrics=listed))
    return shared


def _counterpart(score: Score, scores: Mapping[str, Score]) -> str:
    same = [key for key, other in scores.items() if not _differences(score, other)]
    return score.key if score.key in (same or scores) else next(iter(same), "")


def merged(records: Mapping[str, Record], shared: Keys, warnings: list[str]) -> Record:
    """One record with the systems of all the results, and their shared metrics."""
    systems = _system_names(records)
    first = next(iter(records.values())).by_key()
    scores = [
        replace(
            _without_tests(score),
            system=systems[name][score.system],
            key=key,
            metric=first[key][0].metric,
        )
        for key, theirs in shared.items()
        for name, record in records.items()
        for score in record.by_key()[theirs[name]]
    ]
    saved = [name + ": " + text for name, record in records.items() for text in record.warnings]

    def table(kind: str) -> pd.DataFrame:
        parts = [
            _renamed(record, kind, systems[name], {own[name]: key for key, own in shared.items()})
            for name, record in records.items()
            if kind in record.table_names
        ]
        return joined(parts)

    held = [each.table_names for each in records.values()]
    makers = {
        kind: partial(table, kind)
        for kinds in held
        for kind in kinds
        if kind in _OPTIONAL_TABLES or all(kind in each for each in held)
    }
    layouts = (name + ": " + each.layout for name, each in records.items() if each.layout)
    is_masked = any(each.masked for each in records.values())
    return Record(
        scores, saved + warnings, None, {}, makers, layout=join("; ", layouts), masked=is_masked
    )


def _without_tests(score: Score) -> Score:
    """The score without the tests of an earlier comparison."""
    untested = replace(score, delta_low=math.nan, delta_high=math.nan, p_value=math.nan)
    return replace(untested, p_best=math.nan, wins=None, ties=None, losses=None)


def _system_names(records: Mapping[str, Record]) -> dict[str, dict[str, str]]:
    """A result's only system takes the result's name. Several are named "result/system"."""
    found = {}
    for name, record in records.items():
        prefix, own = f"{name}/" if len(records) > 1 else "", record.systems
        found[name] = {system: prefix + system if len(own) > 1 else name for system in own}
    names = [new for each in found.values() for new in each.values()]
    if len(set(names)) < len(names):
        raise InputError(_("Two systems of these results would have one name. Rename a result."))
    return found


def _renamed(
    record: Record, kind: str, systems: Mapping[str, str], keys: Mapping[str, str]
) -> pd.DataFrame:
    """A table under the new names, without the metrics that are not in `keys`."""
    table = record.table(kind)
    if kind == "statistics":
        split = {name: str(name).rpartition("#") for name in table}
        names = {name: f"{keys[key]}#{n}" for name, (key, _, n) in split.items() if key in keys}
        return table[list(names)].rename(columns=names).reindex(record.table("rows").index)
    if kind == "rows":
        dropped = [
            key + end for key in record.by_key() if key not in keys for end in METRIC_SUFFIXES
        ]
        names = {old + end: new + end for old, new in keys.items() for end in METRIC_SUFFIXES}
        taken = {new: f"input.{new}" for new in names.values()}
        table = table.drop(columns=dropped, errors="ignore").rename(columns=taken | names)
    elif "metric" in table:
        table = table[table["metric"].isin(list(keys))]
        table = table.assign(metric=table["metric"].map(keys).astype(object))
    if "system" in table:
        table = table.assign(system=table["system"].map(systems).astype(object))
    return table
