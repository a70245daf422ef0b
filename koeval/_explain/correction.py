"""Corrects a result's scores by the user's labels, and measures how well each metric agrees.

It reads only the result's rows, so it works on a saved result too. It adds two tables: `labels`,
with a line for each label, and `corrected`, with a line for each labelled metric and system.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from koeval._record import CONFIDENCE_SUFFIX, SIGNIFICANT, Record, Score, as_frame
from koeval._stats import ppi, rates
from koeval._stats.correlation import fisher_interval
from koeval._stats.resampling import Units, holm, ranks_of
from koeval._util.arrays import Floats, pd
from koeval._util.errors import first_few
from koeval._util.messages import _

_NOT_RANDOM = 0.001  # a draw with a smaller p-value gets a warning
_DIFFERENCE = ("delta", "delta_low", "delta_high", "p_value")


class Figure(NamedTuple):
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan


class Agreement(NamedTuple):
    """Precision and recall are of the rows labelled 1, and only for a yes-or-no metric."""

    precision: Figure
    recall: Figure
    correlation: Figure


def corrected(record: Record, labels: pd.DataFrame) -> Record:
    """`labels` has the columns system, id, metric and label.

    A metric's scores are replaced only if every system has enough labels, since corrected and
    uncorrected scores cannot be ranked together.
    """
    rows, warnings = record.table("rows"), list(record.warnings)
    scores: list[Score] = []
    lines: list[dict[str, Any]] = []
    kept: list[pd.DataFrame] = []
    for key, own in record.by_key().items():
        table = labelled_rows(rows, labels, key) if key in set(labels["metric"]) else None
        if table is None or not (estimates := estimates_of(table)):
            scores += own
            continue
        kept.append(given := table.dropna(subset="label").drop(columns="confidence"))
        fixed = _corrected_scores(own, estimates, record.baseline)
        doubts = dict(_doubts(key, table))
        warnings += doubts.values()
        for line in _lines(fixed, own, estimates, given, record.baseline):
            lines.append(line | {"looks_random": line["system"] not in doubts})
        if short := [s.system for s in own if not _has_enough(estimates.get(s.system))]:
            warnings.append(_too_few(key, short, is_alone=len(own) == 1))
            scores += own
        else:
            scores += [replace(score, remark=_miss_rate(given) or score.remark) for score in fixed]
    if not kept:
        return record
    columns = {name: [line[name] for line in lines] for name in lines[0]}
    tables = {"labels": pd.concat(kept, ignore_index=True), "corrected": as_frame(columns)}
    return replace(record, scores=scores, warnings=warnings, tables=record.tables | tables)


def uncorrected(record: Record) -> Record:
    """With each metric's own values again. The labels are kept."""
    if "corrected" not in record.table_names:
        return record
    lines = {(x["metric"], x["system"]): x for x in record.table("corrected").to_dict("records")}
    scores = []
    for score in record.scores:
        if score.labelled:
            low, high = (lines[score.key, score.system][f"measured_{e}"] for e in ("low", "high"))
            score = replace(score, value=score.measured, low=low, high=high)
        scores.append(replace(score, labelled=0, measured=math.nan))
    makers = {n: partial(record.table, n) for n in record.table_names if n != "corrected"}
    return replace(record, scores=scores, makers=makers, tables={})


def labelled_rows(rows: pd.DataFrame, labels: pd.DataFrame, key: str) -> pd.DataFrame:
    """The rows that have a value of the metric, each with its label or NaN."""
    given = labels[labels["metric"] == key]
    by_row = dict(zip(zip(given["system"], given["id"], strict=True), given["label"], strict=True))
    systems, ids = rows["system"].tolist(), rows["id"].tolist()
    groups = rows["group"].tolist() if "group" in rows else ids
    table = as_frame(
        {
            "system": systems,
            "id": ids,
            "group": [g if isinstance(g, str) else id for g, id in zip(groups, ids, strict=True)],
            "metric": [key] * len(ids),
            "label": [by_row.get(row, math.nan) for row in zip(systems, ids, strict=True)],
            "measured": rows[key].to_numpy(float),
            "confidence": rows.get(key + CONFIDENCE_SUFFIX, rows[key]).to_numpy(float),
        }
    )
    return table.dropna(subset="measured").reset_index(drop=True)


