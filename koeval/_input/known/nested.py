"""JSON layouts in which a record is not simply one row."""

import re
from typing import Any

from koeval._errors import InputError, shortened
from koeval._input.layout import HISTORY_LENGTH, Layout, Record, Records, Table
from koeval._input.paths import ABSENT, value_at
from koeval._input.written import as_list_if_written
from koeval._text.validation import plain_value

_ONE_TURN = re.compile(r"(?:outputs|references|questions)\[(-?[0-9]{1,9})\]")


def squad(table: Table, layout: Layout) -> Records:
    """An article has paragraphs, and a paragraph has questions. KorQuAD 2 has no paragraphs."""
    for where, article in table.records:
        place = f"{table.name}, {where}"
        is_split = "paragraphs" in article
        for paragraph in _objects(article, "paragraphs", place) if is_split else [article]:
            shared = {"title": article.get("title"), "context": paragraph.get("context")}
            for question in _objects(paragraph, "qas", place):
                yield f"{where}, question {shortened(question.get('id'))}", {**shared, **question}


def logickor(table: Table, layout: Layout) -> Records:
    """Questions, outputs and references run side by side, an item a turn.

    Every turn is a row, unless a column such as `outputs[0]` chooses one.
    """
    chosen = {int(m[1]) for m in map(_ONE_TURN.fullmatch, layout.names()) if m}
    if len(chosen) > 1:
        raise InputError(f"{table.name}: name the columns of one turn, or none for all turns.")
    for number, (where, record) in enumerate(table.records, 1):
        place = f"{table.name}, {where}"
        questions, outputs = (_list(record, key, place) for key in ("questions", "outputs"))
        has_references = bool(record.get("references"))
        gold = _list(record, "references", place) if has_references else [None] * len(outputs)
        if not len(questions) == len(outputs) == len(gold):
            raise InputError(f"{place}: questions, outputs and references differ in number.")
        if not all(-len(outputs) <= turn < len(outputs) for turn in chosen):
            raise InputError(f"{place} has only {len(outputs)} turns.")
        id = record.get("id", number)
        messages = [
            {"role": role, "content": text}
            for pair in zip(questions, outputs, strict=True)
            for role, text in zip(("user", "assistant"), pair, strict=True)
        ]
        for turn in [each % len(outputs) for each in chosen] or range(len(outputs)):
            row = {**record, "output": outputs[turn], "turn": turn + 1, "question": questions[turn]}
            row |= {"messages": messages[: 2 * turn + 1], HISTORY_LENGTH: 2 * turn + 1}
            row |= {} if layout.reference else {"references": gold[turn]}
            yield where, row if chosen else {"group": id, **row, "id": f"{id}#{turn + 1}"}


def answered_requests(table: Table, layout: Layout) -> Records:
    """A request that failed has no answer to score, not even an empty one."""
    for where, record in table.records:
        causes = (value_at(record, path) for path in ("error", "response.body.error"))
        if cause := next((each for each in causes if each and each is not ABSENT), None):
            raise InputError(
                f"{table.name}, {where}: the request {shortened(record.get('custom_id'))} failed "
                f"({shortened(cause, 200)}). Send it again, or delete the row."
            )
        yield where, record


def _list(record: Record, key: str, place: str) -> list[Any]:
    if not isinstance(found := as_list_if_written(plain_value(record.get(key))), list):
        raise InputError(f"{place}: {key!r} must be a list, not {shortened(found)}.")
    return found


def _objects(record: Record, key: str, place: str) -> list[Record]:
    if not all(isinstance(item, dict) for item in _list(record, key, place)):
        raise InputError(f"{place}: {key!r} must be a list of objects.")
    return _list(record, key, place)
