"""What the user's labels show, in words and as a table."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from koeval._explain.correction import Figure, agreement, disagreements
from koeval._output import ranking
from koeval._output.tables import metric_name, number, with_interval
from koeval._output.terminal import Grid
from koeval._record import Record, Score
from koeval._util.arrays import pd
from koeval._util.errors import first_few
from koeval._util.messages import _

_NAMED = 3  # systems or rows in one sentence


def labelled_metrics(record: Record) -> list[list[Score]]:
    """The scores of each metric that its labels have corrected."""
    if "corrected" not in record.table_names:
        return []
    return [scores for scores in record.by_key().values() if scores[0].labelled]


def doubts(record: Record) -> Iterator[str]:
    """What must be said before any score: a metric at chance, or labels that are not random."""
    for scores in labelled_metrics(record):
        labels, metric = _of_metric(record, "labels", scores), metric_name(record, scores[0])
        if not _of_metric(record, "corrected", scores)["looks_random"].all():
            yield _(
                "The labelled rows are not a random sample, so the estimate of {metric} does not "
                "hold.",
                metric=metric,
            )
        elif labels["label"].nunique() > 1 and not agreement(labels).correlation.low > 0:
            yield _(
                "{metric} is no better than chance, as far as your {n:,} labels can tell. Trust "
                "its corrected score, not its values for single rows.",
                metric=metric,
                n=len(labels),
            )


def what_labels_show(record: Record, scores: list[Score]) -> list[str]:
    """The sentences about one labelled metric."""
    labels, lines = (_of_metric(record, name, scores) for name in ("labels", "corrected"))
    own = [number(score.measured, score.percent) for score in scores]
    if len(scores) > 1:
        own = [f"{score.system} {value}" for score, value in zip(scores, own, strict=True)]
    sentences = [
        _(
            "{metric} is corrected by your {n:,} labels. With the metric's help, they are "
            "worth {worth:,.0f}.",
            metric=metric_name(record, scores[0]),
            n=len(labels),
            worth=lines["worth"].sum(),
        ),
        _("Uncorrected: {values}.", values=", ".join(own)) if len(own) <= 2 * _NAMED else "",
        _agreement(labels),
        _disagreement(record, scores[0].key),
        _to_settle(scores, lines),
    ]
    return list(filter(None, sentences))


def label_grids(record: Record) -> list[Grid]:
    """A table for each labelled metric: its own and its corrected values, and its agreement."""
    grids = []
    for scores in labelled_metrics(record):
        lines, percent = _of_metric(record, "corrected", scores), scores[0].percent
        columns = {"precision": _("precision"), "recall": _("recall")}
        if lines[list(columns)].isna().all(axis=None):
            columns = {"correlation": _("correlation")}
        rows = [
            [
                line["system"],
                f"{line['labelled']:,}",
                f"{line['worth']:,.0f}",
                number(line["measured"], percent),
                with_interval(line["value"], line["low"], line["high"], percent),
                *(with_interval(*_figure(line, name), name != "correlation") for name in columns),
            ]
            for line in lines.to_dict("records")
        ]
        header = [_("labels"), _("worth"), _("measured"), _("corrected"), *columns.values()]
        grids.append(Grid([metric_name(record, scores[0]), *header], rows))
    return grids


def _of_metric(record: Record, table: str, scores: list[Score]) -> pd.DataFrame:
    lines = record.table(table)
    return lines[lines["metric"] == scores[0].key]


def _figure(line: dict[Any, Any], name: str) -> Figure:
    return Figure(line[name], line[f"{name}_low"], line[f"{name}_high"])


def _agreement(labels: pd.DataFrame) -> str:
    precision, recall, correlation = agreement(labels)
    if labels["label"].nunique() == 1:
        return _("All the labels are the same, so they cannot show how good the metric is.")
    if not math.isnan(recall.value):
        return _(
            "Its precision is {precision} and its recall {recall}.",
            precision=with_interval(*precision, True),
            recall=with_interval(*recall, True),
        )
    return _("Its correlation with them is {r}.", r=with_interval(*correlation, False))


def _disagreement(record: Record, key: str) -> str:
    rows = disagreements(record)
    rows = rows[rows["metric"] == key]
    names = rows["id"] if len(record.systems) == 1 else rows["system"] + "/" + rows["id"]
    if rows.empty:
        return ""
    return _("It disagrees with them in rows {rows}.", rows=first_few(names.tolist(), _NAMED))


def _to_settle(scores: list[Score], lines: pd.DataFrame) -> str:
    """For the open comparison that the fewest labels would settle."""
    leaders = ranking.leaders(scores)
    best, *close = [s.system for s in ranking.best_first(scores) if s.system in leaders] or [""]
    if not close:
        return ""
    needs = lines.set_index("system")["more_labels"][close].dropna()
    if needs.empty:
        return _("Labels on all the rows would not settle a gap this small.")
    return _(
        "If the gap holds, about {n:,.0f} more labels a system would tell {best} from {other}.",
        n=needs.min(),
        best=best,
        other=needs.idxmin(),
    )
