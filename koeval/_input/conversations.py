"""Reads chat messages as turns, in the formats of OpenAI, Anthropic, Gemini and ShareGPT."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, groupby
from typing import Any

from koeval._corpus import TOOL_ROLES, History, Row, Turn
from koeval._input import names
from koeval._input.table import as_json, as_python, parse_list
from koeval._text.validation import checked_text, is_missing, plain_value
from koeval._util.errors import InputError, shortened
from koeval._util.messages import _

_ROLES = {
    **dict.fromkeys(("user", "human", "customer", "사용자", "고객"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "model", "bot", "ai", "챗봇"), "assistant"),
    **dict.fromkeys(("봇", "상담원", "상담사"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("toolcall", "tooluse", "functioncall"), "tool_call"),
    **dict.fromkeys(("tool", "toolresult", "toolresponse", "observation", "ipython"), "tool"),
    **dict.fromkeys(("function", "functionresponse", "functioncalloutput"), "tool"),
}
_ROLE_KEYS = ("role", "from", "type")
_TEXT_KEYS = ("content", "value", "text", "parts", "refusal")
_CALL_KEYS = ("tool_calls", "function_call")
_MEDIA_KEYS = {"image", "audio", "video", "inline_data", "inlineData", "file_data", "fileData"}
_TEXT_PARTS = ("text", "input_text", "output_text", "refusal")
_PASSAGE_KEYS = (
    "utterance", "text", "content", "pagecontent", "value", "sentence", "form", "발화", "내용",
)  # fmt: skip


class Reply(Turn):
    """A turn whose message has `fields` of its own, such as a rating."""

    fields: Mapping[str, object]


def fields_of(turn: Turn) -> Mapping[str, object]:
    return turn.fields if isinstance(turn, Reply) else {}


def is_conversation(cell: object) -> bool:
    messages = parse_list(cell)
    return isinstance(messages, list) and any(_role(_as_message(m)) in _ROLES for m in messages)


def text_key(item: object) -> Any:
    """The key of the text in an object that is a passage or an utterance, or else None."""
    keys = {names.plain(str(key)): key for key in item} if isinstance(item, Mapping) else {}
    return next((keys[name] for name in _PASSAGE_KEYS if name in keys), None)


def turns_of(cell: object, where: str) -> tuple[Turn, ...]:
    """Reasoning and images are left out."""
    messages = list(cell) if isinstance(cell, History) else parse_list(plain_value(cell))
    if not isinstance(messages, list):
        raise InputError(
            _(
                "{where} must be a list of messages, not {value}.",
                where=where,
                value=shortened(cell),
            )
        )
    turns = [
        (turn, _fields(message) if turn.role == "assistant" else {})
        for number, message in enumerate(map(_as_message, messages), 1)
        for turn in _turns(message, _("{where}, turn {number}", where=where, number=number))
    ]
    # If one reply has a field, the others get None. Else they would inherit the last reply's.
    absent = dict.fromkeys(key for turn, fields in turns for key in fields)
    return tuple(
        _reply(turn, absent | fields) if absent and turn.role == "assistant" else turn
        for turn, fields in turns
    )


def last_reply(turns: tuple[Turn, ...], where: str) -> tuple[tuple[Turn, ...], Turn]:
    """The turns before the last reply, and the reply."""
    for place in reversed(range(len(turns))):
        if turns[place].role == "assistant":
            return turns[:place], turns[place]
    raise InputError(_("{where} has no assistant turn with text.", where=where))


def every_reply(rows: Iterable[Row]) -> Iterator[Row]:
    """A row for each assistant turn. The references are those of the last."""
    for row in rows:
        if isinstance(row.history, History):  # it is one turn's row already
            yield row
            continue
        turns = (*row.history, Turn("assistant", row.prediction))
        places = [place for place, turn in enumerate(turns) if turn.role == "assistant"]
        for number, place in enumerate(places, 1):
            yield row._replace(
                id=f"{row.id}#{number}",
                prediction=turns[place].text,
                references=row.references if place == places[-1] else (),
                group=row.group or row.id,
                extras={"turn": number, **row.extras, **fields_of(turns[place])},
                history=History(turns, place),
            )


def _reply(turn: Turn, fields: Mapping[str, object]) -> Reply:
    reply = Reply(*turn)
    reply.fields = fields
    return reply


def _first(message: Mapping[str, Any], keys: Sequence[str]) -> Any:
    return next((plain_value(message[k]) for k in keys if not is_missing(message.get(k))), None)


def _role(message: object) -> str | None:
    role = _first(message, _ROLE_KEYS) if isinstance(message, Mapping) else None
    return None if role is None else names.plain(str(role))


def _as_message(message: Any) -> Any:
    if isinstance(message, tuple) and len(message) == 2:
        return {"role": message[0], "content": message[1]}
    is_langchain = isinstance(message, Mapping) and message.keys() == {"type", "data"}
    return message["data"] if is_langchain else message


def _turns(message: object, where: str) -> list[Turn]:
    """One message may hold tool results, a text and tool calls, which come in that order."""
    if not isinstance(message, Mapping) or (name := _role(message)) is None:
        raise InputError(
            _(
                "{where} must have a role and a content: {value}.",
                where=where,
                value=shortened(message),
            )
        )
    if name == "reasoning":
        return []
    if (role := _ROLES.get(name)) is None:
        raise InputError(
            _(
                "{where} has the role {role}. Use user, assistant, system or tool.",
                where=where,
                role=shortened(_first(message, _ROLE_KEYS)),
            )
        )
    if role in TOOL_ROLES:
        return [_tool_turn(role, message)]
    content = _first(message, _TEXT_KEYS)
    calls = _first(message, _CALL_KEYS) or []
    tools = [_tool_turn("tool_call", c) for c in (calls if isinstance(calls, list) else [calls])]
    if isinstance(content, Mapping | list):
        parts = content if isinstance(content, list) else [content]
        tools += [_tool_part(part) for part in parts if _is_tool_part(part)]
        content = _joined(parts, where)
    if content is None and not tools:
        raise InputError(_("{where} has no content.", where=where))
    text = checked_text("" if content is None else content, where)
    said = [Turn(role, text)] if text.strip() or not tools else []
    return [t for t in tools if t.role == "tool"] + said + [t for t in tools if t.role != "tool"]


def _joined(parts: Sequence[object], where: str) -> str:
    """Citations split a sentence into parts that carry their own spaces. Other parts are lines."""
    is_cited = any(_first(part, ["citations"]) for part in parts if isinstance(part, Mapping))
    runs = groupby((_part_texts(part, where) for part in parts), bool)  # a tool call ends a run
    glue = "" if is_cited else "\n"
    return "\n".join(glue.join(chain(*run)) for has_text, run in runs if has_text)


def _tool_part(part: Mapping[str, Any]) -> Turn:
    """Anthropic names a part's kind in `type`. Gemini uses the kind as the part's only key."""
    kind = part.get("type") or next(k for k in part if part[k] is not None and _is_tool_kind(k))
    role = "tool" if "result" in kind.lower() or "response" in kind.lower() else "tool_call"
    return _tool_turn(role, part if part.get("type") else part[kind])


def _tool_turn(role: str, message: Any) -> Turn:
    if not isinstance(message, Mapping):
        return Turn(role, _tool_text(message))
    call = message.get("function") or message
    if role == "tool_call" and isinstance(call, Mapping) and call.get("name"):
        arguments = _first(call, ("arguments", "args", "input"))
        return Turn(role, f"{call['name']}({_tool_text(arguments)})")
    return Turn(role, _tool_text(_first(message, (*_TEXT_KEYS, "output", "response", "result"))))


def _tool_text(value: Any) -> str:
    """JSON is written again, so that Korean saved as \\uXXXX can be read and searched."""
    if isinstance(value, list) and all(isinstance(p, Mapping) and p.get("text") for p in value):
        return "\n".join(_tool_text(part["text"]) for part in value)
    if isinstance(value, str) and "\\u" in value:
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if value is None or isinstance(value, str):
        return str(value or "")
    return as_json(value)


def _is_tool_kind(kind: str) -> bool:
    return "tool" in kind or "function" in kind


def _is_tool_part(part: object) -> bool:
    if not isinstance(part, Mapping):
        return False
    kind = str(part.get("type") or " ".join(str(key) for key in part if part[key] is not None))
    return _is_tool_kind(kind)


def _part_texts(part: object, where: str) -> list[str]:
    if not isinstance(part, Mapping):
        return [checked_text(part, _("{where}, the text of a part", where=where))]
    text = _first(part, _TEXT_KEYS)
    if part.get("type") in _TEXT_PARTS or (part.get("type") is None and text is not None):
        return [] if part.get("thought") else _part_texts(text, where)
    if part.get("type") is None and not _is_tool_part(part) and not part.keys() & _MEDIA_KEYS:
        raise InputError(
            _(
                "{where} has a part with no type and no text: {value}.",
                where=where,
                value=shortened(part),
            )
        )
    return []


def _fields(message: Mapping[str, Any]) -> dict[str, object]:
    return {
        key: as_python(value)
        for key, value in message.items()
        if isinstance(key, str) and key not in (*_ROLE_KEYS, *_TEXT_KEYS, *_CALL_KEYS)
        if isinstance(value, str | int | float | None)
        if not names.is_known(key) and not names.is_id_like(key)
    }
