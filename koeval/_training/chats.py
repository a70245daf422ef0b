"""The text in a cell of a conversational data set, which is a list of messages."""

from collections.abc import Mapping
from typing import Any


def said_last(cell: Any, role: str) -> Any:
    """The role's last words, if the cell holds messages. Any other cell is returned as it is."""
    messages = [cell] if isinstance(cell, Mapping) else cell
    if not (isinstance(messages, list | tuple) and messages and all(map(_is_message, messages))):
        return cell
    texts = [_text(each.get("content")) for each in messages if each.get("role", role) == role]
    return next(filter(None, reversed(texts)), "")  # a call of a tool has no words


def _is_message(item: Any) -> bool:
    return isinstance(item, Mapping) and ("role" in item or "content" in item)


def _text(content: Any) -> Any:
    if isinstance(content, list):  # parts, of which some may be images
        return "".join(
            each if isinstance(each, str) else each.get("text") or "" for each in content
        )
    return content
