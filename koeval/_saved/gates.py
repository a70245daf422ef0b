"""Gates: fixed limits on scores, and the test of a run against a saved result."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from typing import NamedTuple

import numpy as np

from koeval._explain.correction import estimates_of, labelled_rows, uncorrected
from koeval._record import (
    NOTES_SUFFIX,
    SIGNIFICANT,
    Cases,
    FailingRow,
    GateResult,
    Record,
    Score,
    failing,
)
from koeval._run.plan import Job
from koeval._run.settings import Settings
from koeval._run.uncertainty import Uncertainty
from koeval._saved.comparison import UNTESTED, comparable, merged
from koeval._saved.rescoring import SavedMeasurements, metric_of, rescored
from koeval._saved.storage import read_record, to_json
from koeval._stats import ppi
from koeval._stats.resampling import holm
from koeval._util.arrays import Bools, Floats, pd
from koeval._util.errors import InputError, first_few, shortened, unknown
from koeval._util.messages import _, join
from koeval.metrics._registry import request, with_mode

MOST_VALUES_LOST = 1 / 3
MOST_CASES_REMOVED = 1 / 2

_FEW_CASES = 1 / 10  # a check that seldom applies may lose a third of its values by chance
_SAVED, _RUN = _("the saved result"), _("this run")
_CASE_COLUMNS = ["references", "source", "previous_turn", "expect"]
_TABLES = {"rows", "statistics", "findings", "turns", "passages", "labels"}
_ROWS_NAMED = 5
_RESAMPLES_A_METRIC = 100  # with too few, no p-value could pass the correction


class Limit(NamedTuple):
    spec: str
    side: str  # "under" or "over": where a score fails
    value: float


@dataclass(frozen=True)
class Gates:
    limits: list[Limit]
    saved: Record | None
    systems: Sequence[str]  # empty for all

    @classmethod
    def of(
        cls,
        under: Sequence[str],
        over: Sequence[str],
        saved: PathLike[str] | None,
        systems: Sequence[str],
    ) -> Gates:
        """Checks the options and reads the saved result before the run, which may be long."""
        if systems and not (under or over or saved):
            raise InputError(_("--gate-system needs --fail-under, --fail-over or --fail-if-worse."))
        limits = [_limit(text, "under") for text in under] + [_limit(text, "over") for text in over]
        record = None if saved is None else read_record(saved)
        if record is not None and "rows" not in record.table_names:
            raise InputError(_("{path} holds no rows. Save a result with --save.", path=saved))
        return cls(limits, record, systems)

    def apply(self, run: Record, jobs: Sequence[Job], settings: Settings) -> None:
        """Fills in the run's `gates` and `cases`, and adds to its warnings."""
        for name in self.systems:
            if name not in run.systems:  # its gates would always pass
                raise unknown(_("system for --gate-system"), name, run.systems)
        results: list[GateResult] = []
        for system in dict.fromkeys(self.systems) or run.systems:
            scores = [score for score in run.scores if score.system == system]
            for limit in self.limits:
                results += _against_limit(limit, scores)
            if self.saved is not None:
                results += _against_saved(run, self.saved, system, jobs, settings)
        run.gates = results


def _limit(text: str, side: str) -> Limit:
    spec, number = text.rpartition("=")[::2]
    try:
        value = float(number)
    except ValueError:
        value = math.nan
    if not spec or not math.isfinite(value):
        raise InputError(
            _(
                "--fail-{side} takes SPEC=VALUE, as in rouge1=0.4, not {text}.",
                side=side,
                text=shortened(text),
            )
        )
    card = request(spec).metric.describe()
    low, high = card.range
    if not low <= value <= high:
        raise InputError(
            _(
                "--fail-{side} {text}: {spec} runs from {low:g} to {high:g}, not × 100.",
                side=side,
                text=text,
                spec=spec,
                low=low,
                high=high,
            )
        )
    if card.higher_is_better is (side == "over") and card.family != "custom":
        other = "under" if side == "over" else "over"
        raise InputError(
            _(
                "--fail-{side} would fail a better {spec}. Use --fail-{other}.",
                side=side,
                spec=spec,
                other=other,
            )
        )
    return Limit(spec, side, value)


