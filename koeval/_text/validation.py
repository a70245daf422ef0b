"""Checks on the texts that callers pass in."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

from koeval._errors import InputError, shortened
from koeval._limits import MAX_TEXT_CHARACTERS


def checked_text(value: object, where: str) -> str:
    if not isinstance(value, str):
        if is_missing(value):
            raise InputError(f'{where} is missing ({value!r}). For an empty text, give "".')
        hint = ' If it holds tokens, give " ".join(tokens).' if isinstance(value, list) else ""
        raise InputError(f"{where} is {type(value).__name__}, not text: {shortened(value)}.{hint}")
    if len(value) > MAX_TEXT_CHARACTERS:
        raise InputError(
            f"{where} has {len(value):,} characters; the limit is {MAX_TEXT_CHARACTERS:,}."
        )
    return str(value)


def checked_texts(values: object, name: str) -> list[str]:
    return [
        checked_text(value, f"{name}[{row}]") for row, value in enumerate(as_list(values, name))
    ]


def as_list(values: object, name: str) -> list[Any]:
    """The items of a list, tuple, array, Series or generator."""
    if isinstance(values, str | bytes):
        raise InputError(
            f"{name} must be a list, not one string. For a single text, write [text]; "
            "for a file, use koeval.read."
        )
    # Iterating these would give keys, column names or no fixed order.
    misleading = isinstance(values, Mapping | Set) or hasattr(values, "columns")
    if misleading or not isinstance(values, Iterable) or getattr(values, "ndim", 1) == 0:
        raise InputError(f"{name} must be a list, not {type(values).__name__}.")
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
