"""Specs: `name[@mode][:key=value,...]`."""

import dataclasses
import re
from typing import Any, NamedTuple

from koeval._errors import InputError, shortened, unknown
from koeval._text.tokenizer import Tokenizer
from koeval.metrics._base import Metric
from koeval.metrics._options import as_written, option_types, options_of, parse_option, secrets_of
from koeval.metrics._registry import borrows_its_name, lookup

_NEXT_OPTION = re.compile(r",(?=\s*\w+\s*=)")  # any other comma is part of a value


class Request(NamedTuple):
    """A metric as someone asked for it. A spec can also set the tokenizer's options."""

    spec: str
    metric: Metric
    tokenizer_options: dict[str, Any]


def request(wanted: object) -> Request:
    if isinstance(wanted, Metric):
        return Request(spec_of(wanted), wanted, {})
    if not isinstance(wanted, str):
        raise InputError(f"A metric is a spec or a metric object, not {shortened(wanted)}.")
    name, mode, written = split_spec(wanted)
    cls, options = lookup(name)
    for field in secrets_of(cls):
        if re.search(rf"(?:^|,)\s*{field}\s*=", written):  # results are keyed by their specs
            raise InputError(
                f"{field} is a secret, which a spec cannot hold. Pass a {name} object."
            )
    try:
        given, for_tokenizer = parse_options(written, cls)
        if fixed := options.keys() & given.keys():
            raise InputError(f"The name already sets {fixed.pop()}.")
        return Request(wanted, cls(mode=mode, **options, **given), for_tokenizer)
    except InputError as error:
        raise InputError(f"{shortened(wanted)}: {error}") from None


def split_spec(spec: str) -> tuple[str, str | None, str]:
    """The name, the mode and the text of the options."""
    head, _, options = spec.partition(":")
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
            raise InputError(f"Write each option as key=value, not {shortened(item)}.")
        if name not in types:
            raise unknown("option", name, types)
        if name in options:
            raise InputError(f"{name} is given twice.")
        options[name] = parse_option(name, value, types[name])
    for_tokenizer = {name: options.pop(name) for name in list(options) if name not in own}
    return options, for_tokenizer