def _against_limit(limit: Limit, scores: list[Score]) -> Iterator[GateResult]:
    """A limit holds in every mode. An undefined score fails it."""
    mode = request(limit.spec).metric.mode
    for score in scores:
        if score.key not in (limit.spec, with_mode(limit.spec, mode or score.mode)):
            continue
        said = {"key": score.key, "system": score.system}
        rows = score.n + score.missing
        failure = ""
        if limit.side == "under" and not score.value >= limit.value:
            failure = _(
                "{key} of {system} is {value:.6g}, under {limit:g}.",
                value=score.value,
                limit=limit.value,
                **said,
            )
        elif limit.side == "over" and not score.value <= limit.value:
            failure = _(
                "{key} of {system} is {value:.6g}, over {limit:g}.",
                value=score.value,
                limit=limit.value,
                **said,
            )
        elif score.missing > MOST_VALUES_LOST * rows:
            failure = _(
                "{key} of {system} has no value in {count:,} of {total:,} rows.",
                count=score.missing,
                total=rows,
                **said,
            )
        yield GateResult(
            gate=f"fail_{limit.side}",
            system=score.system,
            metric=score.key,
            failure=failure,
            n=score.n,
            value=score.value,
            limit=limit.value,
        )


def _against_saved(
    run: Record, saved: Record, system: str, jobs: Sequence[Job], settings: Settings
) -> list[GateResult]:
    """Tests a system against the saved one of its name, or against the only saved one."""
    if len(saved.systems) > 1 and system not in saved.systems:
        raise InputError(
            _(
                "The saved result has no system {system!r}, only {names}. "
                "Choose with --gate-system.",
                system=system,
                names=first_few(saved.systems),
            )
        )
    resamples = max(settings.resamples, _RESAMPLES_A_METRIC * len(run.by_key()))
    settings = replace(settings, resamples=resamples, intervals=False, executor=None)
    old = _only(saved, system if system in saved.systems else saved.systems[0])
    # A new leak must be found even if the saved run did not look for leaks.
    if new_checks := [j for j in jobs if j.metric.describe().strict and j.key not in old.by_key()]:
        old = rescored(old, new_checks, settings)[0]
    records, keys, warnings = comparable(
        {_SAVED: old, _RUN: _only(run, system)}, [], settings, jobs
    )
    records[_SAVED], cases = _paired(records[_SAVED], records[_RUN])
    record = merged(records, keys, warnings)
    results = _tested(record, cases, settings)
    run.warnings += [text for text in record.warnings if text not in run.warnings]
    run.cases.append(cases)
    return results


def _only(record: Record, system: str) -> Record:
    """One system, with the tables that a gate needs."""
    kept = (record.table("rows")["system"] == system).to_numpy()
    tables: dict[str, pd.DataFrame] = {}
    for name in _TABLES & {*record.table_names}:
        table = record.table(name)
        if name == "statistics":
            table = table.reindex(range(len(kept)))[kept]
        else:
            table = table[table["system"] == system]
        tables[name] = table.reset_index(drop=True)
    scores = [score for score in uncorrected(record).scores if score.system == system]
    return Record(scores, [], None, record.resampling, tables=tables, masked=record.masked)


def _paired(saved: Record, run: Record) -> tuple[Record, Cases]:
    """The saved result under the run's ids and groups, and how their cases differ.

    Ids may be row numbers, which one new case shifts. So a case is first looked for by its input.
    """
    tables = [record.table("rows") for record in (saved, run)]
    columns = [name for name in _CASE_COLUMNS if all(name in table for table in tables)]
    old, new = (
        dict(zip(table["id"], map(to_json, table[columns].to_numpy(object).tolist()), strict=True))
        for table in tables
    )
    ids = {id: id for id in old if old[id] == new.get(id)}  # the run's id of each saved case
    here, there = (_ids_by_input(inputs, ids) for inputs in (old, new))
    ids |= {here[text]: there[text] for text in here if text in there and columns}
    taken = set(ids.values())
    changed = [id for id in old if id not in ids and id in new and id not in taken]
    ids |= {id: id for id in changed}
    if not ids:
        raise InputError(_("This run lacks all the cases of the saved result."))
    taken.update(changed)
    added, removed = [id for id in new if id not in taken], [id for id in old if id not in ids]
    cases = Cases(run.systems[0], len(ids), added, removed, changed)
    ids |= {id: f"removed {id}" if id in new else id for id in removed}
    renamed: dict[str, pd.DataFrame] = {
        name: saved.table(name)
        for name in ("rows", "statistics", "findings", "labels")
        if name in saved.table_names
    }
    for name in renamed.keys() - {"statistics"}:
        renamed[name] = renamed[name].assign(id=renamed[name]["id"].map(ids).astype(object))
    groups = dict(zip(new, tables[1].get("group", ()), strict=False))
    renamed["rows"] = renamed["rows"].assign(group=renamed["rows"]["id"].map(groups))
    return replace(saved, makers={}, tables=renamed), cases


