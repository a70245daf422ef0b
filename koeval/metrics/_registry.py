"""Finds a metric by its spec: `name[@mode][:key=value,...]`."""

import dataclasses
import functools
import importlib
import pkgutil
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from koeval._text.tokenizer import Tokenizer
from koeval._util.errors import InputError, shortened, unknown
from koeval._util.messages import _
from koeval.metrics._base import Metric
from koeval.metrics._options import as_written, option_types, options_of, parse_option, secrets_of

M = TypeVar("M", bound=type[Metric] | Callable[..., object])

_NUMBERED = re.compile(r"(.*?)([0-9]{1,6})?", re.DOTALL)
_FAMILIES = ("meaning", "overlap", "edit", "diversity", "model", "fluency", "check", "label")
# These are imported first. Importing the rest takes longer than scoring a small file.
_COMMONEST_MODULES = ("_bleu", "_chrf", "_rouge", "_edit_rates", "_diversity")

_metrics: dict[str, type[Metric]] = {}
_functions: dict[str, object] = {}


def register(cls: M) -> M:
    """Let specs name a metric class by its card, or a function of a row by its name.

    Use it as a decorator.
    """
    given: Any = cls
    name = given.card.name if isinstance(cls, type) else request(cls).spec
    if not re.fullmatch(r"[\w+]+", name):
        raise InputError(
            _("A metric's name takes letters, digits and underscores, not {name!r}.", name=name)
        )
    known = _among_imported(name) if is_built_in(cls) else _find(name)
    if known and not _is_same(known[0], cls):
        raise InputError(_("There is already a metric called {name!r}.", name=name))
    if isinstance(cls, type):
        _metrics[name] = cls
    else:
        _functions[name] = cls
    return cls


def borrows_its_name(cls: type[Metric]) -> bool:
    """Whether its card belongs to another class, as when a subclass defines no card."""
    if known := _find(cls.card.name):
        return not _is_same(known[0], cls)
    return any(base.card.name == cls.card.name for base in cls.__bases__ if hasattr(base, "card"))


def registered() -> list[type[Metric]]:
    """Every metric, family by family."""
    rank = {family: place for place, family in enumerate(_FAMILIES)}
    _import_all()
    by_module = sorted(_metrics.values(), key=lambda c: c.__module__ if is_built_in(c) else "~")
    return sorted(by_module, key=lambda cls: rank.get(cls.card.family, len(rank)))


def lookup(name: str) -> tuple[type[Metric], dict[str, object]]:
    """The class that a name stands for, in any letter case, and the options that it implies."""
    if found := _find(name):
        return found
    raise unknown(_("metric"), name, [each for cls in registered() for each in usual_names(cls)])


def usual_names(cls: type[Metric]) -> list[str]:
    card = cls.card
    if card.numbered and card.name.endswith("N"):
        return [card.name[:-1] + "1", card.name[:-1] + "2"]
    return [card.name, *card.aliases]


def _is_same(one: Any, other: Any) -> bool:
    """By name, because running a notebook cell twice defines its class twice."""
    return (one.__module__, one.__name__) == (other.__module__, other.__name__)


def is_built_in(cls: object) -> bool:
    return cls.__module__.startswith(f"{__package__}.")


def _import(modules: Iterable[str]) -> None:
    for module in modules:
        importlib.import_module(f"{__package__}.{module}")


@functools.cache
def _import_all() -> None:
    _import(module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]))


def _find(name: str) -> tuple[type[Metric], dict[str, object]] | None:
    for module in _COMMONEST_MODULES:
        _import([module])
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


_NEXT_OPTION = re.compile(r",(?=\s*\w+\s*=)")  # any other comma is part of a value


class Request(NamedTuple):
    """A metric as someone asked for it. A spec can also set the tokenizer's options."""

    spec: str
    metric: Metric
    tokenizer_options: dict[str, Any]


def request(wanted: object) -> Request:
    if isinstance(wanted, Metric):
        return Request(spec_of(wanted), wanted, {})
    if callable(wanted) and not isinstance(wanted, type):
        function = importlib.import_module(f"{__package__}._custom").Function.of(wanted)
        return Request(function.name, function, {})
    if not isinstance(wanted, str):
        raise InputError(
            _(
                "A metric is a spec, a metric object or a function, not {wanted}.",
                wanted=shortened(wanted),
            )
        )
    if wanted in _functions:
        return request(_functions[wanted])
    name, mode, written = split_spec(wanted)
    cls, options = lookup(name)
    for field in secrets_of(cls):
        if re.search(rf"(?:^|,)\s*{field}\s*=", written):  # results are keyed by their specs
            raise InputError(
                _(
                    "{field} is a secret, which a spec cannot hold. Pass a {name} object.",
                    field=field,
                    name=name,
                )
            )
    try:
        given, for_tokenizer = parse_options(written, cls)
        if fixed := options.keys() & given.keys():
            raise InputError(_("The name already sets {name}.", name=fixed.pop()))
        return Request(wanted, cls(mode=mode, **options, **given), for_tokenizer)
    except InputError as error:
        raise InputError(f"{shortened(wanted)}: " + str(error)) from None


def split_spec(spec: str) -> tuple[str, str | None, str]:
    """The name, the mode and the text of the options."""
    head, options = spec.partition(":")[::2]
    name, at, mode = head.partition("@")
    return name.strip(), mode.strip() if at else None, options


def with_mode(spec: str, mode: str) -> str:
    name, colon, options = spec.partition(":")
    return f"{name.partition('@')[0]}@{mode}{colon}{options}"


def spec_of(metric: Metric) -> str:
    """The shortest spec of a metric object."""
    defaults = {each.name: each.default for each in dataclasses.fields(metric)}
    options = {name: value for name, value in options_of(metric).items() if value != defaults[name]}
    name = metric.card.name
    if borrows_its_name(type(metric)):
        name = type(metric).__name__
    elif metric.card.numbered and (name.endswith("N") or "order" in options):
        name = f"{name.removesuffix('N')}{options.pop('order', defaults['order'])}"
    listed = ",".join(f"{key}={as_written(value)}" for key, value in options.items())
    return name + (f"@{metric.mode}" if metric.mode else "") + (f":{listed}" if listed else "")


def parse_options(text: str, cls: type) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options that are fields of `cls`, and those of the tokenizer."""
    own = option_types(cls)
    types = own | {name: hint for name, hint in option_types(Tokenizer).items() if name not in own}
    options: dict[str, Any] = {}
    for item in _NEXT_OPTION.split(text) if text else ():
        name, equals, value = (part.strip() for part in item.partition("="))
        if not equals:
            raise InputError(_("Write each option as key=value, not {item}.", item=shortened(item)))
        if name not in types:
            raise unknown(_("option"), name, types)
        if name in options:
            raise InputError(_("{name} is given twice.", name=name))
        options[name] = parse_option(name, value, types[name])
    for_tokenizer = {name: options.pop(name) for name in list(options) if name not in own}
    return options, for_tokenizer
