"""Systems that are steps of one training run."""

import re

_NUMBER = re.compile(r"([0-9]{1,15}(?:\.[0-9]{1,15})?)")
_OF_TRAINING = re.compile("step|ckpt|checkpoint|epoch|iter|스텝|에폭|체크포인트", re.IGNORECASE)


def natural_key(name: str) -> list[str | float]:
    """It puts step-200 before step-1000."""
    return [float(part) if n % 2 else part for n, part in enumerate(_NUMBER.split(name))]


def checkpoints(systems: list[str]) -> dict[str, float]:
    """The largest set of names that speak of training and differ in one number, in its order."""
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
