"""A metric's options are its fields, and their annotations say what values they take."""

import dataclasses
import functools
import math
import os
import types
import typing
from contextlib import suppress
from typing import Any, Literal, TypeVar

import numpy as np

from koeval._util.errors import InputError, shortened, unknown
from koeval._util.messages import _, join

File = str | os.PathLike[str]
T = TypeVar("T")

_ROLE = "koeval"
_WORDS = {"none": None, "true": True, "false": False, "yes": True, "no": False}
_TYPE_NAMES = {
    int: _("a whole number"),
    float: _("a number"),
    bool: _("true or false"),
    str: _("a string"),
}


def setting(default: T) -> T:
    """A field that says how to run, such as a device. It stays out of the signature."""
    return dataclasses.field(default=default, compare=False, metadata={_ROLE: "setting"})


def rare(default: T) -> T:
    """An option that few use. The signature names it only if it is not at its default."""
    return dataclasses.field(default=default, metadata={_ROLE: "rare"})


def secret() -> Any:
    """A field, such as a key, that no spec, signature, repr or pickle holds. It starts as None."""
    return dataclasses.field(default=None, compare=False, repr=False, metadata={_ROLE: "secret"})


def secrets_of(cls: Any) -> list[str]:
    return [each.name for each in dataclasses.fields(cls) if each.metadata.get(_ROLE) == "secret"]


@functools.cache
def option_types(cls: Any) -> dict[str, Any]:
    """Of the fields that a spec can give: options and settings."""
    hints = typing.get_type_hints(cls)
    names = [each.name for each in dataclasses.fields(cls) if each.init]
    return {name: hints[name] for name in names if name not in ("mode", "state", *secrets_of(cls))}


def options_of(metric: Any) -> dict[str, Any]:
    """The fields that decide the number."""
    others = {
        each.name
        for each in dataclasses.fields(metric)
        if (role := each.metadata.get(_ROLE))
        and (role != "rare" or getattr(metric, each.name) == each.default)
    }
    names = option_types(metric.__class__)
    return {name: getattr(metric, name) for name in names if name not in others}


def file_options(cls: Any) -> set[str]:
    """The options that name a file or a model."""
    types = option_types(cls)
    return {name for name, hint in types.items() if os.PathLike[str] in _alternatives(hint)}


def check_types(metric: Any) -> None:
    for name, hint in option_types(metric.__class__).items():
        value = getattr(metric, name)
        if isinstance(value, np.generic):  # as a sweep over np.arange gives
            object.__setattr__(metric, name, value := value.item())
        if not _fits(value, hint):
            raise _refusal(name, value, hint)
        if hint is float:  # 2 and 2.0 must give one signature
            object.__setattr__(metric, name, float(value))


def parse_option(name: str, text: str, hint: Any) -> object:
    """The value that `text` stands for in a spec."""
    readings: list[object] = [text]
    if typing.get_origin(hint) is not Literal and text.lower() in _WORDS:
        readings.insert(0, _WORDS[text.lower()])
    for number in (int, float):
        with suppress(ValueError):
            readings.append(number(text))
    if text in ("0", "1"):
        readings.append(text == "1")
    for reading in readings:
        if _fits(reading, hint):
            return reading
    raise _refusal(name, text, hint)


def as_written(value: object) -> str:
    """A value as a spec would give it."""
    if value is None or isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _alternatives(hint: Any) -> tuple[Any, ...]:
    is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    return typing.get_args(hint) if is_union else (hint,)


def _fits(value: object, hint: Any) -> bool:
    return any(_is(value, each) for each in _alternatives(hint))


def _is(value: object, hint: Any) -> bool:
    if typing.get_origin(hint) is Literal:
        return isinstance(value, str | int) and value in typing.get_args(hint)
    if hint is Any:
        return True
    if isinstance(value, bool):
        return hint is bool
    if hint is float:
        return isinstance(value, int | float) and abs(value) < 1e300 and not math.isnan(value)
    return isinstance(value, typing.get_origin(hint) or hint)


def _refusal(name: str, value: object, hint: Any) -> InputError:
    if typing.get_origin(hint) is Literal:
        return unknown(_("value of {name}", name=name), value, map(str, typing.get_args(hint)))
    kinds = [_TYPE_NAMES[each] for each in _alternatives(hint) if each in _TYPE_NAMES]
    return InputError(
        _(
            "{name} must be {kinds}, not {value}.",
            name=name,
            kinds=join(_(" or "), kinds) or hint,
            value=shortened(value),
        )
    )
