"""Reads JSON Lines and JSON documents, and finds the list of rows in a document."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from koeval._input import names
from koeval._input.conversations import is_conversation
from koeval._input.table import (
    ABSENT,
    LINE,
    MAP_KEY,
    MAP_VALUE,
    Number,
    Place,
    ReadOptions,
    Record,
    Records,
    top_field,
    value_at,
)
from koeval._util.errors import InputError, first_few
from koeval._util.files import open_text
from koeval._util.limits import MAX_JSON_DEPTH
from koeval._util.messages import _

_USUAL_LISTS = ("documents", "data", "rows", "records", "items", "results", "samples")
_SEGMENT_LISTS = ("segments", "chunks", "transcription")  # of Whisper and its ports


def read_json(
    path: Path, name: str, options: ReadOptions, warnings: list[str], id: str | None = None
) -> Records:
    """A file is JSON Lines if its first line is whole and more follow, whatever its suffix.

    In a folder, Whisper's output for one recording is one row, and `id` names that row.
    """
    with open_text(path, options.encoding) as file:
        lines = ((number, line) for number, line in enumerate(file, 1) if line.strip())
        head = [each for each in (next(lines, None), next(lines, None)) if each]
        if len(head) == 2 and _is_whole(head[0][1]):
            for number, line in chain(head, lines):
                yield _record(_parse(line, name, number), name, Place("line", number))
        elif head:
            file.seek(0)
            document = _parse(file.read(), name, 1)
            if id and not options.records and (segments := _segments(document)):
                document = [{"id": id, "text": " ".join(s["text"].strip() for s in segments)}]
            rows = _rows_by_id(document, name, options, warnings) or _rows(document, name, options)
            yield from (_record(row, name, Place("record", n)) for n, row in enumerate(rows, 1))


def _record(value: Any, name: str, place: Place) -> tuple[Place, Record]:
    if isinstance(value, str):
        return place, {LINE: value}
    if _is_chat(value):
        return place, {"messages": value}
    if not isinstance(value, dict):
        raise InputError(_("{place} is not a JSON object.", place=place.within(name)))
    return place, value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        key = Counter(key for key, value in pairs).most_common(1)[0][0]
        raise InputError(_("the key {key!r} is repeated.", key=key))
    return found


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_int=Number, parse_float=Number, parse_constant=float
)


def _is_whole(line: str) -> bool:
    try:
        json.loads(line, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True


def _parse(text: str, name: str, line: int) -> Any:
    try:
        value = _DECODER.decode(text.removeprefix("\ufeff").rstrip())
        if text.count("[") + text.count("{") <= MAX_JSON_DEPTH or not _is_too_deep(value):
            return value
    except json.JSONDecodeError as error:
        reason, column = error.msg.removesuffix(" at"), error.colno
        problem = _("not valid JSON ({reason} at column {column}).", reason=reason, column=column)
        raise Place("line", line + error.lineno - 1).error(name, problem) from None
    except InputError as error:
        raise Place("line", line).error(name, error) from None
    except RecursionError:
        pass
    problem = _("JSON may nest at most {limit} levels deep.", limit=MAX_JSON_DEPTH)
    raise Place("line", line).error(name, problem)


def _is_too_deep(value: Any) -> bool:
    level, depth = [value], 0
    while level := [each for each in level if isinstance(each, dict | list)]:
        level = [v for each in level for v in (each.values() if isinstance(each, dict) else each)]
        depth += 1
    return depth > MAX_JSON_DEPTH


def _rows_by_id(document: Any, name: str, options: ReadOptions, warnings: list[str]) -> list[Any]:
    """The rows of `{id: text}`, `{id: [texts]}` or `{id: record}`, if the document is one."""
    if not isinstance(document, dict) or options.records:
        return []
    named = {names.plain(top_field(path)) for path in options.columns()}
    if any(names.is_known(key) or names.plain(key) in named for key in document):
        return []
    cells = list(document.values())
    items = [item for cell in cells for item in (cell if isinstance(cell, list) else [cell])]
    has_digits = any(map(str.isdigit, "".join(document)))
    if all(item is None or isinstance(item, str) for item in items):
        if items and not has_digits:
            keys = first_few(list(document), 3)
            warnings.append(_("{path}: the keys {keys} are read as ids.", path=name, keys=keys))
        return [{MAP_KEY: key, MAP_VALUE: cell} for key, cell in document.items()]
    if has_digits and all(isinstance(c, dict) and any(map(names.is_output, c)) for c in cells):
        return [{"id": key, **cell} for key, cell in document.items()]
    return []


def _rows(document: Any, name: str, options: ReadOptions) -> list[Any]:
    """A document is a list of rows, holds such a list, holds columns, or is one row."""
    if isinstance(document, list) and not _is_chat(document):
        return document
    if not isinstance(document, dict):
        return [document]
    if options.records:
        if not isinstance(found := value_at(document, options.records), list):
            problem = _("{path} has no list at {field!r}.", path=name, field=options.records)
            fields = _("Fields found: {names}.", names=first_few(list(document), 20))
            raise InputError(problem + " " + fields)
        return found
    is_answer = any(
        value_at(document, f"choices[0].{k}") is not ABSENT for k in ("message", "turns")
    )
    if is_answer or any(map(_is_chat, document.values())):
        return [document]
    lists = dict(_lists_of_objects(document))
    likely = [path for path in lists if names.plain(path.rpartition(".")[2]) in _USUAL_LISTS]
    likely = likely or [path for path in lists if _has_predictions(lists[path][0])]
    paths = likely or [path for path in lists if path in document]
    # Beside its list of rows, a report may have a "summary" of its own, but no "prediction".
    own = [k for k, v in document.items() if k not in likely and not (paths and type(v) is dict)]
    has_output = _has_predictions(own) if likely else any(map(names.is_output, own))
    if has_output or any(map(options.names_column, own)):
        return list(_rows_of_columns(document, name)) or [document]
    if len(paths) > 1:
        problem = _("{path} has several lists: {names}.", path=name, names=first_few(paths))
        raise InputError(problem + " " + _("Name one with {option}.", option="--records"))
    return lists[paths[0]] if paths else [document]


def _lists_of_objects(document: dict[str, Any]) -> Iterator[tuple[str, list[Any]]]:
    """Each with its path, at the top of the document or one level down."""
    for key, value in document.items():
        inner = value.items() if isinstance(value, dict) else ()
        for path, items in [(key, value), *((f"{key}.{k}", v) for k, v in inner)]:
            if isinstance(items, list) and items and isinstance(items[0], dict):
                yield path, items


def _has_predictions(fields: Any) -> bool:
    return bool(names.find(fields, "prediction", "likely prediction", "likely answer"))


def _segments(document: Any) -> list[dict[str, str]]:
    """The timed segments of a transcript, if the document is one."""
    is_plain = isinstance(document, dict) and not any(map(names.is_output, document))
    for key in _SEGMENT_LISTS if is_plain else ():
        items = document.get(key)
        if isinstance(items, list) and all(isinstance(value_at(i, "text"), str) for i in items):
            return items
    return []


def _is_chat(value: Any) -> bool:
    """Whether a list is the messages of one row, and not rows that happen to have a role."""
    if not isinstance(value, list) or not is_conversation(value):
        return False
    fields = {key for item in value if isinstance(item, dict) for key in item}
    return not any(map(names.is_output, fields)) and bool(fields & {"content", "value", "parts"})


def _rows_of_columns(document: dict[str, Any], name: str) -> Iterator[dict[str, Any]]:
    """The rows of `{"prediction": [...], "reference": [...]}`, or of what pandas writes."""
    columns = list(document.values())
    if all(isinstance(each, dict) and each.keys() == columns[0].keys() for each in columns):
        columns = [[each[row] for row in columns[0]] for each in columns]
    if all(isinstance(each, list) for each in columns):
        if len(set(map(len, columns))) > 1:
            sizes = ", ".join(f"{key}: {len(column)}" for key, column in document.items())
            raise InputError(
                _("The lists in {path} differ in length ({sizes}).", path=name, sizes=sizes)
            )
        yield from (dict(zip(document, row, strict=True)) for row in zip(*columns, strict=True))
