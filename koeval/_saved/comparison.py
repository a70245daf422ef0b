"""Compares results that were scored before."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from koeval._corpus import Corpus
from koeval._errors import InputError, unknown
from koeval._pandas import pd
from koeval._record import NOTES_SUFFIX, Record, Score, signature_fields
from koeval._run.engine import paired
from koeval._run.scores import compared
from koeval._run.settings import Settings
from koeval._run.uncertainty import Uncertainty
from koeval._run.warnings import about_pairs
from koeval._saved.rescoring import Recall
from koeval.metrics._base import Metric
from koeval.metrics._registry import spec_of


def compare_records(
    records: Mapping[str, Record], settings: Settings, baseline: str | None
) -> Record:
    """Each score stays as it was saved, and gains its difference and test."""
    chosen = settings.tokenizer.keys() - {"user_dictionary", "unwrap"}
    chosen |= {name for name in ("task", "profile", "modes", "nli") if getattr(settings, name)}
    if chosen or not settings.tokenizer.get("unwrap", True):
        option = min(chosen, default="unwrap").removesuffix("s")
        raise InputError(f"Results are compared as they were scored, so {option} cannot apply.")
    wanted = [spec_of(m) if isinstance(m, Metric) else m for m in settings.metrics or ()]
    record = merged(records, [*wanted, *settings.also] if wanted else [])
    for spec in settings.also:  # a limit on a metric that is not there would always pass
        merged(records, [spec])
    recall = Recall(record, settings)
    _, baseline = paired(Corpus(recall.rows, record.warnings), baseline)
    scores: list[Score] = []
    for key, saved in record.by_key().items():
        saved.sort(key=lambda score: score.system != baseline)
        if (measured := recall.measured(key)) is None:
            scores += [replace(score, delta=score.value - saved[0].value) for score in saved]
            record.warnings.append(
                f"{key}: Not tested, as the results lack the counts behind it or its class is "
                "not at hand. Compare the predictions, or pass a metric of your own in metrics."
            )
            continue
        uncertainty = Uncertainty(measured, settings)
        scores += compared(saved, measured, measured.jobs[0], uncertainty, settings.intervals)
        record.warnings += [f"{key}: {text}" for _, text in about_pairs(measured, baseline)]
    resampling = {"resamples": settings.resamples, "seed": settings.seed}
    return replace(record, scores=scores, baseline=baseline, resampling=resampling)


def merged(records: Mapping[str, Record], wanted: Sequence[str]) -> Record:
    """With the `wanted` metrics, or else all that they share. Their signatures must be equal."""
    for name, record in records.items():
        if "rows" not in record.table_names:
            raise InputError(f"{name} holds scores but no rows to pair. Save a result with --save.")
    systems = _system_names(records)
    shared = _shared_keys(records, wanted)
    first = next(iter(records.values())).by_key()
    scores = [
        replace(
            _alone(score), system=systems[name][score.system], key=key, metric=first[key][0].metric
        )
        for key, theirs in shared.items()
        for name, record in records.items()
        for score in record.by_key()[theirs[name]]
    ]
    _require_equal_signatures(scores)
    warnings = [f"{name}: {text}" for name, record in records.items() for text in record.warnings]
    keys = {name: {theirs[name]: key for key, theirs in shared.items()} for name in records}
    for name, record in records.items():
        if not wanted and (extra := [key for key in record.by_key() if key not in keys[name]]):
            warnings.append(f"{name}: {', '.join(extra)}: left out, as not every result has it.")

    def table(kind: str) -> pd.DataFrame:
        parts = [_renamed(each, kind, systems[name], keys[name]) for name, each in records.items()]
        return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)

    kinds = [each.table_names for each in records.values()]
    makers = {kind: partial(table, kind) for kind in kinds[0] if all(kind in k for k in kinds)}
    layout = "; ".join(f"{name}: {each.layout}" for name, each in records.items() if each.layout)
    return Record(scores, warnings, None, {}, makers, layout=layout)


def _alone(score: Score) -> Score:
    """Without what an earlier comparison added."""
    untested = replace(score, delta_low=math.nan, delta_high=math.nan, p_value=math.nan)
    return replace(untested, p_best=math.nan, wins=None, ties=None, losses=None)


def _system_names(records: Mapping[str, Record]) -> dict[str, dict[str, str]]:
    """A result's name stands for its only system. Several keep theirs, after the result's."""
    found = {}
    for name, record in records.items():
        prefix, own = f"{name}/" if len(records) > 1 else "", record.systems
        found[name] = {system: prefix + system if len(own) > 1 else name for system in own}
    names = [new for each in found.values() for new in each.values()]
    if len(set(names)) < len(names):
        raise InputError("Two systems of these results would have one name. Rename a result.")
    return found


def _shared_keys(records: Mapping[str, Record], wanted: Sequence[str]) -> dict[str, dict[str, str]]:
    """For keys of the first result, each result's key: the same, or one with the same signature."""
    firsts = {
        name: {key: of_key[0] for key, of_key in each.by_key().items()}
        for name, each in records.items()
    }
    ours = next(iter(firsts.values()))
    for spec in wanted:
        if not any(spec in (key, score.metric) for key, score in ours.items()):
            raise unknown("metric in these results", spec, ours)
    shared: dict[str, dict[str, str]] = {}
    for key, score in ours.items():
        if wanted and key not in wanted and score.metric not in wanted:
            continue
        theirs = {name: _counterpart(score, scores) for name, scores in firsts.items()}
        taken = any(theirs[name] == each[name] for each in shared.values() for name in theirs)
        if taken:  # the same metric under a second name
            continue
        if not (lacking := [name for name, found in theirs.items() if not found]):
            shared[key] = theirs
        elif wanted:
            raise InputError(f"{lacking[0]} has no {key}.")
    if not shared:
        if all(len(each) == 1 for each in firsts.values()):  # then say what sets them apart
            only = [(name, score) for name, each in firsts.items() for score in each.values()]
            _require_equal_signatures([replace(s, system=name, key=key) for name, s in only])
        listed = "; ".join(f"{name} has {', '.join(each)}" for name, each in firsts.items())
        raise InputError(f"The results share no metric with equal signatures: {listed}.")
    return shared


def _counterpart(score: Score, scores: Mapping[str, Score]) -> str:
    same = [key for key, other in scores.items() if other.signature == score.signature]
    return score.key if score.key in (same or scores) else next(iter(same), "")


def _require_equal_signatures(scores: Sequence[Score]) -> None:
    first: dict[str, Score] = {}
    for score in scores:
        base = first.setdefault(score.key, score)
        here, there = signature_fields(base.signature), signature_fields(score.signature)
        if differences := [
            f"{name} ({here.get(name, 'absent')} and {there.get(name, 'absent')})"
            for name in {**here, **there}
            if here.get(name) != there.get(name) and name != "koeval"
        ]:
            raise InputError(
                f"The signatures of {score.key} in {base.system} and {score.system} differ in "
                f"{', '.join(differences)}. Score both in one way, or compare their predictions."
            )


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
        ends = ("", NOTES_SUFFIX)
        dropped = [key + end for key in record.by_key() if key not in keys for end in ends]
        names = {old + end: new + end for old, new in keys.items() for end in ends}
        taken = {new: f"input.{new}" for new in names.values()}
        table = table.drop(columns=dropped, errors="ignore").rename(columns=taken | names)
    elif "metric" in table:
        table = table[table["metric"].isin(list(keys))]
        table = table.assign(metric=table["metric"].map(keys).astype(object))
    if "system" in table:
        table = table.assign(system=table["system"].map(systems).astype(object))
    return table