def estimates_of(table: pd.DataFrame) -> dict[str, ppi.Estimate]:
    """For each system that has a label: from the metric's values, or from its confidence.

    The one with the smaller variance is taken for all systems, so that the choice rests on all
    the labels.
    """
    units, labels = _units(table), table["label"].to_numpy(float)
    places = {
        str(system): rows
        for system, rows in table.groupby("system", sort=False).indices.items()
        if not np.isnan(labels[rows]).all()
    }

    def using(predictor: Floats) -> dict[str, ppi.Estimate]:
        return {
            system: ppi.estimate(labels[at], predictor[at], Units(units.of_row[at], units.count))
            for system, at in places.items()
        }

    predictors = (table["measured"], table["confidence"].fillna(table["measured"]))
    choices = (using(each.to_numpy(float)) for each in predictors)
    return min(choices, key=lambda found: sum(each.variance for each in found.values()))


def agreement(labels: pd.DataFrame) -> Agreement:
    """Of some lines of the `labels` table, all of one metric."""
    truth, values = (labels[name].to_numpy(float) for name in ("label", "measured"))
    independent = len(labels.drop_duplicates(["system", "group"]))
    has_enough = independent >= ppi.FEWEST_LABELS

    def share(flags: Floats, among: Floats) -> Figure:
        if not (ppi.are_flags(truth) and ppi.are_flags(values) and among.any()):
            return Figure()
        flags, units = flags[among == 1], _units(labels[among == 1])
        if not has_enough:
            return Figure(flags.mean())
        size = rates.effective_size(flags, units) if units.count > 1 else 1
        return Figure(flags.mean(), *np.clip(rates.wilson_at(flags.mean(), size), 0, 1))

    correlation = Figure()
    if len(truth) and np.ptp(truth) and np.ptp(values):
        r = float(np.corrcoef(truth, values)[0, 1])
        correlation = Figure(r, *fisher_interval(r, independent)) if has_enough else Figure(r)
    return Agreement(share(truth, among=values), share(values, among=truth), correlation)


def disagreements(record: Record) -> pd.DataFrame:
    """The labelled rows where the metric is off by more than the labels' standard deviation.

    For a yes-or-no metric, these are all its mistakes. The widest gap comes first.
    """
    labels = record.table("labels").drop(columns="group")
    gaps = (labels["label"] - labels["measured"]).abs()
    spread = labels.groupby("metric")["label"].transform("std", ddof=0)
    found = labels.loc[gaps[gaps > spread].sort_values(ascending=False, kind="stable").index]
    texts = record.table("rows").filter(["system", "id", "prediction", "source"])
    return found.merge(texts, on=["system", "id"], how="left")


def _units(table: pd.DataFrame) -> Units:
    return Units.numbered(ranks_of(table["group"].tolist()))


def _has_enough(estimate: ppi.Estimate | None) -> bool:
    return estimate is not None and estimate.has_enough_labels


def _corrected_scores(
    scores: list[Score], estimates: Mapping[str, ppi.Estimate], baseline: str | None
) -> list[Score]:
    """A system with no labels gets no value."""
    differences = _against_baseline(estimates, baseline)
    best = _best(estimates, scores[0])
    p_best = {} if best is None else _against_best(estimates, best)
    found = []
    for score in scores:
        value, low, high, labelled = math.nan, math.nan, math.nan, 0
        if estimate := estimates.get(score.system):
            figure, labelled = (
                np.array([estimate.value, *estimate.interval()]),
                len(estimate.labels),
            )
            is_rate = score.percent and 0 <= estimate.labels.min() <= estimate.labels.max() <= 1
            value, low, high = (figure.clip(0, 1) if is_rate else figure).tolist()
        gap = differences.get(score.system, ppi.Difference(math.nan))
        score = replace(score, labelled=labelled, measured=score.value, value=value)
        score = replace(score, low=low, high=high, p_best=p_best.get(score.system, math.nan))
        score = replace(score, delta=gap.value, delta_low=gap.low, delta_high=gap.high)
        found.append(replace(score, p_value=gap.p_value, wins=None, ties=None, losses=None))
    return found


def _against_baseline(
    estimates: Mapping[str, ppi.Estimate], baseline: str | None
) -> dict[str, ppi.Difference]:
    """With Holm's correction across the systems."""
    if baseline is None or baseline not in estimates:
        return {}
    others = [system for system in estimates if system != baseline]
    gaps = [ppi.difference(estimates[system], estimates[baseline]) for system in others]
    p_values = holm(np.array([gap.p_value for gap in gaps])).tolist()
    return {baseline: ppi.Difference(0.0)} | {
        system: gap._replace(p_value=p)
        for system, gap, p in zip(others, gaps, p_values, strict=True)
    }


