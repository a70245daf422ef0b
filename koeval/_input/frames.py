"""Rows as columns."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from koeval._corpus import Corpus, History, Row
from koeval._input import headings
from koeval._input.conversations import fields_of
from koeval._input.layout import HISTORY_LENGTH
from koeval._pandas import pd
from koeval._record import TEXT_COLUMNS, as_frame


def frame_of(corpus: Corpus) -> pd.DataFrame:
    """A data frame from which `evaluate` gets the same rows again."""
    rows = list(corpus.rows)
    # `evaluate` finds columns by name again, and must find the same ones.
    extras = {name for row in rows for name in row.extras}
    rivals = set(filter(headings.would_take_a_part, extras))
    if not any(row.references for row in rows):
        rivals |= {n for n in extras if headings.is_text_column(n) and n not in headings.LABEL}
    columns = input_columns(rows, rivals) | _history_columns(rows)
    if any(row.source_items for row in rows):
        columns["passages"] = [list(row.source_items) for row in rows]
    if any(row.source_is_question for row in rows):
        columns["question"] = [row.source if row.source_is_question else None for row in rows]
    frame = as_frame(columns)
    frame.attrs.update(warnings=corpus.warnings, layout=corpus.layout)
    return frame


def input_columns(rows: Sequence[Row], taken: Collection[str] = ()) -> dict[str, list[Any]]:
    """The rows by column. A column of the user's whose name is taken becomes "input.<name>"."""
    columns: dict[str, list[Any]] = {
        "system": [row.system for row in rows],
        "id": [row.id for row in rows],
        "prediction": [row.prediction for row in rows],
        "references": [list(row.references) or None for row in rows],
        "source": [row.source for row in rows],
        "group": [row.group for row in rows],
    }
    columns = {name: cells for name, cells in columns.items() if cells.count(None) < len(rows)}
    for name in dict.fromkeys(name for row in rows for name in row.extras):
        free = f"input.{name}" if name in (*TEXT_COLUMNS, *taken) else name
        columns[free] = [row.extras.get(name) for row in rows]
    return columns


def _history_columns(rows: Sequence[Row]) -> dict[str, list[Any]]:
    """The rows of one conversation share one list of messages, and say how many precede them."""
    wholes = [r.history.turns if isinstance(r.history, History) else r.history for r in rows]
    if not any(wholes):
        return {}
    messages = {
        key: [{"role": turn.role, "content": turn.text, **fields_of(turn)} for turn in turns]
        for key, turns in {id(turns): turns for turns in wholes}.items()
    }
    columns: dict[str, list[Any]] = {"messages": [messages[id(turns)] for turns in wholes]}
    if any(isinstance(row.history, History) for row in rows):
        columns[HISTORY_LENGTH] = [
            row.history.length if isinstance(row.history, History) else None for row in rows
        ]
    return columns
