"""Specs: `name[@mode][:key=value,...]`."""

import dataclasses
import re
from typing import Any, NamedTuple

from koeval._errors import InputError, shortened, unknown
from koeval._text.tokenizer import Tokenizer
from koeval.metrics._base import Metric
from koeval.metrics._options import as_written, option_types, options_of, parse_option
from koeval.metrics._registry import lookup

_SPEC = re.compile(r"([^@:]*)(?:@([^:]*))?(?::(.*))?", re.DOTALL)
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
    match = _SPEC.fullmatch(wanted)
    assert match
    cls, options = lookup(match[1].strip())
    try:
        own, general = option_types(cls), option_types(Tokenizer)
        given = _options(match[3], general | own)
        if fixed := options.keys() & given.keys():
            raise InputError(f"The name already sets {fixed.pop()}.")
        for_tokenizer = {name: given.pop(name) for name in list(given) if name not in own}
        mode = None if match[2] is None else match[2].strip()
        return Request(wanted, cls(mode=mode, **options, **given), for_tokenizer)
    except InputError as error:
        raise InputError(f"{shortened(wanted)}: {error}") from None


def with_mode(spec: str, mode: str) -> str:
    name, colon, options = spec.partition(":")
    return f"{name.partition('@')[0]}@{mode}{colon}{options}"


def spec_of(metric: Metric) -> str:
    """The shortest spec of a metric object."""
    defaults = {each.name: each.default for each in dataclasses.fields(metric)}
    options = {name: value for name, value in options_of(metric).items() if value != defaults[name]}
    name = metric.card.name
    if metric.card.numbered and (name.endswith("N") or "order" in options):
        name = f"{name.removesuffix('N')}{options.pop('order', defaults['order'])}"
    listed = ",".join(f"{key}={as_written(value)}" for key, value in options.items())
    return name + (f"@{metric.mode}" if metric.mode else "") + (f":{listed}" if listed else "")


def _options(text: str | None, types: dict[str, Any]) -> dict[str, Any]:
    options = {}
    for item in _NEXT_OPTION.split(text) if text else ():
        name, equals, value = (part.strip() for part in item.partition("="))
        if not equals:
            raise InputError(f"Write each option as key=value, not {shortened(item)}.")
        if name not in types:
            raise unknown("option", name, types)
        if name in options:
            raise InputError(f"{name} is given twice.")
        options[name] = parse_option(name, value, types[name])
    return options
