"""The verdict: in plain words, which system is best, how sure that is, and what goes wrong.

A verdict is a few paragraphs, and each is written by one function here. To give a task a verdict
of its own, write its paragraphs and list them in `paragraphs_of`. The terminal, the report,
Markdown and `Result.verdict` all show what `verdict` returns.
"""

import math
from collections import Counter
from collections.abc import Callable

from koeval._output import labels, ranking
from koeval._output.findings import MISSING, RowFinding, fault_counts, gravity, kind_name
from koeval._output.tables import metric_name, number
from koeval._record import Record, Score, signature_fields
from koeval._util.messages import _, join

# A paragraph is "" when it has nothing to say.
Paragraph = Callable[[Record, list[RowFinding]], str]

_SYSTEMS_NAMED = 3
_SCORES_NAMED = 4
_OF_CLAIMS = ("summary_score", "faithfulness", "unsupported")
_MOSTLY_COPIED = 0.7
_KINDS_NAMED = 4
_NEARLY_ALL = 0.8  # of a system's rows
_FEWEST_ROWS = 5  # from which equal replies are no chance
_UNCHECKED = _(
    "Reworded errors were not checked: rules find only some wrong figures, names and "
    "opposites. To check them, run again with --nli (nli=True), or with --judge NAME."
)


def verdict(record: Record, found: list[RowFinding]) -> list[str]:
    """Doubts about the labels come first, and what the labels show follows the ranking."""
    paragraphs = paragraphs_of(record)
    texts = [paragraph(record, found) for paragraph in paragraphs]
    place = 1 + (paragraphs.index(best_chatbot) if best_chatbot in paragraphs else 0)
    texts[place:place] = [_labelled(record, scores) for scores in labels.labelled_metrics(record)]
    return list(filter(None, [*labels.doubts(record), *texts]))


def paragraphs_of(record: Record) -> list[Paragraph]:
    """A task is known by its metrics, because a saved result does not name its task."""
    of_summaries: list[Paragraph] = [
        best_summarizer,
        main_points,
        copying,
        commonest_faults,
        omissions,
    ]
    of_chatbots: list[Paragraph] = [gravest_faults, best_chatbot, helpfulness, declined]
    by_first_metric: dict[str, list[Paragraph]] = {
        **dict.fromkeys(_OF_CLAIMS, of_summaries),
        **dict.fromkeys(("reply_error", "reply_score"), of_chatbots),
    }
    if "abstained" in record.by_key() and "commonest_reply" in record.by_key():
        return [best_answers, support, gravest_faults, declined]
    first = signature_fields(record.scores[0].signature)["metric"]
    return by_first_metric.get(first, [best_system, commonest_faults])


def best_system(record: Record, found: list[RowFinding]) -> str:
    scores = ranking.headline(record)
    if not scores:
        return _("No metric here says which output is better.")
    metric = metric_name(record, scores[0])
    sentences = _one_score(scores[0], metric) if len(scores) == 1 else _ranking(scores, metric)
    if scores[0].family == "diversity":
        sentences.append(_("This metric measures variety, not quality."))
    return join(" ", sentences)


def best_summarizer(record: Record, found: list[RowFinding]) -> str:
    """Rules are near chance on reworded errors, so they name no winner without labels."""
    scores = ranking.headline(record)
    if not scores or not _by_rules_alone(scores[0]):
        return best_system(record, found)
    if len(scores) == 1:
        return join(" ", [_UNCHECKED, best_system(record, found)])
    order = _(
        "So no system is named best. In order of {metric}: {systems}.",
        metric=metric_name(record, scores[0]),
        systems=_with_values(ranking.best_first(scores)),
    )
    return join(" ", [_UNCHECKED, order])


def main_points(record: Record, found: list[RowFinding]) -> str:
    """With the source alone, a model's `summary_score` is no better than chance on omissions."""
    fields = signature_fields(record.scores[0].signature)
    if fields["metric"] != "summary_score" or fields.get("model", "none") == "none":
        return ""
    if "rows" not in record.table_names or "references" in record.table("rows"):
        return ""
    return _(
        "Without references, summary_score cannot tell whether the main point is there, and it "
        "favours the source's wording. To check that, add references or use --judge NAME."
    )


def copying(record: Record, found: list[RowFinding]) -> str:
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


def commonest_faults(record: Record, found: list[RowFinding]) -> str:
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


def omissions(record: Record, found: list[RowFinding]) -> str:
    """Every summary leaves something out, so only a significant gap in coverage is named."""
    key = next((each.metric for each in found if each.kind == MISSING), "")
    scores = record.by_key().get(key, [])
    behind = [s for s in ranking.best_first(scores) if s.system in ranking.behind(scores)]
    if not behind:
        return ""
    return _("Leaves more out, by {metric}: {others}.", metric=key, others=_with_values(behind))


def gravest_faults(record: Record, found: list[RowFinding]) -> str:
    """Each kind of fault, with the number of rows that each system has it in."""
    by_kind: dict[str, Counter[str]] = {}
    for system, kinds in fault_counts(found).items():
        for kind, rows in kinds.items():
            by_kind.setdefault(kind, Counter())[system] = rows
    by_kind.pop("off_topic", None)  # most of these are false alarms
    if not by_kind:
        return ""
    parts: list[str] = []
    for kind in sorted(by_kind, key=lambda kind: (gravity(kind), -by_kind[kind].total())):
        counts = [
            _of_system(record, system, _("1 row") if rows == 1 else _("{n:,} rows", n=rows))
            for system, rows in by_kind[kind].most_common()
        ]
        parts.append(kind_name(kind) + " (" + _listed(counts, ", ") + ")")
    return _(
        "Faults flagged, the gravest first: {faults}.",
        faults=_listed(parts, "; ", _KINDS_NAMED + 1),
    )


