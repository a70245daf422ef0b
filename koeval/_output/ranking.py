"""The order of the systems: who leads on each metric, and which are checkpoints of one run."""

import math
import re

from koeval._record import SIGNIFICANT, Record, Score

_NUMBER = re.compile(r"([0-9]{1,15}(?:\.[0-9]{1,15})?)")
_OF_TRAINING = re.compile("step|ckpt|checkpoint|epoch|iter|스텝|에폭|체크포인트", re.IGNORECASE)


def headline(record: Record) -> list[Score]:
    """The scores of the first metric that has a direction and a value. Labelled ones lead."""
    fitting = _fits_the_answers(record)
    ordered = sorted(
        record.by_key().values(), key=lambda s: (not s[0].labelled, s[0].key != fitting)
    )
    return next(filter(best_first, ordered), [])


def _fits_the_answers(record: Record) -> str:
    """The metric to rank by if the answers are sentences, which never match exactly."""
    by_key = record.by_key()
    parts = [score.parts for score in by_key.get("contains", ())]
    if list(by_key)[:1] == ["exact_match"]:
        for part, key in (("sentence_references", "answer_f1"), ("sentence_answers", "contains")):
            if any(each.get(part, 0) > 0.5 for each in parts):
                return key
    return ""


def best_first(scores: list[Score]) -> list[Score]:
    """One metric's scores from best to worst. Undefined ones are left out."""
    ranked = [s for s in scores if s.higher_is_better is not None and not math.isnan(s.value)]
    return sorted(ranked, key=lambda s: -s.value if s.higher_is_better else s.value)


def against_best(scores: list[Score]) -> dict[str, float]:
    """The p-value of each system that was tested against the best."""
    tested = [score.p_value for score in scores if not math.isnan(score.p_value)]
    if not tested and any(not math.isnan(score.delta) for score in scores):
        return {}  # saved results that could not be tested against each other
    found = {score.system: score.p_best for score in scores if not math.isnan(score.p_best)}
    if not found and tested and len(scores) == len(ranked := best_first(scores)) == 2:
        # Release 0.1.0 stored no `p_best`. With two systems, it equals `p_value`.
        agrees = scores[1].delta * (scores[1].value - scores[0].value) > 0
        return {ranked[0].system: 1, ranked[1].system: tested[0] if agrees else 1}
    return found


def leaders(scores: list[Score]) -> set[str]:
    """The best system, and those that cannot be told from it."""
    return {system for system, p in against_best(scores).items() if p >= SIGNIFICANT}


def behind(scores: list[Score]) -> set[str]:
    return against_best(scores).keys() - leaders(scores)


def display_order(record: Record) -> list[str]:
    """Checkpoints by their step; other systems with the best first."""
    if checkpoints(record.systems):
        return in_natural_order(record.systems)
    ranked = [score.system for score in best_first(headline(record))]
    return list(dict.fromkeys([*ranked, *record.systems]))


def quality_and_diversity(record: Record) -> tuple[str | None, str | None]:
    """The key of the first metric of each kind."""
    rated = {s.key: s.family for s in record.scores if s.higher_is_better is not None}
    quality = (key for key, family in rated.items() if family not in ("diversity", "check"))
    diversity = (key for key, family in rated.items() if family == "diversity")
    return next(quality, None), next(diversity, None)


def natural_key(name: str) -> list[str | float]:
    """A sort key that puts step-200 before step-1000."""
    return [float(part) if n % 2 else part for n, part in enumerate(_NUMBER.split(name))]


def checkpoints(systems: list[str]) -> dict[str, float]:
    """The step of each system in the longest series of names such as step-200, step-1000."""
    series: dict[tuple[int, tuple[str | float, ...]], dict[str, float]] = {}
    for name in filter(_OF_TRAINING.search, systems):
        parts = natural_key(name)
        for place in range(1, len(parts), 2):
            rest = (*parts[:place], *parts[place + 1 :])
            series.setdefault((place, rest), {})[name] = float(parts[place])
    longest = max(series.values(), key=len, default={})
    return dict(sorted(longest.items(), key=lambda each: each[1])) if len(longest) > 1 else {}


def in_natural_order(systems: list[str]) -> list[str]:
    """Checkpoints are sorted among themselves, and other systems keep their places."""
    steps = [name for name in systems if _OF_TRAINING.search(name)]
    ordered = iter(sorted(steps, key=natural_key))
    return [next(ordered) if name in steps else name for name in systems]
