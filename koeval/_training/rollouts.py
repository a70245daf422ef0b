"""Rows from the columns that a trainer gives a reward. A cell is text or a list of messages."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from koeval._corpus import ONLY_SYSTEM, Row, Turn
from koeval._input import corpus_of_lists, one_length, source_of, turns_of
from koeval._text.validation import as_list, plain_value
from koeval._util.errors import InputError


def rows_of(completions: Any, references: Any, sources: Any, prompts: Any) -> list[Row]:
    """In a data set of mixed tasks, some rows have no reference or no source."""
    given = {"references": references, "sources": sources, "prompts": prompts}
    columns = {"predictions": as_list(completions, "predictions")}
    columns |= {name: as_list(cells, name) for name, cells in given.items() if cells is not None}
    absent = [None] * one_length(columns)
    texts, wanted = (
        [_reply(cell, f"{name}[{n}]") for n, cell in enumerate(columns.get(name, absent))]
        for name in ("predictions", "references")
    )
    rows = corpus_of_lists({ONLY_SYSTEM: texts}, wanted).rows
    return [
        row._replace(source=_source(source), history=_history(prompt))
        for row, source, prompt in zip(
            rows, columns.get("sources", absent), columns.get("prompts", absent), strict=True
        )
    ]


def last_said(turns: Sequence[Turn], role: str) -> str | None:
    return next((turn.text for turn in reversed(turns) if turn.role == role and turn.text), None)


def _reply(cell: Any, where: str) -> Any:
    messages = [cell] if isinstance(cell, Mapping) else plain_value(cell)
    if not (isinstance(messages, list) and messages and isinstance(messages[0], Mapping)):
        return cell
    # A model that is cut off while it reasons has no content, and that must not stop training.
    whole = [
        {"role": "assistant", **each, "content": each.get("content") or ""} for each in messages
    ]
    return last_said(turns_of(whole, where), "assistant") or ""


def _source(cell: Any) -> str | None:
    cell = plain_value(cell)
    return source_of(cell, "sources") if isinstance(cell, str | list) else None


def _history(prompt: Any) -> tuple[Turn, ...]:
    if isinstance(prompt, str):
        return (Turn("user", prompt),)
    with suppress(InputError):  # most metrics do not read it, whatever roles it has
        return () if prompt is None else turns_of(prompt, "prompts")
    return ()
