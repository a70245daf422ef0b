"""The answer in plain words: who is best, how sure that is, and what goes wrong most."""

import math

from koeval._output import findings, ranking
from koeval._output.language import Speaker
from koeval._output.tables import metric_name, number
from koeval._record import Record, Score

_NAMES_LISTED = 5


def verdict(record: Record) -> list[str]:
    return [winner(record), *commonest_faults(record, findings.read_findings(record))]


def winner(record: Record) -> str:
    say = Speaker(record.lang)
    scores = ranking.headline(record)
    if not scores:
        return say("No metric here says which output is better.")
    best, *others = ranking.best_first(scores)
    facts = {
        "metric": metric_name(record, best),
        "system": best.system,
        "value": number(best.value, best.percent),
        "n": f"{best.n:,}",
    }
    if len(scores) == 1:
        lines = [say("{metric} is {value} (n = {n}).", **facts)]
        if not math.isnan(best.low):
            low, high = (number(end, best.percent) for end in (best.low, best.high))
            lines.append(say("Its 95% interval runs from {low} to {high}.", low=low, high=high))
    else:
        lines = _comparison(scores, others, facts, say)
    if best.family == "diversity":
        lines.append(say("This metric measures variety, not quality."))
    return " ".join(lines)


def _comparison(
    scores: list[Score], others: list[Score], facts: dict[str, str], say: Speaker
) -> list[str]:
    leaders, behind = ranking.leaders(scores), ranking.behind(scores)
    if not leaders:
        return [
            say("{system} has the best {metric} ({value}).", **facts),
            say("The gaps were not tested, so they may be chance."),
        ]
    close = [score for score in others if score.system in leaders]
    worse = [score for score in others if score.system in behind]
    untested = [score for score in scores if score.system not in leaders | behind]
    if close:
        lines = [
            say("No system is clearly best on {metric}.", **facts),
            say(
                "{system} scores {value}, and {others} cannot be told from it (n = {n}).",
                others=_listed(close, say),
                **facts,
            ),
        ]
    else:
        lines = [say("{system} is best on {metric} ({value}, n = {n}).", **facts)]
    if worse:
        lines.append(say("Significantly worse: {others}.", others=_listed(worse, say)))
    if untested:
        lines.append(say("Not tested: {others}.", others=_listed(untested, say)))
    return lines


def _listed(scores: list[Score], say: Speaker) -> str:
    shown = scores if len(scores) <= _NAMES_LISTED else scores[:2]
    names = ", ".join(f"{score.system} ({number(score.value, score.percent)})" for score in shown)
    more = len(scores) - len(shown)
    return say("{names} and {more} more", names=names, more=more) if more else names


def commonest_faults(record: Record, found: list[findings.Finding]) -> list[str]:
    """Of all systems if they are few, and else of those that lead."""
    say = Speaker(record.lang)
    scores = ranking.headline(record)
    systems = ranking.display_order(record)
    if len(systems) > _NAMES_LISTED:
        leaders = ranking.leaders(scores)
        systems = [name for name in systems if name in leaders] or systems[:_NAMES_LISTED]
    commonest = findings.commonest(record, found)
    if not commonest:
        return []
    parts = [
        (f"{name}: " if len(record.systems) > 1 else "") + fault_text(commonest.get(name), say)
        for name in systems
    ]
    return [say("Commonest fault flagged: {faults}.", faults="; ".join(parts))]


def fault_text(fault: tuple[str, int] | None, say: Speaker) -> str:
    if fault is None:
        return say("none")
    kind, rows = fault
    count = say("1 row") if rows == 1 else say("{n} rows", n=f"{rows:,}")
    return f"{findings.kind_name(kind, say)} ({count})"
