"""One cell as a name, a text, references or a source."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeGuard

from koeval._errors import InputError, shortened
from koeval._input import headings
from koeval._input.conversations import is_conversation, last_reply, turns_of
from koeval._limits import MAX_TEXT_CHARACTERS
from koeval._text.clean import clean
from koeval._text.validation import checked_text, is_missing

_SPEAKER = re.compile("^(speaker|participant)(id|name)?$|^(role|from|name|발?화자)$")
_SAID = ("utterance", "text", "content", "pagecontent", "value", "sentence", "form", "발화", "내용")


def as_name(value: object) -> str:
    """An id, a system or a group, as text."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return clean(str(value)).strip()


def is_flat(cell: object) -> bool:
    items = cell if isinstance(cell, list) else [cell]
    return not any(isinstance(item, Mapping | list | tuple) for item in items)


def is_readable(cell: object, as_source: bool) -> bool:
    """Whether a cell holds texts, and is not an object with fields of another meaning."""
    items = cell if isinstance(cell, list) else [cell]
    if as_source and isinstance(cell, list) and all(map(_said_key, items)):
        return True
    return is_conversation(items) or is_flat(cell)


def is_plain_text(value: object) -> TypeGuard[str]:
    """The quick test that nearly every cell passes."""
    return type(value) is str and len(value) <= MAX_TEXT_CHARACTERS


def text_of(value: object, path: str) -> str:
    """A text, a number, or the text of a chat message."""
    if is_plain_text(value):
        return value
    if isinstance(value, Mapping | list):
        messages = value if isinstance(value, list) else [value]
        if is_conversation(messages):
            return last_reply(turns_of(messages, repr(path)), repr(path))[1].text
    is_number = isinstance(value, int | float) and not is_missing(value)
    return checked_text(str(value) if is_number else value, repr(path))


def real_references(given: Sequence[str | None]) -> tuple[str, ...]:
    """A null is no reference, nor is a blank among several. A sole blank is an empty text."""
    if len(given) == 1:
        return () if given[0] is None else (given[0],)
    return tuple(
        text for text in given if text and ("가" <= text[0] <= "힣" or clean(text).strip())
    )


def source_of(value: object, path: str) -> str:
    """Sentences, passages or turns are joined by line breaks, each turn as `speaker: text`."""
    if isinstance(value, list):
        value = "\n".join(_line(item, path) for item in value if not is_missing(item))
    return "" if is_missing(value) else text_of(value, path)


def items_of(value: object, path: str) -> tuple[str, ...]:
    """The items of a source that is a list. A null stays as an empty text, to keep the numbers."""
    items = value if isinstance(value, list) else ()
    return tuple("" if is_missing(item) else _line(item, path) for item in items)


def _line(item: Any, path: str) -> str:
    if (key := _said_key(item)) is None:
        return text_of(item, path)
    text = "" if is_missing(item[key]) else source_of(item[key], path)
    speakers = (item[key] for key in item if _SPEAKER.search(headings.plain(str(key))))
    speaker = next((each for each in speakers if not is_missing(each)), "")
    if isinstance(speaker, Mapping):
        speaker = speaker.get("name") or speaker.get("id") or speaker
    if isinstance(speaker, Mapping | list):
        raise InputError(f"{path!r} has a speaker that is no name: {shortened(speaker)}.")
    return f"{name}: {text}" if (name := as_name(speaker)) else text


def _said_key(item: object) -> Any:
    keys = {headings.plain(str(key)): key for key in item} if isinstance(item, Mapping) else {}
    return next((keys[name] for name in _SAID if name in keys), None)
