"""JSON Lines, JSON documents and folders of them."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from koeval._errors import InputError, first_few
from koeval._input import headings
from koeval._input.conversations import is_conversation
from koeval._input.layout import LINE, MAP_KEY, MAP_VALUE, Layout, Number, Records
from koeval._input.paths import ABSENT, top_field, value_at
from koeval._limits import MAX_JSON_DEPTH
from koeval._textfile import open_text

_USUAL_LISTS = ("documents", "data", "rows", "records", "items", "results")


def read_json(path: Path, name: str, layout: Layout, warnings: list[str]) -> Records:
    """Whatever its suffix, a file is JSON Lines if its first line is whole and more follow."""
    with open_text(path, layout.encoding) as file:
        lines = ((number, line) for number, line in enumerate(file, 1) if line.strip())
        head = [each for each in (next(lines, None), next(lines, None)) if each]
        if len(head) == 2 and _is_whole(head[0][1]):
            for number, line in chain(head, lines):
                yield _record(_parse(line, name, number), name, f"line {number}")
        elif head:
            file.seek(0)
            document = _parse(file.read(), name, 1)
            items = _by_id(document, name, layout, warnings) or _items(document, name, layout)
            yield from (_record(item, name, f"record {n}") for n, item in enumerate(items, 1))


def read_json_files(
    folder: Path, files: Sequence[Path], layout: Layout, warnings: list[str]
) -> Records:
    for file in files:
        for where, record in read_json(folder / file, str(folder / file), layout, warnings):
            yield f"{file}, {where}", record


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        keys = [key for key, _ in pairs]
        raise InputError(
            f"the key {next(k for k in keys if found.pop(k, ABSENT) is ABSENT)!r} is repeated"
        )
    return found


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_int=Number, parse_float=Number, parse_constant=float
)


def _is_whole(line: str) -> bool:
    try:
        _DECODER.decode(line)
    except (json.JSONDecodeError, RecursionError):
        return False
    except InputError:
        pass
    return True


def _parse(text: str, name: str, line: int) -> Any:
    too_deep = f"JSON may nest at most {MAX_JSON_DEPTH} levels deep"
    try:
        value = _DECODER.decode(text.removeprefix("\ufeff").rstrip())
        if text.count("[") + text.count("{") <= MAX_JSON_DEPTH or not _too_deep(value):
            return value
        cause = too_deep
    except json.JSONDecodeError as error:
        line += error.lineno - 1
        cause = f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
    except InputError as error:
        cause = str(error)
    except RecursionError:
        cause = too_deep
    raise InputError(f"{name}, line {line}: {cause}.")


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_JSON_DEPTH):
        inner = (v for each in level for v in _children(each))
        level = [each for each in inner if isinstance(each, dict | list)]
    return bool(level)


def _children(value: Any) -> Any:
    return value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()


def _by_id(document: Any, name: str, layout: Layout, warnings: list[str]) -> list[Any]:
    """The rows of `{id: text}`, `{id: [texts]}` or `{id: record}`, if the document is one."""
    if not isinstance(document, dict) or layout.records:
        return []
    named = {headings.plain(top_field(path)) for path in layout.names()}
    if any(headings.is_known(key) or headings.plain(key) in named for key in document):
        return []
    cells = list(document.values())
    items = [item for cell in cells for item in (cell if isinstance(cell, list) else [cell])]
    has_digits = any(map(str.isdigit, "".join(document)))
    if all(item is None or isinstance(item, str) for item in items):
        if items and not has_digits:
            warnings.append(f"{name}: the keys {first_few(list(document), 3)} are read as ids.")
        return [{MAP_KEY: key, MAP_VALUE: cell} for key, cell in document.items()]
    if has_digits and all(
        isinstance(c, dict) and any(map(headings.is_text_column, c)) for c in cells
    ):
        return [{"id": key, **cell} for key, cell in document.items()]
    return []


def _items(document: Any, name: str, layout: Layout) -> list[Any]:
    """A document's records: itself, the list that it is or holds, or its columns side by side."""
    if isinstance(document, list) and not _is_chat(document):
        return document
    if not isinstance(document, dict):
        return [document]
    if layout.records:
        if not isinstance(found := value_at(document, layout.records), list):
            fields = first_few(list(document), 20)
            raise InputError(f"{name} has no list at {layout.records!r}. Its fields: {fields}.")
        return found
    if any(map(_is_chat, document.values())):
        return [document]
    lists = [k for k, v in document.items() if isinstance(v, list) and v and isinstance(v[0], dict)]
    usual = [key for key in lists if headings.plain(key) in _USUAL_LISTS]
    # A wrapper may have a "summary" of its own, but hardly a "prediction".
    is_record = headings.is_text_column if not usual else headings.hints_at_predictions
    if any(map(is_record, document)) or layout.names() & document.keys():
        return list(_side_by_side(document, name)) or [document]
    lists = usual or lists
    if len(lists) > 1:
        raise InputError(f"{name} has several lists: {first_few(lists)}. Name one with --records.")
    return list(document[lists[0]]) if lists else [document]


def _is_chat(value: Any) -> bool:
    """Whether a list is the messages of one row, and not rows that happen to have a role."""
    if not isinstance(value, list) or not is_conversation(value):
        return False
    fields = {key for item in value if isinstance(item, dict) for key in item}
    return not any(map(headings.is_text_column, fields)) and bool(
        fields & {"content", "value", "parts"}
    )


def _side_by_side(document: dict[str, Any], name: str) -> Iterator[dict[str, Any]]:
    """The rows of `{"prediction": [...], "reference": [...]}`, or of what pandas writes."""
    columns = list(document.values())
    if all(isinstance(each, dict) and each.keys() == columns[0].keys() for each in columns):
        columns = [[each[row] for row in columns[0]] for each in columns]
    if all(isinstance(each, list) for each in columns):
        if len(set(map(len, columns))) > 1:
            sizes = ", ".join(f"{key}: {len(column)}" for key, column in document.items())
            raise InputError(f"The lists in {name} differ in length ({sizes}).")
        yield from (dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True))


def _record(value: Any, name: str, where: str) -> tuple[str, dict[str, Any]]:
    if isinstance(value, str):
        return where, {LINE: value}
    if _is_chat(value):
        return where, {"messages": value}
    if not isinstance(value, dict):
        raise InputError(f"{name}, {where} is not a JSON object.")
    return where, value