def _best(estimates: Mapping[str, ppi.Estimate], score: Score) -> str | None:
    if score.higher_is_better is None or len(estimates) < 2:
        return None
    choose = max if score.higher_is_better else min
    return choose(estimates, key=lambda system: estimates[system].value)


def _against_best(estimates: Mapping[str, ppi.Estimate], best: str) -> dict[str, float]:
    """Any system might have come first, so Holm's correction covers all pairs."""
    pairs = list(combinations(estimates, 2))
    p_values = holm(
        np.array([ppi.difference(*map(estimates.__getitem__, p)).p_value for p in pairs])
    )
    return {best: 1.0} | {
        other if one == best else one: p
        for (one, other), p in zip(pairs, p_values.tolist(), strict=True)
        if best in (one, other)
    }


def _lines(
    fixed: list[Score],
    measured: list[Score],
    estimates: Mapping[str, ppi.Estimate],
    labels: pd.DataFrame,
    baseline: str | None,
) -> Iterator[dict[str, Any]]:
    """The lines of the `corrected` table for one metric."""
    best = _best(estimates, fixed[0])
    close = [s.system for s in fixed if s.system != best and s.p_best >= SIGNIFICANT]
    # Holm's correction counts only the pairs that are still open.
    level = SIGNIFICANT / max(1, math.comb(len(close) + 1, 2))
    for score, own in zip(fixed, measured, strict=True):
        line: dict[str, Any] = {"system": score.system, "metric": score.key}
        names = ("labelled", "measured", "value", "low", "high")
        line |= {name: getattr(score, name) for name in names}
        figures = agreement(labels[labels["system"] == score.system])._asdict()
        line |= {name: figure.value for name, figure in figures.items()}
        line |= {name: getattr(score, name) for name in _DIFFERENCE if baseline is not None}
        estimate = estimates.get(score.system)
        line["worth"] = score.labelled * (estimate.gain if estimate else 1.0)
        line["more_labels"] = math.nan
        if best is not None and estimate and score.system in close:
            line["more_labels"] = ppi.labels_to_settle(estimate, estimates[best], level)
        figures["measured"] = Figure(own.value, own.low, own.high)
        for name, figure in figures.items():
            line |= {f"{name}_low": figure.low, f"{name}_high": figure.high}
        yield line


def _miss_rate(labels: pd.DataFrame) -> str:
    """For a yes-or-no metric, the remark that replaces koeval's own figures."""
    truth, values = (labels[name].to_numpy(float) for name in ("label", "measured"))
    if not (ppi.are_flags(truth) and ppi.are_flags(values)):
        return ""
    return _(
        "By your labels, it missed {missed:,} of {true:,} true cases, and wrongly flagged "
        "{alarms:,} of {others:,} other rows.",
        missed=int(np.sum(truth > values)),
        true=int(np.sum(truth == 1)),
        alarms=int(np.sum(truth < values)),
        others=int(np.sum(truth == 0)),
    )


def _doubts(key: str, table: pd.DataFrame) -> Iterator[tuple[str, str]]:
    """Each system whose labelled rows are plainly not a random sample, with a warning."""
    for system, rows in table.groupby("system", sort=False):
        values, known = rows["measured"].to_numpy(float), rows["label"].notna().to_numpy()
        if ppi.chance_of_draw(values, known, _units(rows)) < _NOT_RANDOM:
            warning = _(
                "{key} of {system}: the labelled rows are not a random sample, so the estimate "
                "does not hold. They score {labelled:.2f}, and the others {others:.2f}. Draw "
                "them with koeval sample.",
                key=key,
                system=system,
                labelled=values[known].mean(),
                others=values[~known].mean(),
            )
            yield str(system), warning


def _too_few(key: str, systems: list[str], *, is_alone: bool) -> str:
    text = _(
        "{key}: too few labels for an interval, so the scores are not corrected. Each system "
        "needs labels on {count} rows or groups.",
        key=key,
        count=ppi.FEWEST_LABELS,
    )
    return text if is_alone else text + " " + _("Short of that: {names}.", names=first_few(systems))
