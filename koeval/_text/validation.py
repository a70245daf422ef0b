"""Checks on the texts that callers pass in."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

from koeval._util.errors import InputError, shortened
from koeval._util.limits import MAX_TEXT_CHARACTERS
from koeval._util.messages import _


def checked_text(value: object, where: str) -> str:
    if isinstance(value, str) and len(value) <= MAX_TEXT_CHARACTERS:
        return str(value)
    if isinstance(value, str):
        problem = _(
            "{where} has {size:,} characters; the limit is {limit:,}.",
            where=where,
            size=len(value),
            limit=MAX_TEXT_CHARACTERS,
        )
    elif is_missing(value):
        problem = _(
            '{where} is missing ({value!r}). For an empty text, give "".', where=where, value=value
        )
    else:
        kind, shown = type(value).__name__, shortened(value)
        problem = _("{where} is {type}, not text: {value}.", where=where, type=kind, value=shown)
        if isinstance(value, list):
            problem += " " + _('If it holds tokens, give " ".join(tokens).')
    raise InputError(problem)


def checked_texts(values: object, name: str) -> list[str]:
    return [
        checked_text(value, f"{name}[{row}]") for row, value in enumerate(as_list(values, name))
    ]


def as_list(values: object, name: str) -> list[Any]:
    """The items of a list, tuple, array, Series or generator."""
    if isinstance(values, str | bytes):
        raise InputError(
            _(
                "{name} must be a list, not one string. For a single text, write [text]; "
                "for a file, use koeval.read.",
                name=name,
            )
        )
    # Iterating these would give keys, column names or no fixed order.
    misleading = isinstance(values, Mapping | Set) or hasattr(values, "columns")
    if misleading or not isinstance(values, Iterable) or getattr(values, "ndim", 1) == 0:
        raise InputError(
            _("{name} must be a list, not {type}.", name=name, type=type(values).__name__)
        )
    return list(values.tolist() if hasattr(values, "tolist") else values)


def one_or_more(value: Any) -> list[Any]:
    """An argument that may be None, one thing or a list of them."""
    if value is None:
        return []
    is_one = isinstance(value, str | bytes) or hasattr(value, "columns")
    return list(value) if isinstance(value, Iterable) and not is_one else [value]


def plain_value(cell: Any) -> Any:
    """Python's own lists and numbers, in place of NumPy's."""
    if isinstance(cell, tuple):
        return list(cell)
    return cell.tolist() if hasattr(cell, "tolist") else cell


def is_missing(value: object) -> bool:
    """None, NaN, or pandas' NA or NaT."""
    if isinstance(value, (str, list, tuple, dict)):
        return False
    return value is None or str(value) in ("nan", "<NA>", "NaT")