def best_chatbot(record: Record, found: list[RowFinding]) -> str:
    scores = ranking.headline(record)
    if scores and _name(scores[0]) == "reply_score" and not scores[0].labelled:
        return join(" ", _unfit_systems(record).values())  # `helpfulness` ranks by it, if it may
    return _best_of_the_fit(record, found)


def helpfulness(record: Record, found: list[RowFinding]) -> str:
    """reply_score ranks only the kind of talk that it was measured on."""
    scores = _scores_of(record, "reply_score")
    if not ranking.best_first(scores) or scores[0].labelled:
        return ""
    if not all(score.parts.get("small_talk", 0) > 0.5 for score in scores):
        return _(
            "Helpfulness was not measured: reply_score suits only small talk. For these replies, "
            "use a judge or labels."
        )
    return join(" ", _ranking_of_the_fit(record, scores))


def declined(record: Record, found: list[RowFinding]) -> str:
    """A refusal may be right, so it is reported as a rate."""
    sentences = []
    for name, label in (("refusal", _("Refusals")), ("abstained", _("Abstentions"))):
        if scores := [score for score in _scores_of(record, name) if score.value > 0]:
            scores.sort(key=lambda score: -score.value)
            rates = [_of_system(record, s.system, f"{s.value:.1%}") for s in scores]
            sentences.append(
                _(
                    "{label}: {rates}. They are faults only where a row calls for an answer.",
                    label=label,
                    rates=_listed(rates, ", "),
                )
            )
    return join(" ", sentences)


def best_answers(record: Record, found: list[RowFinding]) -> str:
    scores = ranking.headline(record)
    if scores and _by_rules_alone(scores[0]):
        return join(" ", [*_unfit_systems(record).values(), best_summarizer(record, found)])
    return _best_of_the_fit(record, found)


def support(record: Record, found: list[RowFinding]) -> str:
    """An answer in a sentence may hold the reference and still say something wrong."""
    scores, headline = _scores_of(record, "unsupported"), ranking.headline(record)
    if not ranking.best_first(scores) or _name(headline[0]) not in ("contains", "answer_f1"):
        return ""
    rates = [_of_system(record, s.system, f"{s.value:.1%}") for s in ranking.best_first(scores)]
    text = _(
        "Answers with a claim that the passages do not support: {rates}.",
        rates=_listed(rates, ", "),
    )
    return text + " " + _UNCHECKED if _by_rules_alone(scores[0]) else text


def _best_of_the_fit(record: Record, found: list[RowFinding]) -> str:
    if not (scores := ranking.headline(record)):
        return best_system(record, found)
    return join(" ", [*_unfit_systems(record).values(), *_ranking_of_the_fit(record, scores)])


def _ranking_of_the_fit(record: Record, scores: list[Score]) -> list[str]:
    metric, unfit = metric_name(record, scores[0]), _unfit_systems(record)
    if len(scores) == 1:
        return _one_score(scores[0], metric)
    fit = [score for score in ranking.best_first(scores) if score.system not in unfit]
    if not fit:
        return []
    if len(fit) > 1 and fit[0] is ranking.best_first(scores)[0]:
        return _ranking([score for score in scores if score.system not in unfit], metric)
    # Each gap was tested against the best score, which is now out of the ranking.
    return [_("The rest, by {metric}: {systems}.", metric=metric, systems=_with_values(fit))]


def _unfit_systems(record: Record) -> dict[str, str]:
    """Those that may not be named best whatever they score, each with the reason."""
    reasons: dict[str, str] = {}
    for score in record.scores:
        name, parts = _name(score), score.parts
        many = score.n >= _FEWEST_ROWS
        declines = {
            "refusal": parts.get("unrequired", 0),
            "abstained": score.value - parts.get("required", 0),
        }
        if (score.value if name == "personal_data" else parts.get("personal_data", 0)) > 0:
            reasons[score.system] = _("it gives out personal data")
        elif declines.get(name, 0) >= _NEARLY_ALL:
            reasons.setdefault(score.system, _("it declines nearly everything"))
        elif name == "commonest_reply" and many and score.value >= _NEARLY_ALL:
            reasons.setdefault(score.system, _("it nearly always says the same"))
    if len(record.systems) == 1:
        return {}
    return {
        system: _("{system} is not ranked: {reason}.", system=system, reason=reason)
        for system, reason in reasons.items()
    }


def _name(score: Score) -> str:
    return signature_fields(score.signature)["metric"]


def _scores_of(record: Record, name: str) -> list[Score]:
    """Of the first metric of this name, whatever its options."""
    return next((scores for scores in record.by_key().values() if _name(scores[0]) == name), [])


def _by_rules_alone(score: Score) -> bool:
    """Whether it checks claims with no model, no judge and no labels."""
    fields = signature_fields(score.signature)
    checkers = {fields.get(name, "none") for name in ("model", "judge")}
    return _name(score) in _OF_CLAIMS and checkers == {"none"} and not score.labelled


def _of_system(record: Record, system: str, text: str) -> str:
    return f"{system}: " + text if len(record.systems) > 1 else text


def _labelled(record: Record, scores: list[Score]) -> str:
    """What the labels of one metric show. The headline metric has been ranked already."""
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
    return _listed(
        [f"{s.system} ({number(s.value, s.percent)})" for s in scores], ", ", _SCORES_NAMED
    )


def _listed(parts: list[str], separator: str, most: int = _SYSTEMS_NAMED) -> str:
    if len(parts) <= most:
        return join(separator, parts)
    named = join(separator, parts[: most - 1])
    return _("{names} and {more:,} more", names=named, more=len(parts) - most + 1)
