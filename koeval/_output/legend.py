"""The notes under a table of scores: how to read it, and what each metric and mode is."""

import math
from collections.abc import Sequence
from contextlib import suppress

from koeval._output import ranking
from koeval._output.tables import mode_name, title
from koeval._record import SIGNIFICANT, Record, Score
from koeval._util.errors import InputError
from koeval._util.messages import _, join
from koeval.metrics._base import Metric
from koeval.metrics._registry import request

_MODES = {
    "word": _("Words as they are written, between spaces."),
    "morpheme": _("Words are split into morphemes: stems, particles and endings."),
    "capped": _(
        "Morphemes, with a limit on how many particles and endings of a text count "
        "(one of each by default), so that content weighs more than grammar."
    ),
    "content": _("Only the morphemes that carry meaning, with no particles or endings."),
    "syllable": _("Each syllable is a token."),
    "jamo": _("Each consonant and vowel is a token."),
    "pretokenized": _("The text is split at spaces, and nothing else is done to it."),
    "claim": _("The text is split into statements, and each is checked."),
}


def legend(record: Record, keys: Sequence[str] = ()) -> list[str]:
    """The notes for a table of the metrics `keys`, or of all."""
    scores = [score for score in record.scores if not keys or score.key in keys]
    sizes = sorted({score.n for score in scores})
    rows = f"{sizes[0]:,}" + (f"–{sizes[-1]:,}" if len(sizes) > 1 else "")
    notes = [_("n = {n} a system.", n=rows) if len(record.systems) > 1 else f"n = {rows}."]
    if any(score.percent for score in scores):
        natural = ", ".join(dict.fromkeys(s.metric for s in scores if not s.percent))
        but = _("Rates are × 100; {metrics}: natural scale.", metrics=natural)
        notes.append(but if natural else _("Rates are × 100."))
    if any(not math.isnan(score.low) for score in scores):
        notes.append(_("Brackets: 95% intervals."))
    if any(score.higher_is_better is False for score in scores):
        notes.append(_("↓ lower is better."))
    if any(map(ranking.leaders, record.by_key().values())):
        notes.append(_("Bold: best, or cannot be told from it."))
    if record.baseline is not None:
        notes.append(
            _(
                "Δ and p are against {baseline} (paired, Holm-corrected); * marks p < {level}.",
                baseline=record.baseline,
                level=SIGNIFICANT,
            )
        )
    if corrected := ", ".join(dict.fromkeys(score.key for score in scores if score.labelled)):
        notes.append(
            _("Corrected by labels: {metrics}. Rows and slices are not.", metrics=corrected)
        )
    others = [score for score in scores if not _is_flag_rate(score)]
    return [join(" ", notes), *_remarks(others), *flag_remarks(record, keys)]


def flag_remarks(record: Record, keys: Sequence[str] = ()) -> list[str]:
    """Says that checks miss errors: in a metric's own measured figures, or else in general."""
    rates = list(filter(_is_flag_rate, record.scores))
    general = _("Flag rates are not error rates: the checks miss some errors.")
    visible = [score for score in rates if not keys or score.key in keys]
    has_figures = any(score.remark for score in visible if score.family == "summary")
    return _remarks(visible) + ([general] if rates and not has_figures else [])


def _remarks(scores: list[Score]) -> list[str]:
    """Each metric's remark once, with the systems' names if it differs between systems."""
    found: dict[str, dict[str, list[str]]] = {}
    for score in scores:
        if score.remark:
            found.setdefault(score.key, {}).setdefault(score.remark, []).append(score.system)
    return [
        (f"{key} ({', '.join(systems)}): " if len(remarks) > 1 else f"{key}: ") + remark
        for key, remarks in found.items()
        for remark, systems in remarks.items()
    ]


def _is_flag_rate(score: Score) -> bool:
    return score.family in ("check", "summary") and score.higher_is_better is False


def warning_lines(record: Record) -> list[str]:
    return [_("Warning: {text}", text=text) for text in record.warnings]


def explanations(record: Record, keys: Sequence[str]) -> list[str]:
    """A line for each of these metrics, however many modes it ran in."""
    firsts = (record.by_key()[key][0] for key in keys)
    return list(dict.fromkeys(f"{title(score)}: " + explanation(score) for score in firsts))


def explanation(score: Score) -> str:
    """Today's card is preferred to the stored summary, which has no Korean."""
    summary = score.summary
    with suppress(InputError):  # a user's own metric may not be registered here
        summary = metric_summary(request(score.metric).metric)
    return join(" ", filter(None, [summary, direction(score.higher_is_better)]))


def metric_summary(metric: Metric) -> str:
    card = metric.describe()
    summary, order = card.summary, getattr(metric, "order", None)
    if not card.numbered:
        return summary
    if order == 1:
        return summary + " " + _("Here, single tokens are counted.")
    return summary + " " + _("Here n = {n}: runs of {n} tokens in a row.", n=order)


def direction(higher_is_better: bool | None) -> str:
    if higher_is_better is None:
        return _("Neither way is better.")
    return _("Higher is better.") if higher_is_better else _("Lower is better.")


def mode_explanations(scores: Sequence[Score]) -> dict[str, str]:
    """By its name, what each mode among these scores counts."""
    return {mode_name(s.mode): _MODES[s.mode] for s in scores if s.mode in _MODES}