def _ids_by_input(inputs: Mapping[str, str], paired: Mapping[str, str]) -> dict[str, str]:
    """Maps inputs to ids, for the unpaired cases whose input is unique."""
    rest = {id: text for id, text in inputs.items() if id not in paired}
    counts = Counter(rest.values())
    return {text: id for id, text in rest.items() if counts[text] == 1}


def _tested(record: Record, cases: Cases, settings: Settings) -> list[GateResult]:
    """Holm's correction across the metrics keeps a task of twenty from failing by chance."""
    scores = [pair[1] for pair in record.by_key().values()]
    results = list(_differences(record, settings))
    directed = np.array([score.higher_is_better is not None for score in scores])
    p_values = holm(np.where(directed, [result.p_value for result in results], np.nan))
    rows = record.table("rows")
    new, old = (rows[rows["system"] == name].set_index("id") for name in (_RUN, _SAVED))
    for place, score in enumerate(scores):
        result = replace(results[place], system=cases.system, p_value=float(p_values[place]))
        if score.higher_is_better is not None:
            strict = _is_strict(score, settings)
            pair = _Values(score, old, new)
            failing_rows = pair.newly_failing(
                _with_new_findings(record, score.key) if strict else None
            )
            result = replace(result, newly_failing=failing_rows)
            result = replace(result, failure=_failure(result, pair, strict))
        results[place] = result
    total = cases.shared + len(cases.removed)
    if len(cases.removed) > MOST_CASES_REMOVED * total:
        failure = _(
            "{system} lacks {count:,} of the {total:,} saved cases.",
            system=cases.system,
            count=len(cases.removed),
            total=total,
        )
        results.append(
            GateResult(
                gate="fail_if_worse",
                system=cases.system,
                metric="",
                failure=failure,
                n=cases.shared,
            )
        )
    if np.isnan(p_values).all() and all(result.passed for result in results):
        raise InputError(
            _("--fail-if-worse can test no metric that this run and the saved one share.")
        )
    return results


def _is_strict(score: Score, settings: Settings) -> bool:
    with suppress(InputError):  # a user's own metric may not be registered here
        return metric_of(score, settings).describe().strict
    return False


def _differences(record: Record, settings: Settings) -> Iterator[GateResult]:
    """For each metric, on the shared cases that have a value in both runs."""
    measurements = SavedMeasurements(record, settings)
    counts = Counter(row.id for row in measurements.rows)
    shared = np.array([counts[row.id] == 2 for row in measurements.rows])
    # Only checks count the rows that a strict check now passes: a fixed leak may lower BLEU.
    rows, fixed = record.table("rows"), set()
    for key, (_old, new) in record.by_key().items():
        if _is_strict(new, settings):
            failed = (
                set(rows["id"][(rows["system"] == s) & (rows[key] == 1)]) for s in (_SAVED, _RUN)
            )
            fixed |= set.difference(*failed)
    not_fixed = shared & np.array([row.id not in fixed for row in measurements.rows])
    for key, (old, new) in record.by_key().items():
        tested = shared if new.family == "check" else not_fixed
        n, value, baseline, p_value = new.n, new.value, old.value, math.nan
        if (measured := measurements.of(key)) is None:
            record.warnings.append(f"{key}: " + UNTESTED)
        else:
            systems = {name: own[tested[own]] for name, own in measured.systems.items()}
            measured, job = replace(measured, systems=systems), measured.jobs[0]
            pair = measured.paired_rows(job, _RUN, _SAVED)
            if n := len(pair[0]):
                value, baseline = (float(measured.score(job, rows).value) for rows in pair)
                if job.metric.describe().has_interval:
                    p_value = Uncertainty(measured, settings).p_value(job, *pair)
        if estimates := _from_labels(record, key, shared):
            value, baseline = (each.value for each in estimates)
            p_value = ppi.difference(*estimates).p_value
        yield GateResult(
            gate="fail_if_worse",
            system=_RUN,
            metric=key,
            n=n,
            value=value,
            baseline=baseline,
            delta=value - baseline,
            p_value=p_value,
        )


