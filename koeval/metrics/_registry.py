"""The metrics that specs can name."""

import functools
import importlib
import pkgutil
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from koeval._errors import InputError, unknown
from koeval.metrics._base import Metric

M = TypeVar("M", bound=type[Metric])

_NUMBERED = re.compile(r"(.*?)([0-9]{1,6})?", re.DOTALL)
_FAMILIES = ("meaning", "overlap", "edit", "diversity", "model", "fluency", "check", "label")
# The others take longer to import than these take to score a small file.
_COMMONEST_MODULES = ("_bleu", "_chrf", "_rouge", "_edit_rates", "_diversity", "_self_bleu")

_metrics: dict[str, type[Metric]] = {}


def register(cls: M) -> M:
    """Let specs name a metric class by its card. Use it as a decorator."""
    name = cls.card.name
    if not re.fullmatch(r"[\w+]+", name):
        raise InputError(f"A metric's name takes letters, digits and underscores, not {name!r}.")
    known = _among_imported(name) if _is_built_in(cls) else _find(name)
    if known and not _is_same(known[0], cls):
        raise InputError(f"There is already a metric called {name!r}.")
    _metrics[name] = cls
    return cls


def borrows_its_name(cls: type[Metric]) -> bool:
    """Whether its card names another class, as that of a subclass does if it has none itself."""
    if known := _find(cls.card.name):
        return not _is_same(known[0], cls)
    return any(base.card.name == cls.card.name for base in cls.__bases__ if hasattr(base, "card"))


def registered() -> list[type[Metric]]:
    """Every metric, family by family."""
    rank = {family: place for place, family in enumerate(_FAMILIES)}
    _import_all()
    by_module = sorted(_metrics.values(), key=lambda c: c.__module__ if _is_built_in(c) else "~")
    return sorted(by_module, key=lambda cls: rank.get(cls.card.family, len(rank)))


def lookup(name: str) -> tuple[type[Metric], dict[str, object]]:
    """The class that a name stands for, in any letter case, and the options that it implies."""
    if found := _find(name):
        return found
    raise unknown("metric", name, [each for cls in registered() for each in usual_names(cls)])


def usual_names(cls: type[Metric]) -> list[str]:
    card = cls.card
    if card.numbered and card.name.endswith("N"):
        return [card.name[:-1] + "1", card.name[:-1] + "2"]
    return [card.name, *card.aliases]


def _is_same(one: type, other: type) -> bool:
    """A notebook cell that runs again defines its class again."""
    return (one.__module__, one.__name__) == (other.__module__, other.__name__)


def _is_built_in(cls: type) -> bool:
    return cls.__module__.startswith(f"{__package__}.")


def _import(modules: Iterable[str]) -> None:
    for module in modules:
        importlib.import_module(f"{__package__}.{module}")


@functools.cache
def _import_all() -> None:
    _import(module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]))


def _find(name: str) -> tuple[type[Metric], dict[str, object]] | None:
    _import(_COMMONEST_MODULES)
    if found := _among_imported(name):
        return found
    _import_all()
    return _among_imported(name)


def _among_imported(name: str) -> tuple[type[Metric], dict[str, object]] | None:
    name = name.lower()
    match = _NUMBERED.fullmatch(name)
    assert match
    for cls in list(_metrics.values()):  # another thread may be importing more
        card = cls.card
        for alias, options in {card.name: {}, **card.aliases}.items():
            if alias.lower() == name:
                return cls, dict(options)
        if card.numbered and match[2] and card.name.removesuffix("N").lower() == match[1]:
            return cls, {"order": int(match[2])}
    return None
