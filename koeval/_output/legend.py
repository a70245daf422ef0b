"""What must be said under a table for its numbers to be read rightly."""

import math
from collections.abc import Sequence

from koeval._errors import InputError
from koeval._output import ranking
from koeval._output.language import Speaker
from koeval._output.tables import title
from koeval._record import SIGNIFICANT, Record, Score, signature_fields
from koeval.metrics._registry import request


def legend(record: Record, keys: Sequence[str] = ()) -> list[str]:
    """For tables of these metrics, or of all."""
    say = Speaker(record.lang)
    scores = [score for score in record.scores if not keys or score.key in keys]
    sizes = sorted({score.n for score in scores})
    rows = f"{sizes[0]:,}" + (f"–{sizes[-1]:,}" if len(sizes) > 1 else "")
    notes = [say("n = {n} a system.", n=rows) if len(record.systems) > 1 else f"n = {rows}."]
    if any(score.percent for score in scores):
        natural = ", ".join(dict.fromkeys(s.metric for s in scores if not s.percent))
        but = say("Rates are × 100; {metrics}: natural scale.", metrics=natural)
        notes.append(but if natural else say("Rates are × 100."))
    if any(not math.isnan(score.low) for score in scores):
        notes.append(say("Brackets: 95% intervals."))
    if any(score.higher_is_better is False for score in scores):
        notes.append(say("↓ lower is better."))
    if any(map(ranking.leaders, record.by_key().values())):
        notes.append(say("Bold: best, or cannot be told from it (all pairs, Holm-corrected)."))
    if record.baseline is not None:
        notes.append(
            say(
                "Δ and p are against {baseline} (paired test, Holm-corrected across systems); "
                "* marks p < {level}.",
                baseline=record.baseline,
                level=SIGNIFICANT,
            )
        )
    others = [score for score in record.scores if not _is_flag_rate(score)]
    return [" ".join(notes), *_remarks(others, say), *flag_remarks(record)]


def flag_remarks(record: Record) -> list[str]:
    """Wherever flags are counted, these say that the checks miss errors."""
    say = Speaker(record.lang)
    rates = list(filter(_is_flag_rate, record.scores))
    general = say(
        "Flag rates are not error rates: the checks know set patterns, and miss other errors."
    )
    return [*_remarks(rates, say), *([general] if not all(s.remark for s in rates) else [])]


def _remarks(scores: list[Score], say: Speaker) -> list[str]:
    found: dict[str, dict[str, str]] = {}
    for score in scores:
        if score.remark:
            found.setdefault(score.key, {})[score.remark] = score.system
    return [
        f"{key}{f' ({system})' if len(texts) > 1 else ''}: {say.remark(text)}"
        for key, texts in found.items()
        for text, system in texts.items()
    ]


def _is_flag_rate(score: Score) -> bool:
    return score.family in ("check", "summary") and score.higher_is_better is False


def explanations(record: Record, keys: Sequence[str]) -> list[str]:
    """A line for each of these metrics, whatever its modes."""
    say, by_key = Speaker(record.lang), record.by_key()
    firsts = (by_key[key][0] for key in keys)
    return list(dict.fromkeys(f"{title(one)}: {explanation(one, say)}" for one in firsts))


def explanation(score: Score, say: Speaker) -> str:
    """What the metric is, and which way is better."""
    summary = score.summary
    if not summary:
        try:
            summary = request(score.metric).metric.describe().summary
        except InputError:  # a user's own metric, in a file from the first release
            summary = ""
    about = say.about(signature_fields(score.signature)["metric"], summary)
    return f"{about} {direction(score.higher_is_better, say)}".lstrip()


def direction(higher_is_better: bool | None, say: Speaker) -> str:
    if higher_is_better is None:
        return say("Neither way is better.")
    return say("Higher is better.") if higher_is_better else say("Lower is better.")
