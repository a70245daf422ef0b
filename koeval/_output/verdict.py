"""The verdict: in plain words, which system is best, how sure that is, and what goes wrong.

A verdict is a few paragraphs, and each is written by one function here. To give a task a verdict
of its own, write its paragraphs and list them in `paragraphs_of`. The terminal, the report,
Markdown and `Result.verdict` all show what `verdict` returns.
"""

import math
from collections.abc import Callable

from koeval._messages import _, join
from koeval._output import labels, ranking
from koeval._output.findings import MISSING, Finding, fault_counts, kind_name
from koeval._output.tables import metric_name, number
from koeval._record import Record, Score, signature_fields

# A paragraph is "" when it has nothing to say.
Paragraph = Callable[[Record, list[Finding]], str]

_SYSTEMS_NAMED = 3
_OF_CLAIMS = ("summary_score", "faithfulness", "unsupported")
_MOSTLY_COPIED = 0.7


def verdict(record: Record, found: list[Finding]) -> list[str]:
    first, *others = (paragraph(record, found) for paragraph in paragraphs_of(record))
    of_labels = [_labelled(record, scores) for scores in labels.labelled_metrics(record)]
    return list(filter(None, [*labels.doubts(record), first, *of_labels, *others]))


def paragraphs_of(record: Record) -> list[Paragraph]:
    """A task is known by its first metric, because a saved result does not name its task."""
    of_summaries: list[Paragraph] = [best_summarizer, copying, commonest_faults, omissions]
    by_first_metric: dict[str, list[Paragraph]] = {
        **dict.fromkeys(_OF_CLAIMS, of_summaries),
    }
    first = signature_fields(record.scores[0].signature)["metric"]
    return by_first_metric.get(first, [best_system, commonest_faults])


def best_system(record: Record, found: list[Finding]) -> str:
    scores = ranking.headline(record)
    if not scores:
        return _("No metric here says which output is better.")
    metric = metric_name(record, scores[0])
    sentences = _one_score(scores[0], metric) if len(scores) == 1 else _ranking(scores, metric)
    if scores[0].family == "diversity":
        sentences.append(_("This metric measures variety, not quality."))
    return join(" ", sentences)


def best_summarizer(record: Record, found: list[Finding]) -> str:
    """Rules are near chance on reworded errors, so they name no winner without labels."""
    scores = ranking.headline(record)
    fields = signature_fields(scores[0].signature) if scores else {}
    checkers = {fields.get(name, "none") for name in ("model", "judge")}
    if fields.get("metric") not in _OF_CLAIMS or checkers != {"none"} or scores[0].labelled:
        return best_system(record, found)
    unchecked = _(
        "Reworded errors were not checked: rules find only some wrong figures, names and "
        "opposites. To check them, run again with --nli (nli=True), or with --judge NAME."
    )
    if len(scores) == 1:
        return join(" ", [unchecked, best_system(record, found)])
    order = _(
        "So no system is named best. In order of {metric}: {systems}.",
        metric=metric_name(record, scores[0]),
        systems=_with_values(ranking.best_first(scores)),
    )
    return join(" ", [unchecked, order])


def copying(record: Record, found: list[Finding]) -> str:
    """Says so if the leader mostly copies."""
    leaders = [score.system for score in ranking.best_first(ranking.headline(record))[:1]]
    for score in record.scores:
        is_copied = signature_fields(score.signature)["metric"] == "copied"
        if is_copied and score.system in leaders and score.value > _MOSTLY_COPIED:
            return _(
                "{system} mostly copies its source ({share:.0%}). A copy is always faithful, so "
                "read some of its summaries before you choose it.",
                system=score.system,
                share=score.value,
            )
    return ""


def commonest_faults(record: Record, found: list[Finding]) -> str:
    """The largest count of each system in the report's table of faults, the largest first."""
    largest = [(system, *kinds.most_common(1)[0]) for system, kinds in fault_counts(found).items()]
    if not largest:
        return ""
    parts: list[str] = []
    for system, kind, rows in sorted(largest, key=lambda each: -each[2]):
        count = _("1 row") if rows == 1 else _("{n:,} rows", n=rows)
        prefix = f"{system}: " if len(record.systems) > 1 else ""
        parts.append(prefix + kind_name(kind) + " (" + count + ")")
    return _("Commonest fault flagged: {faults}.", faults=_listed(parts, "; "))


def omissions(record: Record, found: list[Finding]) -> str:
    """Every summary leaves something out, so only a significant gap in coverage is named."""
    key = next((each.metric for each in found if each.kind == MISSING), "")
    scores = record.by_key().get(key, [])
    behind = [s for s in ranking.best_first(scores) if s.system in ranking.behind(scores)]
    if not behind:
        return ""
    return _("Leaves more out, by {metric}: {others}.", metric=key, others=_with_values(behind))


def _labelled(record: Record, scores: list[Score]) -> str:
    """What the labels of one metric show. The first paragraph has already ranked the headline."""
    metric, opening = metric_name(record, scores[0]), []
    if scores != ranking.headline(record):
        if len(scores) == 1:
            opening = _one_score(scores[0], metric)
        elif ranking.best_first(scores):
            opening = _ranking(scores, metric)
    return join(" ", [*opening, *labels.what_labels_show(record, scores)])


def _one_score(score: Score, metric: str) -> list[str]:
    value, low, high = (number(x, score.percent) for x in (score.value, score.low, score.high))
    sentences: list[str] = [
        _("{metric} is {value} (n = {n:,}).", metric=metric, value=value, n=score.n)
    ]
    if not math.isnan(score.low):
        sentences.append(_("Its 95% interval runs from {low} to {high}.", low=low, high=high))
    return sentences


def _ranking(scores: list[Score], metric: str) -> list[str]:
    best, *others = ranking.best_first(scores)
    facts = {"metric": metric, "system": best.system, "value": number(best.value, best.percent)}
    leaders, behind = ranking.leaders(scores), ranking.behind(scores)
    if not leaders:
        return [
            _("{system} has the best {metric} ({value}).", **facts),
            _("The gaps were not tested, so they may be chance."),
        ]
    sentences: list[str]
    if close := [score for score in others if score.system in leaders]:
        sentences = [
            _("No system is clearly best on {metric}.", metric=metric),
            _(
                "{system} scores {value}, and {others} cannot be told from it (n = {n:,}).",
                others=_with_values(close),
                n=best.n,
                **facts,
            ),
        ]
    else:
        sentences = [_("{system} is best on {metric} ({value}, n = {n:,}).", n=best.n, **facts)]
    if worse := [score for score in others if score.system in behind]:
        sentences.append(_("Significantly worse: {others}.", others=_with_values(worse)))
    if untested := [score for score in scores if score.system not in leaders | behind]:
        sentences.append(_("Not tested: {others}.", others=_with_values(untested)))
    return sentences


def _with_values(scores: list[Score]) -> str:
    return _listed([f"{s.system} ({number(s.value, s.percent)})" for s in scores], ", ")


def _listed(parts: list[str], separator: str) -> str:
    if len(parts) <= _SYSTEMS_NAMED:
        return join(separator, parts)
    named = join(separator, parts[: _SYSTEMS_NAMED - 1])
    return _("{names} and {more:,} more", names=named, more=len(parts) - _SYSTEMS_NAMED + 1)