def _from_labels(record: Record, key: str, shared: Bools) -> list[ppi.Estimate]:
    """The corrected values of the run and the saved result, if both have enough labels."""
    if "labels" not in record.table_names or key not in set(record.table("labels")["metric"]):
        return []
    found = estimates_of(labelled_rows(record.table("rows")[shared], record.table("labels"), key))
    if all(name in found and found[name].has_enough_labels for name in (_RUN, _SAVED)):
        return [found[_RUN], found[_SAVED]]
    text = _("{key}: --fail-if-worse tests uncorrected scores, as one side lacks labels.", key=key)
    record.warnings.append(text)
    return []


def _with_new_findings(record: Record, key: str) -> set[str]:
    """The ids whose rows have a finding that the saved row did not have."""
    if "findings" not in record.table_names:
        return set()
    findings = record.table("findings")
    findings = findings[findings["metric"] == key]
    new, old = (
        set(
            findings[findings["system"] == name][["id", "kind", "reference"]].itertuples(
                index=False
            )
        )
        for name in (_RUN, _SAVED)
    )
    return {finding[0] for finding in new - old}


class _Values:
    """One metric's values in the run's rows, beside the saved values of the same cases."""

    def __init__(self, score: Score, saved: pd.DataFrame, run: pd.DataFrame) -> None:
        self.score = score
        self.ids = list(run.index)
        self.shared = run.index.isin(saved.index)
        self.old: Floats = saved.reindex(run.index, columns=[score.key]).to_numpy(float)[:, 0]
        self.new: Floats = run.reindex(columns=[score.key]).to_numpy(float)[:, 0]
        self.notes = (
            run.reindex(columns=[score.key + NOTES_SUFFIX], fill_value="").iloc[:, 0].tolist()
        )

    def newly_failing(self, with_new_findings: set[str] | None) -> list[FailingRow]:
        """For a strict metric, also added cases that fail, and rows that fail in a new way."""
        before, now = failing(self.score, np.array([self.old, self.new]))
        if with_new_findings is None:
            now &= self.shared & ~before
        else:
            now &= ~before | np.array([id in with_new_findings for id in self.ids])
        return [FailingRow(self.ids[n], self.notes[n]) for n in np.flatnonzero(now)]

    def worst(self) -> str:
        losses = (self.old - self.new) * (1 if self.score.higher_is_better else -1)
        places = [n for n in np.argsort(-losses, kind="stable")[:_ROWS_NAMED] if losses[n] > 0]
        named = [
            _("{id!r} ({old:.3g} to {new:.3g})", id=self.ids[n], old=self.old[n], new=self.new[n])
            for n in places
        ]
        return " " + _("Worst rows: {rows}.", rows=join(", ", named)) if named else ""


def _failure(result: GateResult, values: _Values, strict: bool) -> str:
    """Why the metric fails the gate. It is empty if the metric passes."""
    said = {"key": result.metric, "system": result.system}
    had, has = (int((~np.isnan(each[values.shared])).sum()) for each in (values.old, values.new))
    if had - has > max(MOST_VALUES_LOST * had, _FEW_CASES * values.shared.sum()):
        return _(
            "{key} of {system} has a value in {new:,} rows, and had one in {old:,}.",
            new=has,
            old=had,
            **said,
        )
    if math.isnan(result.value) and not math.isnan(result.baseline):
        return _("{key} of {system} is undefined, but was not before.", **said)
    if strict and result.newly_failing:
        ids = first_few([row.id for row in result.newly_failing])
        return _("{key} of {system} newly fails in {ids}.", ids=ids, **said)
    if result.p_value < SIGNIFICANT and (result.delta < 0) == values.score.higher_is_better:
        worse = _(
            "{key} of {system} is {value:.4g}, worse than the saved {baseline:.4g} (p {p:.2g}).",
            value=result.value,
            baseline=result.baseline,
            p=result.p_value,
            **said,
        )
        return worse + values.worst()
    return ""
